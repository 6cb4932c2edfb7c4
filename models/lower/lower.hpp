// From a Model to a program, with all that is needed to run it and to read its columns.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/ir/program.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

struct ParameterValue {
  std::string name;
  std::vector<int> shape;
  std::vector<double> values;
  /// Where setup has it: the results of its Parameter statements if it is short, else its array.
  std::vector<int> temps;
  int array = -1;
  std::string hash;  ///< A result that keeps no values of a long parameter keeps their hash.
};

/// An output's `expect`, for one column.
struct Expected {
  Position at;
  std::optional<double> mean, sd;
  double tolerance = 0;
  std::vector<std::pair<double, double>> quantiles, tail_means;  ///< (probability, value)
  std::vector<std::pair<std::string, double>> sensitivities;     ///< (key, value)
};

/// What an output asks for beside its mean, for each of its columns.
struct Requests {
  struct Histogram {
    std::optional<std::pair<double, double>> range;
    std::optional<int> bins;
  };
  std::vector<double> quantiles, tail_means, lower_tail_means;  ///< probabilities, in (0, 1)
  std::optional<Histogram> histogram;
  std::optional<double> absolute_precision, relative_precision;
  bool is_precision_of_tails = false;
  /// Each quantile or tail mean that `derived` takes of the output has its probabilities here.
  std::vector<std::vector<double>> derived_levels;

  /// Tells whether it asks for more of the distribution than its moments.
  bool has_tails() const {
    return histogram || !quantiles.empty() || !tail_means.empty() || !lower_tail_means.empty() ||
           !derived_levels.empty();
  }
};

/// A control variate, which is counted on the same paths as the value.
struct ControlColumn {
  int column = 0;
  double mean = 0;
};

/// One scalar output: a vector gives name[0], name[1], ... It has one column, or one for each of its times.
struct OutputLayout {
  std::string name;
  Position at;
  int first_column = 0;
  std::vector<double> times;       ///< in the order written; empty if it is no series
  std::vector<Expected> expected;  ///< one for each column, or none
  Requests requests;
  std::vector<std::vector<ControlColumn>> controls;  ///< Each control has one for each column.
  int first_part = 0, parts = 0;                     ///< These are the columns of its `contributions`.
  int columns() const { return times.empty() ? 1 : static_cast<int>(times.size()); }
};

/// A tally has one to three axes. Its bins are stored by rows: the last axis runs fastest.
struct TallyLayout {
  struct Axis {
    double low = 0, high = 0;
    int bins = 0;
    std::vector<double> edges;  ///< It is empty if the bins are even.
  };
  static constexpr std::size_t kMostAxes = 3;
  std::string name;
  std::vector<Axis> axes;
};

/// The numbers of the `run` section.
struct RunNumbers {
  std::uint64_t paths = 1'000'000;
  std::uint64_t seed = 0;
  double confidence = 0.95;
  double max_steps = 1e8;
  int replicates = 32;
  int threads = 0;  ///< 0 for all that the process may use
  std::optional<std::uint64_t> training_paths, dual_paths;
};

/// The Pearson correlation that a copula's own number gives two inputs. It is a NaN if they have none that is known.
struct InputCorrelation {
  std::string first, second;
  double stated = 0, pearson = 0;
};

struct Occasions;

struct LoweredModel {
  ir::Program program;  ///< not optimised
  std::vector<ParameterValue> parameters;
  std::vector<OutputLayout> outputs;
  std::vector<std::pair<std::string, int>> input_columns;  ///< each element of each input, if they are recorded
  std::vector<TallyLayout> tallies;
  RunNumbers run;
  double dt = 0;                  ///< It is the regular step of the grid, or 0 if there is none.
  bool has_tested_noise = false;  ///< Paths were tried to see that the noise commutes, so other values need a new test.
  /// The step error falls as the step to this power. It is 0 where steps are exact, or are the model itself.
  double step_order = 0;
  bool cuts_steps = false;   ///< Jumps, switches or events cut steps into pieces, which count as steps.
  bool uses_solver = false;  ///< A level tightens the tolerance of the ode solver, and splits no step of the grid.
  /// The solver's paths draw nothing, so two are enough. They are the fewest that have a spread.
  bool has_equal_paths = false;
  bool has_times_between_dates = false;
  std::vector<std::string> warnings;
  /// It integrates when it is called, so that only a lowering whose result is shown pays. `observations` leave it out.
  std::function<std::vector<InputCorrelation>()> input_correlations;
  /// Other values of the parameters lower to all the same, but for `parameters`, as long as they leave these alone.
  std::vector<ir::Observation> observations;
  std::shared_ptr<const Occasions> occasions;  ///< They are those of the options' `subject`, if there is one.
  int weight_column = -1;                      ///< A weighted model records its `weight` here, or else 1.
  /// The progress that was asked for is towards something that may happen at any time, and not only at the end.
  bool progress_follows_path = false;
};

/// A subject of learning is the rule of the decisions, or else a place among the conditional means.
inline constexpr int kRule = -1;

struct LowerOptions {
  bool trace = false;          ///< emit Trace statements; no number changes
  bool record_inputs = false;  ///< give the inputs columns too, after all others; no number changes
  /// Outside the steps, draw by the quantile of one uniform where a sampler would reject, so that the value is a
  /// monotone function of one draw, as Sobol points, Latin hypercubes and antithetic pairs need.
  bool by_quantile = false;
  /// Split each step into this many equal ones, a power of two: step i becomes the steps from i * refinement on. The
  /// dates of an sde stay as they are. Throws InputError where time is discrete.
  int refinement = 1;
  /// If above 0, the leaps of a reaction network follow the Brownian paths of a lowering with that refinement.
  int leap_coupling = 0;
  /// Where it keeps their law, the draws that are no Brownian increments follow those of the grid with half the step.
  bool is_coarser_of_pair = false;
  std::optional<int> subject;   ///< Each of its occasions shows all that training needs to know.
  bool shows_progress = false;  ///< The path traces its progress towards the rare event.

  bool operator==(const LowerOptions&) const = default;
};

/// Checks the model's names, shapes and values. Throws InputError.
LoweredModel lower(const Model& model, const LowerOptions& options = {});

}  // namespace mcsim
