// The iterations within a stage. search_stages.cpp has the rest of the class.
#include "engine/study/fit/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "engine/study/fit/ridges.hpp"
#include "engine/study/fit/scan.hpp"
#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

constexpr int kMostFirstIterations = 100, kMostLaterIterations = 20, kMostFailedStages = 3;
constexpr double kMostRadius = 4;
/// A move that is a smaller share of the scale than this is none.
constexpr double kLeastMove = 1e-7;
/// A trust region that is smaller than this has collapsed.
constexpr double kTinyMove = 1e-4;

void adopt(Surroundings& here, Derivatives derivatives, double step_order) {
  here.model.slopes.clear();
  for (const Measured& slopes : derivatives.slopes) here.model.slopes.push_back(slopes.total(step_order));
  here.model.slope_doubts = derivatives.slope_doubts;
  here.model.curvatures = derivatives.curvatures;
  here.derivatives = std::move(derivatives);
}

/// Noise at the trial counts no further than that at the start, or one wild path would excuse any loss.
double noise_of_gain(const Goal& goal, const TrustStep& step, const Noisy& from, const Noisy& to) {
  const auto change = [&](const Noisy& values, std::size_t batch) {
    Vector disturbed = values.value;
    add_scaled(disturbed, 1, values.errors[batch]);
    return step.merit(goal, disturbed) - step.merit(goal, values.value);
  };
  double paired = 0, alone = 0;
  for (std::size_t b = 0; b < kFitBatches; ++b) {
    paired = rng::hypot(paired, change(to, b) - change(from, b));
    alone = rng::hypot(alone, change(from, b));
  }
  return std::min(paired, 1.5 * alone) + 0x1p-48 * rng::abs(step.merit(goal, from.value));
}

/// A short step of plain least squares may be taken on trust from far off, since the model is nearly exact over it.
bool is_short_step(const StationaryPoint& point, const std::vector<Disturbance>& disturbances) {
  const Vector& move = point.move();
  if (largest_size(move) > 0.05) return false;
  Noisy shifts{move};
  for (const Disturbance& disturbance : disturbances) shifts.errors.push_back(point.shift_by(disturbance));
  for (std::size_t j = 0; j < move.size(); ++j) {
    if (point.is_undetermined(j) || rng::abs(move[j]) > 6 * shifts.error_at(j) + kLeastMove) return false;
  }
  return true;
}

}  // namespace

void Search::advance(Readings& readings) {
  if (!state.is_planned) return plan_stage(readings);
  const std::optional<Surroundings> here = look_around(readings);
  if (!here) return;
  state.best = {state.x, here->model.values.value};

  const TrustStep step = find_step(goal_, here->model, 1);
  if (step.is_feasible) {
    const StationaryPoint point(goal_, here->model, step);
    const bool is_near = is_within_noise(*here, point);
    if (is_near && here->derivatives.is_biased && state.stage_iterations < kMostLaterIterations)
      return shorten_differences(here->derivatives);
    if (is_near) return converge(*here, step, point, readings);
  }
  const bool is_spent = state.stage_iterations >= (state.stage == 0 ? kMostFirstIterations : kMostLaterIterations);
  if (is_spent || state.radius < (state.is_blocked ? kTinyMove : kLeastMove))
    return give_up_stage(*here, step.is_feasible, readings);
  try_step(*here, readings);
}

// Curvatures from differences are rough, so the last step that rests on them must be short. Where trials have failed
// over tiny distances, the goal is no smoother than that, and the tolerance gives way.
bool Search::is_within_noise(const Surroundings& here, const StationaryPoint& point) const {
  const std::vector<Disturbance> disturbances = disturbances_of(here.model);
  const double distance = point.distance(disturbances, state.radius < kTinyMove ? kTinyMove : kLeastMove);
  if (here.model.curvatures.empty()) return distance <= 3 || (distance <= 40 && is_short_step(point, disturbances));
  return distance <= (is_last_stage() && state.stage_iterations < 2 ? 1.5 : 3);
}

/// Gives nothing if it wants readings, or if one has failed, which it then acts on.
std::optional<Surroundings> Search::look_around(Readings& readings) {
  std::optional<Measured> values = measure(problem_, readings, {.x = state.x, .anchor = state.x}, state.values);
  if (values && !values->failure.empty()) fail_here(values->failure);
  if (!values || !values->failure.empty()) return {};

  Surroundings here{.values = std::move(*values)};
  LocalModel& model = here.model;
  for (std::size_t j = 0; const Unknown& unknown : problem_.unknowns()) {
    const double x = state.x[j++], scale = here.scales.emplace_back(unknown.scale_at(x));
    model.low.push_back((unknown.low - x) / scale);
    model.high.push_back((unknown.high - x) / scale);
  }
  model.values = here.values.total(step_order_);
  const bool needs_curvatures = !goal_.is_least_squares() || !goal_.constraints.empty();
  const DerivativeRequest request{state.x,      here.scales,         state.widths,
                                  state.slopes, state.uses_tangents, needs_curvatures};
  std::optional<Derivatives> derivatives = find_derivatives(problem_, request, readings);
  if (!derivatives) return {};
  if (!derivatives->failure.empty()) {
    state.best = {state.x, model.values.value};
    if (!std::exchange(state.uses_tangents, false)) shorten_differences(*derivatives);
    return {};
  }
  adopt(here, std::move(*derivatives), step_order_);
  if (goal_.constraints.empty() || state.uses_tangents || !problem_.has_noise()) return here;
  derivatives = along_ridges(problem_, request, here.derivatives, model, readings);
  if (!derivatives) return {};
  adopt(here, std::move(*derivatives), step_order_);
  return here;
}

void Search::note_failure(const std::string& failure, const Vector& x) {
  constexpr std::size_t kMostShown = 8;
  std::string point;
  for (std::size_t j = 0; j < std::min(x.size(), kMostShown); ++j)
    point += fmt::format("{}{} = {:.6g}", j > 0 ? ", " : "", problem_.unknowns()[j].name, x[j]);
  state.failure = fmt::format("{}{}, {}", point, x.size() > kMostShown ? ", ..." : "", failure);
  state.is_blocked = true;
}

/// More paths may meet one that the steps blow up, so shorter steps are tried before the model is blamed.
void Search::fail_here(const std::string& failure) {
  if (step_order_ > 0 && state.is_planned && state.refinements++ < 2) {
    ++state.values.base;
    ++state.slopes.base;
    return;
  }
  note_failure(failure, state.x);
  state.ending = FitResult::Ending::PathFailed;
}

void Search::shorten_differences(const Derivatives& derivatives) {
  constexpr double kLeastWidth = 0x1p-16;
  if (derivatives.better_widths.empty()) return fail_here(derivatives.failure);
  state.widths = derivatives.better_widths;
  ++state.stage_iterations;
  if (derivatives.failure.empty()) return;
  note_failure(derivatives.failure, state.x);
  if (std::ranges::min(state.widths) < kLeastWidth) state.ending = FitResult::Ending::PathFailed;
}

/// A move that ends on a bound ends exactly there.
Vector Search::moved(const Surroundings& here, const Vector& move) const {
  Vector x = state.x;
  for (std::size_t j = 0; j < x.size(); ++j) {
    const Unknown& unknown = problem_.unknowns()[j];
    x[j] = move[j] <= here.model.low[j] + 0x1p-40    ? unknown.low
           : move[j] >= here.model.high[j] - 0x1p-40 ? unknown.high
                                                     : x[j] + move[j] * here.scales[j];
  }
  return x;
}

void Search::try_step(const Surroundings& here, Readings& readings) {
  // A parameter that cannot reach 0 falls by at most a factor of 5, or its scale would collapse in one step.
  LocalModel model = here.model;
  for (std::size_t j = 0; j < model.size(); ++j) {
    const double most = 0.8 * rng::abs(state.x[j]) / here.scales[j];
    if (problem_.unknowns()[j].low > 0) model.low[j] = std::max(model.low[j], -most);
    if (problem_.unknowns()[j].high < 0) model.high[j] = std::min(model.high[j], most);
  }
  const TrustStep step = find_step(goal_, model, state.radius);
  const double least_gain = step.is_feasible ? 0 : 1e-6 * step.merit(goal_, model.values.value);
  if (!(step.gain > least_gain)) return give_up_stage(here, find_step(goal_, here.model, 1).is_feasible, readings);

  const auto read = [&](const Vector& x) { return measure(problem_, readings, {.x = x, .anchor = x}, state.values); };
  Vector x = moved(here, step.move);
  std::optional<Measured> there = read(x);
  if (there && there->failure.empty() && !goal_.constraints.empty() && step.is_feasible) {
    // Curved constraints spoil good steps. A second-order correction solves again with what the trial showed of them.
    const Vector found = there->total(step_order_).value, foreseen = model.values_after(step.move);
    if (step.merit(goal_, model.values.value) - step.merit(goal_, found) < step.gain / 4) {
      for (const Goal::Constraint& constraint : goal_.constraints) {
        for (const std::size_t i : {constraint.lesser, constraint.greater})
          model.values.value[i] = here.model.values.value[i] + found[i] - foreseen[i];
      }
      const Vector other = moved(here, find_step(goal_, model, state.radius).move);
      const std::optional<Measured> second = read(other);
      if (!second) return;
      if (second->failure.empty() && step.merit(goal_, second->total(step_order_).value) < step.merit(goal_, found)) {
        x = other;
        there = second;
      }
    }
  }
  if (there) judge_trial(here, step, x, *there);
}

void Search::judge_trial(const Surroundings& here, const TrustStep& step, const Vector& x, const Measured& there) {
  const double length = largest_size(step.move);
  ++state.iterations;
  ++state.stage_iterations;
  if (!there.failure.empty()) {
    state.radius = length / 4;
    state.has_stepped_back = true;
    return note_failure(there.failure, x);
  }
  const Noisy &from = here.model.values, to = there.total(step_order_);
  const double gain = step.merit(goal_, from.value) - step.merit(goal_, to.value);
  const double most_gain = gain + 2 * noise_of_gain(goal_, step, from, to);
  if (!(most_gain > step.gain / 20)) {
    state.radius = length / 4;
    if (here.derivatives.is_biased) state.widths = here.derivatives.better_widths;
    return;
  }
  if (most_gain < step.gain / 4) state.radius = length / 2;
  if (gain > step.gain / 2) state.radius = std::clamp(2 * length, state.radius, kMostRadius);
  state.x = x;
  state.is_blocked = false;
  state.widths = here.derivatives.better_widths;
  state.best = {x, to.value};
}

/// Gives up the tangents if differences are less noisy. Tells whether the stage is to go on.
bool Search::reviews_tangents(const Surroundings& here, Readings& readings) {
  if (!state.uses_tangents || !problem_.has_noise()) return false;
  const std::optional<Derivatives> differences =
      find_derivatives(problem_, {state.x, here.scales, state.widths, state.slopes, false, false}, readings);
  if (!differences) return true;
  state.uses_tangents = !differences->failure.empty() || !is_noisier(here.derivatives, *differences);
  return !state.uses_tangents;
}

/// The first stage looks over the box once before it ends in doubt. Tells whether the stage is to go on.
bool Search::scans(const Surroundings& here, Readings& readings) {
  if (state.stage > 0 || state.has_scanned) return false;
  const std::optional<Vector> best = scan_box(problem_, state.x, here.model.values, state.values, readings);
  if (!best) return true;
  state.has_scanned = true;
  if (*best == state.x) return false;
  state.x = *best;
  state.radius = kFirstRadius;
  state.widths.assign(state.x.size(), kFirstWidth);
  state.stage_iterations = 0;
  return true;
}

void Search::converge(const Surroundings& here, const TrustStep& step, const StationaryPoint& point,
                      Readings& readings) {
  // A bound or a constraint that holds the answer only by chance must not hide its error.
  const StationaryPoint loose(goal_, here.model, point.without_loose_holds(disturbances_of(here.model)));
  const AnswerErrors errors = errors_of(goal_, here, loose, step_order_);
  const bool has_flat = std::ranges::count(errors.is_undetermined, true) > 0;
  if ((state.stage == 0 || has_flat) && reviews_tangents(here, readings)) return;
  if (has_flat && scans(here, readings)) return;

  // No trial checks the last step, so a share of it counts as an error. One that is long is not taken at all.
  const bool takes_step = largest_size(point.move()) <= 0.25;
  const double trust = !takes_step || state.radius < kTinyMove ? 1 : here.model.curvatures.empty() ? 10 : 4;
  if (takes_step) state.x = moved(here, point.move());
  BestPoint& settled = state.settled = {
      state.x, takes_step ? here.model.values_after(point.move()) : here.model.values.value, {}, errors.of_data};
  for (std::size_t j = 0; j < state.x.size(); ++j) {
    const double of_step = rng::hypot(point.move()[j] / trust, step.sides[j] == 0 ? kLeastMove : 0);
    settled.errors.push_back(rng::hypot(errors.whole[j], here.scales[j] * of_step));
    if (errors.is_undetermined[j]) settled.undetermined.push_back(static_cast<int>(j));
  }
  for (std::size_t k = 0; k < goal_.constraints.size(); ++k) {
    if (step.multipliers[k] != 0 || goal_.constraints[k].is_equation)
      settled.active_constraints.push_back(static_cast<int>(k));
  }
  ++state.iterations;
  state.failed_stages = 0;
  state.widths = here.derivatives.better_widths;
  end_stage(here, errors);
}

/// More paths may yet mend a stage, as they do where a constraint's event was too rare to be seen.
void Search::give_up_stage(const Surroundings& here, bool is_feasible, Readings& readings) {
  if (state.is_blocked) {
    state.ending = FitResult::Ending::PathFailed;
  } else if (reviews_tangents(here, readings) || scans(here, readings)) {
    return;
  } else if (++state.failed_stages == kMostFailedStages || is_last_stage()) {
    state.ending = is_feasible ? FitResult::Ending::NotConverged : FitResult::Ending::Infeasible;
  } else {
    begin_stage(rng::infinity());
  }
}

}  // namespace mcsim::fitting
