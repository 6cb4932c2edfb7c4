// A model with its estimators, as one program and the way to read its columns. The engine knows no more of antithetic
// pairs, Sobol points, derivatives or coupled grids than this.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/estimators/output_kinds.hpp"
#include "models/lower/lower.hpp"
#include "models/lower/rare/steering.hpp"

namespace mcsim {

/// One path of an experiment's program is a unit. Units are independent, except within a replicate. A unit holds one
/// path of the model, or two antithetic partners. A quantity is a number that each of those gives: one column for each.
using Quantity = std::vector<int>;

/// With replicates, unit i of replicate r is the program's path r * kReplicateStride + i.
inline constexpr std::uint64_t kReplicateStride = 1ULL << 37;

/// A `derived` entry: a smooth function of the means of some quantities, such as a centred square's.
struct DerivedPlan {
  struct Level {
    enum class Kind { Quantile, TailMean, LowerTailMean };
    Kind kind = Kind::Quantile;
    int column = 0;  ///< It is a place in Experiment::columns.
    double p = 0;
    /// In a difference of levels, a path's values lie about this far apart for each unit of its own derivative.
    double step = 0;
    bool operator==(const Level&) const = default;
  };
  /// It makes the plan a sensitivity of a derived value, a quantile or a tail mean. The plan's name is then its key.
  struct Slope {
    std::size_t owner = 0;  ///< This counts the derived values, and then the levels that the outputs ask for.
    std::string method;
    bool exists = true;
    std::vector<DerivedPlan> correction;  ///< There is at most one. It is like that of a ColumnPlan::Derivative.
  };
  std::string name;
  std::vector<Quantity> quantities;
  std::function<double(std::span<const double> means)> value;
  std::vector<Level> levels;  ///< `value` takes these after the means.
  std::optional<Slope> slope;
};

inline DerivedPlan plain_mean(const Quantity& quantity) {
  return {"", {quantity}, [](std::span<const double> means) { return means[0]; }};
}

/// For one output at one time. All its quantities are counted on the same paths, as far as `given` allows.
struct ColumnPlan {
  struct Derivative {
    std::string key;
    std::string method;  ///< "pathwise", "boundary" or "finite_difference"
    Quantity quantity;   ///< its mean is the derivative of the value's
    /// In place of `quantity` where the parameter moves the `given`: then the derivative is that of a ratio of means.
    std::optional<DerivedPlan> of_means;
    bool is_reached = true;  ///< false if the parameter cannot move the output, so that 0 is exact
    bool exists = true;      ///< false if the mean or its slope jumps at the parameter
    /// For a difference of values: what a change of 1 on one path adds to its quotient. Otherwise 0.
    double weight = 0;
    bool has_jumps = false;         ///< Paths that jump, or turn a corner, give its largest values.
    bool is_central_slope = false;  ///< a first difference of values, to both sides
    /// This part of the derivative takes away the bias of a step or a window. What bias remains is a share of it.
    std::optional<DerivedPlan> correction;
    /// Rounding alone may give a path a derivative of up to this, times the size of the values.
    double rounding = 0;
    int family = -1;  ///< Pathwise derivatives by the elements of one parameter have the same number here.
  };
  /// Under weights, `value` is centre + weight * (raw - centre), and `square` is weight * (raw - centre)^2.
  struct Weighted {
    Quantity raw, square, weight;
    double centre = 0;
    bool is_conditional = false;  ///< Its means are then taken over the weight of the paths that count.
  };
  /// With weights or contributions, tallies take the place of a sketch. For each bin, the first has the weight, and
  /// the weight times the distance from the bin's lower edge. The next has the weighted parts, by the fewer edges.
  struct Bins {
    std::shared_ptr<const WeightedColumn> plan;
    int tally = 0, parts = 0;
    int change = 0;  ///< On the finer grid of a pair, the tallies this many places on must be added to those.
  };
  Quantity value;
  std::vector<Quantity> controls;  ///< their known means are in the output's layout
  std::vector<Derivative> sensitivities;
  /// With a coupled grid: the value on the finer grid less that on the coarser, on the same Brownian paths.
  std::optional<Quantity> refinement_gap;
  /// After the model's own columns come moved copies of some, whose quantiles give sensitivities.
  int copy_of = -1;
  std::optional<Weighted> weighted;
  std::optional<Bins> bins;

  /// Gives what a path shows of it in the samples and in a replay.
  const Quantity& shown() const { return weighted ? weighted->raw : value; }
};

/// Gives the column's mean, which is a ratio if it has both weights and a `given`.
inline DerivedPlan mean_of(const ColumnPlan& column) {
  if (!column.weighted || !column.weighted->is_conditional) return plain_mean(column.value);
  return {
      "", {column.value, column.weighted->weight}, [centre = column.weighted->centre](std::span<const double> means) {
        return centre + (means[0] - centre) / means[1];
      }};
}

namespace estimators {
class Surveys;
}

/// A step can be halved this many times.
inline constexpr int kMostHalvings = 24;

struct ExperimentOptions {
  std::uint64_t seed = 0;
  std::uint64_t paths = 0;  ///< of the model, over all replicates; a Latin hypercube is laid out for them
  bool record_inputs = false;
  bool trace = false;
  /// Each column gets a `refinement_gap`, against half the step.
  bool step_bias = false;
  /// The model's steps are halved this many times.
  int level = 0;
  /// Each path also runs with its steps halved once more, on the same Brownian paths. Each level of such pairs has
  /// draws of its own.
  bool is_pair = false;
  /// To look at one path of an sde: only the path with its steps halved this many more times is run.
  int halvings = 0;
  /// With antithetic pairs, to look at one path: a unit then holds only this partner, 0 or 1.
  std::optional<int> partner;
  /// It leaves out Sobol points and hypercubes, and so gives the same columns from independent paths.
  bool keeps_random_draws = false;
  /// If set, it sees each lowering of the model's own path first, and may add origins to it.
  std::function<void(LoweredModel&)> on_lowered;
  /// If set, it keeps what other experiments on the same model can use again.
  estimators::Surveys* surveys = nullptr;
};

struct Experiment {
  /// With no estimator in play, its program is the plain lowering's, and so are the bits. Each of a unit's paths
  /// scores the tallies once. The columns that its layouts name are those of `columns`, not of the program.
  LoweredModel model;
  int paths_per_unit = 1;
  int replicates = 0;             ///< 0 if all units are independent
  std::vector<bool> may_jump;     ///< with replicates, for each of the model's own columns
  std::vector<OutputKind> kinds;  ///< There is one for each of the model's own columns.
  std::vector<ColumnPlan> columns;
  std::vector<DerivedPlan> derived;
  std::vector<std::pair<std::string, Quantity>> inputs;
  int runs_per_path = 1;  ///< Differences run each path again, and each run counts its steps.
  /// In a pair of grids, the outputs, columns and derived values of the coarser come first, and then all of them again
  /// for the finer. The program's tallies are those of the coarser, and then the finer's less the coarser's.
  bool is_pair = false;
  /// A pair with tails and no replicates records each unit's batch here. The batches' spread gives the errors of the
  /// gaps of quantiles, which two sketches alone cannot tell.
  int batch_column = -1;

  Quantity weight;  ///< It is empty unless the paths have weights.

  bool derives_from_levels() const {
    return std::ranges::any_of(derived, [](const DerivedPlan& plan) { return !plan.levels.empty(); });
  }
};

/// The units of a pair take turns at so many batches.
inline constexpr int kPairBatches = 32;

/// Tells whether a run of the model has a step error that pairs of grids must measure. `plain` is lower(model).
inline bool measures_step_error(const Model& model, const LoweredModel& plain) {
  return plain.step_order > 0 && (model.run.refines() || model.run.multilevel) && !model.rare;
}

/// Gives the path that a steering of this method and level is for, which traces its progress.
LoweredModel lower_for_steering(const Model& model, RareMethod method, int level);

/// `plain` is lower(model). Throws InputError, also for a combination that would give a wrong number or error bar.
Experiment design_experiment(const Model& model, LoweredModel plain, const ExperimentOptions& asked);

}  // namespace mcsim
