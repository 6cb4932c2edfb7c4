// A scenario as it was written, with `use` merged in and its data files read. Entries keep the order of the file.
// Every number is an expression of parameters; the lowering evaluates it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/syntax/tree.hpp"

namespace mcsim {

/// A name, and where it was written.
struct Named {
  std::string name;
  Position at;
};

struct Definition : Named {
  Expr value;
};

/// Numbers from a CSV file: a vector, or a matrix stored by rows.
struct Data {
  std::shared_ptr<const std::vector<double>> values;
  std::vector<int> shape;
};

/// An expression, or data in its place.
struct Numbers {
  Expr expr;  ///< where there is data, only its position counts
  std::optional<Data> data;
};

struct Parameter : Named {
  Numbers value;
};

struct Table : Named {
  enum class Interpolation { Linear, Previous, Cubic };
  Numbers x, y;
  std::optional<Numbers> z;
  Interpolation interpolation = Interpolation::Linear;
};

struct Function : Named {
  std::vector<std::string> arguments;
  Statements body;  ///< a function that is one expression has one Return
};

/// [a, b, rho], or {of: [...], matrix: M}.
struct Correlation {
  Position at;
  std::vector<Named> of;
  Expr value;  ///< a matrix, or one number for all pairs
  bool spearman = false;
  std::optional<Expr> t_copula_df;
};

/// A jump process if it has a rate, else Brownian.
struct Noise : Named {
  std::optional<Expr> size, correlation, rate;
};

/// Has exactly one of mass_action and propensity. A species stands at most once on each side, and is a state variable.
struct Reaction : Named {
  struct Term {
    Named species;
    int count = 1;
  };
  std::vector<Term> reactants, products;
  std::optional<Expr> mass_action, propensity;
};

/// Has exactly one of when, times and every.
struct Event {
  Position at;
  std::optional<Expr> when, times, every, from;
  Statements body;
};

struct Time {
  Position at;
  std::optional<Expr> start, end, steps, dt, points;
};

struct Tally : Named {
  Expr range;  ///< [a, b], or [[a, b], [c, d]] for a map
  Expr bins;   ///< one number, or one for each range
};

/// A probability, and the value that is known for it.
using KnownLevels = std::vector<std::pair<Expr, Expr>>;

struct Expectation {
  Position at;
  std::optional<Expr> mean, sd, tolerance;
  KnownLevels quantiles, tail_means;
  std::vector<Definition> sensitivities;  ///< named by their keys: "S0", or "S0,S0"
};

struct HistogramRequest {
  Position at;
  std::optional<Expr> range, bins;
};

struct Control {
  Expr value, mean;
};

/// Has at least one; the target is met when either is.
struct Precision {
  Position at;
  std::optional<Expr> absolute, relative;
};

struct Output : Named {
  Expr value;
  std::optional<Expr> times, given;
  std::optional<Expectation> expect;
  std::optional<Expr> quantiles, tail_means, lower_tail_means;  ///< each a probability or a list of them
  std::optional<HistogramRequest> histogram;
  std::optional<Control> control;
  std::optional<Precision> precision;
};

/// One parameter, or two for a second derivative. Each is a name, or an element such as "sigma[2]".
using Sensitivity = std::vector<Named>;

enum class Backend { Auto, Cpu, Cuda, Reference };
/// Default stands for euler with an sde, and for ssa with reactions.
enum class Method { Default, Euler, Milstein, Weak2, Ssa, TauLeap, Langevin };
enum class Sampling { Random, Antithetic, Sobol, LatinHypercube };

struct RunSection {
  std::optional<Expr> paths, confidence, max_steps, threads;
  std::optional<std::uint64_t> seed;    ///< when written as a whole number, which may need all 64 bits
  std::optional<Expr> seed_expression;  ///< otherwise
  std::vector<int> devices;
  Backend backend = Backend::Auto;
  Method method = Method::Default;
  Position method_at;
  bool skip_failures = false;
  std::optional<double> time_limit;  ///< seconds
  Sampling sampling = Sampling::Random;
  Position sampling_at;
  std::optional<Expr> replicates;
  bool multilevel = false;
  Position multilevel_at;
};

/// Has exactly one of grid, points and a design.
struct Sweep {
  enum class Design { Sobol, LatinHypercube };
  Position at;
  std::vector<Definition> grid;                 ///< each parameter with its list of values
  std::vector<std::vector<Definition>> points;  ///< listed in the file
  std::vector<Parameter> columns;               ///< or from a CSV file: each parameter with its values
  std::optional<Design> design;
  std::optional<Expr> size;
  std::vector<Definition> ranges;
};

struct Model {
  Position at;  ///< the whole file
  std::string name, description;
  std::vector<Parameter> parameters;
  std::vector<Table> tables;
  std::vector<Function> functions;
  std::vector<Definition> inputs, state, lets;
  std::vector<Correlation> correlations;
  std::vector<Definition> sde;  ///< named by the state variable: X for dX
  std::vector<Noise> noise;
  std::vector<Reaction> reactions;
  std::optional<Statements> step;
  std::vector<Event> events;
  std::optional<Time> time;
  std::vector<Tally> tallies;
  std::vector<Output> outputs;
  std::vector<Definition> derived;
  std::vector<Sensitivity> sensitivities;
  RunSection run;
  std::optional<Sweep> sweep;
  std::vector<std::string> data_files;  ///< those that were read, so that no result overwrites one
};

}  // namespace mcsim
