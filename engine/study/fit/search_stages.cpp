// The stages of a search: how many paths each has, and on which levels.
#include <algorithm>
#include <cstddef>
#include <utility>

#include "engine/study/fit/level_plan.hpp"
#include "engine/study/fit/search.hpp"
#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

constexpr std::uint64_t kFewestPaths = 2 * kFitBatches, kFirstStagePaths = 1 << 12, kUsualLastPaths = 1 << 20;
constexpr std::uint64_t kStageGrowth = 8;
/// So many paths give a slope to about 1%, which is enough to steer by.
constexpr std::uint64_t kSteeringPaths = 1 << 15;

std::uint64_t whole_batches(double paths) {
  return std::max((static_cast<std::uint64_t>(paths) + kFewestPaths - 1) / kFewestPaths, std::uint64_t{1}) *
         kFewestPaths;
}

/// Gives the standard error that is small enough for an unknown. One that is small beside the data's own is too.
double aim_of(const Vector& x, const Surroundings& here, const AnswerErrors& errors, std::size_t j) {
  constexpr double kRelativeError = 0.007;
  return std::max(kRelativeError * std::max(rng::abs(x[j]), here.scales[j] / 2),
                  errors.of_data.empty() ? 0 : errors.of_data[j] / 5);
}

/// Tells whether the doubt of the steps is too large, as it may be if earlier stages could not see it.
bool needs_finer_levels(const Vector& x, const Surroundings& here, const AnswerErrors& errors) {
  for (std::size_t j = 0; j < errors.whole.size(); ++j) {
    const double sampling = rng::hypot(errors.of_values[j], errors.of_slopes[j]);
    if (sampling > 0 && errors.of_steps[j] > 1.5 * std::max(sampling, aim_of(x, here, errors, j))) return true;
  }
  return false;
}

}  // namespace

Search::Search(const Problem& problem, std::optional<std::uint64_t> paths)
    : state{problem.start(), Vector(problem.unknowns().size(), kFirstWidth), kFirstRadius},
      problem_(problem),
      goal_(problem.goal()),
      step_order_(problem.step_order()) {
  const std::uint64_t last = paths.value_or(std::max(kUsualLastPaths, kStageGrowth * problem.least_paths()));
  state.last_paths = problem.has_noise() ? whole_batches(static_cast<double>(last)) : kFewestPaths;
  state.may_grow = !paths && problem.has_noise();
  state.values.paths = std::min(std::max(kFirstStagePaths, problem.least_paths()), state.last_paths);
  state.slopes = state.values;
  state.best.x = state.x;
}

/// A run's own pilot plans the steps, unless the stage before has shown what its levels do to the answer.
void Search::plan_stage(Readings& readings) {
  if (step_order_ == 0) return lay_out(0, {}, 0);
  const Reading* reading = readings.find({Probe::Kind::Plan, state.x, state.values.paths});
  if (reading == nullptr) return;
  if (!reading->failure.empty()) return fail_here(reading->failure);
  const StepPlan& plan = reading->plan;
  Vector shares;
  for (const std::uint64_t pairs : plan.pairs)
    shares.push_back(static_cast<double>(pairs) / static_cast<double>(state.values.paths));
  state.step_doubts.clear();
  lay_out(plan.base, shares, std::min(plan.sample_level, plan.base + static_cast<int>(shares.size())));
}

/// The errors of the slopes of plain least squares move the answer only in proportion to the residuals.
bool Search::steers_only() const {
  return goal_.is_least_squares() && goal_.constraints.empty() && problem_.has_noise();
}

/// One grid serves the first stage, which only has to come near, and slopes that only steer.
void Search::lay_out(int base, const Vector& shares, int single_level) {
  for (Sample* sample : {&state.values, &state.slopes}) {
    const bool has_pairs = state.stage > 0 && (sample == &state.values || !steers_only());
    sample->base = has_pairs ? base : single_level;
    for (std::size_t i = 0; i < shares.size() && has_pairs; ++i)
      sample->pairs.push_back(whole_batches(shares[i] * static_cast<double>(sample->paths)));
  }
  state.is_planned = true;
}

/// After a stage has converged, ends the search or lays out the next stage.
void Search::end_stage(const Surroundings& here, const AnswerErrors& errors) {
  const bool has_flat = std::ranges::count(errors.is_undetermined, true) > 0;
  const auto paths = static_cast<double>(state.values.paths);
  if (is_last_stage()) {
    // After a leap in the paths, Newton's step would be too long to take on trust. So a stage comes in between.
    double growth = state.may_grow ? growth_for(here, errors) : 1;
    if (growth > 1.5 * kStageGrowth) {
      growth /= 6;
    } else if (growth > 1) {
      state.may_grow = false;
    }
    const bool may_improve =
        needs_finer_levels(state.x, here, errors) || (has_flat && state.slopes.paths < state.values.paths);
    if (growth == 1 && !(may_improve && state.repeats++ < 2)) {
      state.ending = FitResult::Ending::Converged;
      return;
    }
    state.last_paths = whole_batches(growth * paths);
  }
  const double growth = static_cast<double>(next_paths()) / paths;
  LevelPlan plan = plan_levels(state.values, errors.levels, state.step_doubts, growth, step_order_);
  const int level_of_slopes = std::max(state.slopes.base, plan.base);
  begin_stage(paths_for_slopes(here, errors, growth));
  if (plan.shares.empty()) return;
  state.step_doubts = std::move(plan.doubts);
  lay_out(plan.base, plan.shares, level_of_slopes);
}

bool Search::is_last_stage() const {
  return state.values.paths == state.last_paths && (state.stage > 0 || step_order_ == 0);
}

/// Gives the factor of the paths that brings each error to its aim, as far as a bounded amount of work can.
double Search::growth_for(const Surroundings& here, const AnswerErrors& errors) const {
  constexpr double kMostPaths = 0x1p27, kMostSteps = 0x1p34, kLeastStepsAPath = 128;
  double excess = 0;
  for (std::size_t j = 0; j < state.x.size(); ++j) {
    // The plan of the levels sees to the doubt of the steps.
    const double sampling = rng::hypot(errors.of_values[j], errors.of_slopes[j]);
    if (!errors.is_undetermined[j]) excess = std::max(excess, squared(sampling / aim_of(state.x, here, errors, j)));
  }
  const auto paths = static_cast<double>(state.values.paths);
  double growth = 1;
  for (double more = 2, left = excess; left > 1 && more * paths <= kMostPaths; more *= 1.125) {
    const LevelPlan plan = plan_levels(state.values, errors.levels, state.step_doubts, more, step_order_);
    const double of_slopes = here.derivatives.points * std::min(paths_for_slopes(here, errors, more), more * paths);
    if ((more * paths + of_slopes) * std::max(plan.steps_per_path, kLeastStepsAPath) > kMostSteps) break;
    growth = more;
    left = excess * plan.variance;
  }
  return growth;
}

/// Gives the paths that keep the slopes' share of each variance under a fifth, once the values have so many times
/// theirs.
double Search::paths_for_slopes(const Surroundings& here, const AnswerErrors& errors, double growth) const {
  // A direction that seems flat may only need better slopes.
  if (std::ranges::count(errors.is_undetermined, true) > 0)
    return static_cast<double>(kStageGrowth * state.slopes.paths);
  double ratio = 0;
  for (std::size_t j = 0; j < state.x.size(); ++j) {
    if (errors.of_slopes[j] > 0) ratio = std::max(ratio, squared(errors.of_slopes[j] / errors.of_values[j]));
  }
  // Residuals that are only noise will shrink with the values' errors, and with them the slopes' part.
  double noise = 0, lasting = 1;
  for (const Vector& error : here.model.values.errors) noise += dot(error, goal_.change_of_weights(error));
  if (steers_only()) lasting = std::max(1 - noise / goal_.cost(state.settled.values), 0.0);
  const double wanted = 4 * ratio * static_cast<double>(state.slopes.paths) * (lasting * growth + 1 - lasting);
  if (!steers_only()) return wanted;
  // That forecast is rough, so slopes that only steer take from a quarter to all of as many paths as the values do.
  const double most = growth * static_cast<double>(state.values.paths) / here.derivatives.points;
  return std::clamp(wanted, most / 4, most);
}

/// A stage that would come close to the last one is left out.
std::uint64_t Search::next_paths() const {
  const std::uint64_t grown = kStageGrowth * state.values.paths;
  return 3 * grown >= state.last_paths ? state.last_paths : grown;
}

void Search::begin_stage(double slope_paths) {
  const std::uint64_t paths = next_paths(), least = std::max(kSteeringPaths, kStageGrowth * problem_.least_paths());
  const double wanted = std::max(static_cast<double>(least), slope_paths);
  state.slopes = {.paths = whole_batches(std::min(wanted, static_cast<double>(paths)))};
  state.values = {.paths = paths};
  ++state.stage;
  state.stage_iterations = state.refinements = 0;
  state.is_planned = state.is_blocked = false;
  state.radius = std::max(state.radius, kFirstRadius / 4);
}

std::uint64_t Search::paths_ahead() const {
  if (is_over()) return 0;
  const std::uint64_t unknowns = state.x.size();
  if (goal_.is_least_squares())
    return 2 * state.last_paths + (state.uses_tangents ? 1 : 4 * unknowns) * state.slopes.paths;
  return (2 + unknowns * (state.uses_tangents ? 4 : 3 + unknowns)) * state.last_paths;
}

}  // namespace mcsim::fitting
