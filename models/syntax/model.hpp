// A scenario as it was written, with `use` merged in and its data files read. Entries keep the order of the file.
// Every number is an expression of parameters; the lowering evaluates it.
// Every member of these structs needs a row in models/read/keys.hpp, or the build fails.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/enum_names.hpp"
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

/// Numbers from a file: a vector, or a matrix stored by rows.
struct Data {
  std::shared_ptr<const std::vector<double>> values;
  std::vector<int> shape;
  std::string hash;  ///< A sweep gives long data the hash that its results show, so that no point works it out again.
};

/// An expression, or data in its place.
struct Numbers {
  Expr expr;  ///< Where there is data, only the position of this counts.
  std::optional<Data> data;
};

struct Parameter : Named {
  Numbers value;
};

struct Table : Named {
  enum class Interpolation { Linear, Previous, Cubic, LogLinear };
  enum class Beyond { Unsaid, Constant, Linear, Fail };
  Numbers x, y;
  std::optional<Numbers> z;
  Interpolation interpolation = Interpolation::Linear;
  Beyond beyond = Beyond::Unsaid;  ///< If it is unsaid, the table is constant past its ends, and a run warns of that.
};
constexpr auto enum_names(Table::Interpolation) { return std::array{"linear", "previous", "cubic", "log_linear"}; }
constexpr auto enum_names(Table::Beyond) { return std::array{"", "constant", "linear", "fail"}; }

struct Function : Named {
  std::vector<std::string> arguments;
  Statements body;  ///< A function that is one expression has one Return statement.
};

/// Says what the numbers of a correlation are. If that is unsaid, they are the copula's own.
enum class Measure { Unsaid, Pearson, Spearman, Kendall };
constexpr auto enum_names(Measure) { return std::array{"", "pearson", "spearman", "kendall"}; }

/// An elliptical copula is a t copula if it has a df, and otherwise Gaussian. The others are Archimedean.
enum class CopulaFamily { Elliptical, Clayton, Gumbel, Frank };
constexpr auto enum_names(CopulaFamily) { return std::array{"", "clayton", "gumbel", "frank"}; }

/// A correlation is written as [a, b, rho], or as {of: [...], matrix: M}.
struct Correlation {
  Position at;
  std::vector<Named> of;
  Expr value;  ///< This is a matrix, or one number for all pairs.
  Measure measure = Measure::Unsaid;
  std::optional<Expr> t_copula_df;
  CopulaFamily family = CopulaFamily::Elliptical;
  bool repair = false;
};

/// A noise is a jump process if it has a rate, and otherwise a Brownian motion.
struct Noise : Named {
  std::optional<Expr> size, correlation, rate;
  bool is_stratonovich = false;
  bool repair = false;
};

/// A reaction has exactly one of mass_action, propensity and after. With loops, it stands for a family of reactions.
struct Reaction : Named {
  /// A species is a state variable, or an element of one. Plain terms of one name stand once on each side.
  struct Term {
    Named species;
    int count = 1;
    std::vector<Expr> index;
    std::optional<Expr> coefficient;  ///< This stands in place of a count that is no literal whole number.

    bool is_plain() const { return index.empty() && !coefficient; }
  };
  std::vector<Term> reactants, products;
  std::optional<Expr> mass_action, propensity, after, delay;
  std::vector<Definition> loops;  ///< Each is a name with the vector that it goes through, the outermost first.
  std::optional<Expr> condition;  ///< The family has only the members for which this holds.
};

/// An event has exactly one of when, times and every.
struct Event {
  Position at;
  std::optional<Expr> when, times, every, from;
  Statements body;
  std::optional<Expr> delay, priority;
  std::vector<Definition> kept;  ///< These are evaluated when the event is set off, and the body reads them.
  bool is_cancellable = false;   ///< While it waits, it is dropped if its condition turns false.
  bool skips_start = false;      ///< Its condition counts as true just before the start.
};

/// A decision is an event that fires only where that is expected to improve an output. It has exactly one of times and
/// every, and one of maximize and minimize.
struct Decision : Named {
  std::optional<Expr> times, every, from, condition;
  Statements body;
  std::optional<Named> maximize, minimize;
  std::vector<Expr> visible;  ///< If there are any, the rule sees nothing else.
  std::optional<Expr> discount;

  const Named& objective() const { return maximize ? *maximize : minimize.value(); }
};

/// Each is also a state variable. Those stand last in the model's `state`, in the same order.
struct ConditionalMean : Named {
  Expr of, times;
  std::vector<Expr> visible;
  std::optional<Expr> discount;
};

/// Says when path_max, path_min, ever, first_time and an event's `when` look at the path of an sde.
enum class Watch { Unsaid, Always, Dates };
constexpr auto enum_names(Watch) { return std::array{"", "always", "dates"}; }

struct Time {
  Position at;
  std::optional<Expr> start, end, steps, dt, points;
  Watch watch = Watch::Unsaid;
};

struct Tally : Named {
  std::optional<Expr> range;  ///< This is [a, b], or a list of two or three of those.
  std::optional<Expr> bins;   ///< This is one number, or one for each range.
  std::optional<Expr> edges;  ///< This stands in place of both: a vector, or a list of two or three.
};

/// Each pair holds a probability, and the value that is known for it.
using KnownLevels = std::vector<std::pair<Expr, Expr>>;

struct Expectation {
  Position at;
  std::optional<Expr> mean, sd, tolerance;
  KnownLevels quantiles, tail_means;
  std::vector<Definition> sensitivities;  ///< They are named by their keys, such as "S0" or "S0,S0".
};

struct HistogramRequest {
  Position at;
  std::optional<Expr> range, bins;
};

struct Control {
  Expr value, mean;
};

/// A precision has at least one of the two targets, and is met when either is.
struct Precision {
  Position at;
  std::optional<Expr> absolute, relative;
  bool is_of_tails = false;  ///< It bounds the errors of the quantiles and tail means, and not that of the mean.
};

struct Output : Named {
  Expr value;
  std::optional<Expr> times, given;
  std::optional<Expectation> expect;
  std::optional<Expr> quantiles, tail_means, lower_tail_means;  ///< Each is a probability or a list of them.
  std::optional<HistogramRequest> histogram;
  std::vector<Control> controls;
  std::optional<Precision> precision;
  std::optional<Expr> contributions;  ///< It is a vector that sums to the value.
};

/// Paths are sent to where this output is not 0, or into its far tail.
struct Rare {
  Named output;
  std::optional<Expr> progress;
};

struct Derived : Named {
  Expr value;
  std::optional<Expectation> expect;  ///< It has a mean, and perhaps a tolerance.
};

struct Sensitivity {
  /// It names one parameter or table, or two for a second derivative. Each may be an element, such as "sigma[2]".
  std::vector<Named> of;
  std::optional<Expr> step;
  std::string name;
};

/// A fit has targets, or else exactly one of minimize and maximize.
struct Fit {
  /// It is named by an output or a derived value.
  struct Target : Named {
    Expr to;
    std::optional<Expr> sd;
  };
  Position at;
  std::vector<Definition> bounds;  ///< Each parameter that may move has [low, high].
  std::vector<Target> targets;
  std::optional<Expr> minimize, maximize;
  std::vector<Expr> constraints;
};

/// Default lets mcsim choose for an sde, and stands for ssa with reactions. Ode serves both. The methods for
/// reactions alone come last.
enum class Method { Default, Euler, Milstein, Weak2, Ode, Ssa, TauLeap, Langevin };
constexpr auto enum_names(Method) {
  return std::array{"", "euler", "milstein", "weak2", "ode", "ssa", "tau_leap", "langevin"};
}

enum class Sampling { Random, Antithetic, Sobol, LatinHypercube };
constexpr auto enum_names(Sampling) { return std::array{"random", "antithetic", "sobol", "latin_hypercube"}; }

struct RunSection {
  std::optional<Expr> paths, confidence, max_steps, threads;
  std::optional<std::uint64_t> seed;    ///< A seed in plain digits is kept here, since it may need all 64 bits.
  std::optional<Expr> seed_expression;  ///< Any other seed is kept here.
  std::vector<int> devices;
  std::optional<Named> backend;  ///< The engine checks the name against its table of back ends.
  Method method = Method::Default;
  Position method_at;
  bool skip_failures = false;
  std::optional<double> time_limit;  ///< This is in seconds.
  Sampling sampling = Sampling::Random;
  Position sampling_at;
  std::optional<Expr> replicates;
  bool multilevel = false;
  Position multilevel_at;
  std::optional<bool> refine;
  std::optional<Expr> training_paths, dual_paths;
  std::optional<Expr> tolerance, max_pending;

  /// If not, the run takes one step of the bare scheme for each date.
  bool refines() const { return refine.value_or(true); }
};

/// A sweep has exactly one of grid, points, columns and a design.
struct Sweep {
  enum class Design { Sobol, LatinHypercube };
  Position at;
  std::vector<Definition> grid;                 ///< Each parameter has a list of values.
  std::vector<std::vector<Definition>> points;  ///< These points are listed in the scenario.
  std::vector<Parameter> columns;               ///< These come from a CSV file, one for each parameter.
  std::optional<Design> design;
  std::optional<Expr> size;
  std::vector<Definition> ranges;
};
constexpr auto enum_names(Sweep::Design) { return std::array{"sobol", "latin_hypercube"}; }

struct Learnt;

struct Model {
  Position at;  ///< This stands for the whole file.
  std::string name, description;
  std::vector<Parameter> parameters;
  std::vector<Table> tables;
  std::vector<Function> functions;
  std::vector<Definition> inputs, state, lets;
  std::vector<Correlation> correlations;
  std::vector<Definition> sde;  ///< Each is named by its state variable: X for dX.
  std::vector<Noise> noise;
  std::vector<Reaction> reactions;
  std::optional<Statements> step;
  std::vector<Event> events;
  std::vector<Decision> decisions;
  std::vector<ConditionalMean> conditional_means;
  std::optional<Time> time;
  std::vector<Tally> tallies;
  std::vector<Output> outputs;
  std::optional<Rare> rare;
  std::optional<Expr> weight;
  std::vector<Derived> derived;
  std::vector<Sensitivity> sensitivities;
  std::optional<Fit> fit;
  RunSection run;
  std::optional<Sweep> sweep;
  std::vector<std::string> data_files;  ///< The files that were read are noted, so that no result overwrites one.
  std::vector<std::string> notices;     ///< These say what the reader chose for the user. The result shows them.
  /// A file of stream 1 holds sums of this model. No path of it will run, so no time that it names is refused.
  bool is_of_stream_1 = false;
  /// Milstein's test of the noise has passed on another point of a sweep, whose paths are the same.
  bool has_passed_noise_test = false;
  /// It holds what the run must find out before its paths. Until then, no decision fires and no path is steered.
  std::shared_ptr<const Learnt> learnt;
};

inline bool has_regressions(const Model& model) { return !model.decisions.empty() || !model.conditional_means.empty(); }

inline bool is_weighted(const Model& model) { return model.rare || model.weight; }

inline bool has_contributions(const Model& model) {
  return std::ranges::any_of(model.outputs, [](const Output& output) { return output.contributions.has_value(); });
}

inline bool needs_learning(const Model& model) {
  return !model.learnt && (has_regressions(model) || is_weighted(model) || has_contributions(model));
}

/// Tells whether the state moves by differential equations, which may be the rate equations of reactions.
inline bool has_equations(const Model& model) { return !model.sde.empty() || model.run.method == Method::Ode; }

/// Tells whether time passes from one firing or leap to the next, and not over a grid.
inline bool steps_by_firings(const Model& model) { return !model.reactions.empty() && !has_equations(model); }

/// Tells whether the model's dynamics are solved by a scheme, whose steps are not the model's own.
inline bool has_scheme(const Model& model) { return has_equations(model) || model.run.method > Method::Ssa; }

inline bool gives_dates(const Model& model) {
  return model.time && (model.time->steps || model.time->dt || model.time->points);
}

}  // namespace mcsim
