#include "engine/study/fit/answer.hpp"

#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

void add_shift(Vector& errors, const Vector& shift) {
  errors.resize(shift.size());
  for (std::size_t j = 0; j < shift.size(); ++j) errors[j] = rng::hypot(errors[j], shift[j]);
}

Vector shift_of(const Surroundings& here, const StationaryPoint& point, const Disturbance& disturbance) {
  Vector shift = point.shift_by(disturbance);
  for (std::size_t j = 0; j < shift.size(); ++j) shift[j] *= here.scales[j];
  return shift;
}

/// Slopes that come from one grid alone have no part in it.
LevelShift shift_of_level(const Surroundings& here, const StationaryPoint& point, std::size_t level) {
  const auto shift = [&](const auto& pick) {
    Disturbance disturbance{pick(here.values.levels[level])};
    for (const Measured& slopes : here.derivatives.slopes) {
      if (slopes.levels.size() == here.values.levels.size()) disturbance.slopes.push_back(pick(slopes.levels[level]));
    }
    return shift_of(here, point, disturbance);
  };
  LevelShift result{shift([](const Noisy& x) { return x.value; }), {}, here.values.steps_per_path[level]};
  for (std::size_t b = 0; b < kFitBatches; ++b)
    add_shift(result.error, shift([b](const Noisy& x) { return x.errors[b]; }));
  return result;
}

}  // namespace

std::vector<Disturbance> disturbances_of(const LocalModel& model) {
  std::vector<Disturbance> all;
  for (std::size_t b = 0; b < kFitBatches; ++b) {
    Disturbance& batch = all.emplace_back(Disturbance{model.values.errors[b]});
    for (const Noisy& slopes : model.slopes) batch.slopes.push_back(slopes.errors[b]);
  }
  const std::size_t values = model.values.value.size();
  for (std::size_t j = 0; j < model.slope_doubts.size(); ++j) {
    all.push_back({.slopes = zero_matrix(model.size(), values)});
    all.back().slopes[j] = model.slope_doubts[j];
  }
  return all;
}

AnswerErrors errors_of(const Goal& goal, const Surroundings& here, const StationaryPoint& point, double step_order) {
  constexpr double kClearance = 3;
  AnswerErrors errors;
  for (const Disturbance& disturbance : disturbances_of(here.model)) {
    add_shift(errors.whole, shift_of(here, point, disturbance));
    if (disturbance.values.empty()) continue;
    add_shift(errors.of_values, shift_of(here, point, {disturbance.values}));
    add_shift(errors.of_slopes, shift_of(here, point, {{}, disturbance.slopes}));
  }
  for (std::size_t level = 0; level < here.values.levels.size(); ++level)
    errors.levels.push_back(shift_of_level(here, point, level));
  for (const Goal::Residual& residual : goal.residuals) {
    if (!residual.has_sd) continue;
    Disturbance datum{Vector(here.model.values.value.size())};
    datum.values[residual.place] = 1 / residual.weight;
    add_shift(errors.of_data, shift_of(here, point, datum));
  }
  for (std::size_t j = 0; j < here.model.size(); ++j) {
    errors.of_steps.push_back(doubt_of(errors.levels, j, step_order, kClearance));
    errors.whole[j] = rng::hypot(errors.whole[j], errors.of_steps[j]);
    errors.is_undetermined.push_back(point.is_undetermined(j));
  }
  return errors;
}

double doubt_of(std::span<const LevelShift> levels, std::size_t unknown, double step_order, double clearance) {
  std::vector<Gap> gaps;
  for (const LevelShift& level : levels.subspan(1)) gaps.push_back({level.change[unknown], level.error[unknown]});
  return add_up_gaps(gaps, step_order, clearance).unsettled;
}

}  // namespace mcsim::fitting
