#include "engine/estimate/weighted_results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/estimate/learning_errors.hpp"
#include "models/lower/learning/learnt.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// With fewer effective hits than this, a standard error is too often far too small.
constexpr double kLeastEffectiveSize = 30;

const LevelEstimate* furthest_level(const Details& details, const RareTarget& target) {
  const LevelEstimate* found = nullptr;
  for (const auto* list : {&details.quantiles, &details.lower_tail_means, &details.tail_means}) {
    for (const LevelEstimate& level : *list) {
      if (found == nullptr || target.side * level.p >= target.side * found->p) found = &level;
    }
  }
  return found;
}

double z_of(const Result& result) { return -rng::norm_ppf((1 - result.confidence) / 2); }

}  // namespace

void show_own_spreads(const RunPlan& plan, const Means& means, Result& result) {
  const auto mean_of = [&](const Quantity& quantity) { return means.plain_means(plain_mean(quantity))[0]; };
  for (std::size_t output = 0; output < result.outputs.size(); ++output) {
    for (int i = 0; Estimate & e : result.outputs[output].estimates) {
      const auto& weighted = plan.experiment.columns[plan.experiment.model.outputs[output].first_column + i++].weighted;
      const Moments own = means.pooled(weighted->raw);
      if (own.count < 2) continue;
      const double square = mean_of(weighted->square) / (weighted->is_conditional ? mean_of(weighted->weight) : 1);
      // A hit that no path had could have come with the greatest weight.
      if (e.is_binary && e.mean == 0)
        e.ci[1] = std::min(e.ci[1] * std::max(means.pooled(weighted->weight).max, 1.0), 1.0);
      e.sd = rng::sqrt(std::max(square - (e.mean - weighted->centre) * (e.mean - weighted->centre), 0.0));
      e.min = own.min;
      e.max = own.max;
      e.is_binary = false;
    }
  }
}

void move_contributions(LevelEstimate& tail_mean, double change, double half_width) {
  double size = 0;
  for (const Contribution& part : tail_mean.contributions) size += rng::abs(part.value);
  if (!(size > 0)) return;
  for (auto& [value, ci] : tail_mean.contributions) {
    const double share = rng::abs(value) / size, half = rng::hypot(ci[1] - value, share * half_width);
    value += share * change;
    ci = {value - half, value + half};
  }
}

Estimate rare_estimate(const Result& result, const RareTarget& target) {
  const OutputResult& output = result.outputs[target.output];
  const LevelEstimate* level = target.is_tail() ? furthest_level(output.details[0], target) : nullptr;
  if (level == nullptr) return output.estimates[0];
  return {level->beyond, level->value, (level->ci[1] - level->ci[0]) / (2 * z_of(result)), level->ci};
}

void add_rare_result(const Model& model, const RunPlan& plan, Result& result) {
  const RareTarget target = rare_target(model, plan.experiment.model.outputs);
  const Learnt learnt = model.learnt ? *model.learnt : Learnt();
  RareResult& rare =
      result.rare.emplace(RareResult{model.rare->output.name, learnt.steering.method, learnt.rare.regions});
  rare.learning_steps = learnt.rare.steps;
  Estimate& e = result.outputs[target.output].estimates[0];
  double plain_paths = 0;
  if (const LevelEstimate* level =
          target.is_tail() ? furthest_level(result.outputs[target.output].details[0], target) : nullptr) {
    rare.effective_size = static_cast<double>(level->beyond);
    plain_paths = rare.effective_size / target.tail_chance;
  } else if (e.standard_error > 0) {
    const double relative = e.standard_error / e.mean;
    rare.effective_size = 1 / (relative * relative + 1 / static_cast<double>(e.count));
    plain_paths = (e.sd / e.standard_error) * (e.sd / e.standard_error);
  } else if (e.mean != 0) {
    plain_paths = rare.effective_size = static_cast<double>(e.count);
  } else {
    e.standard_error = kMissing;
    if (learnt.steering.method == RareMethod::None) e.ci[1] = kMissing;
  }
  rare.gain = plain_paths * learnt.rare.steps_a_path / static_cast<double>(result.execution.steps + learnt.rare.steps);
}

// The correction is doubted by half of its size, since the coarser grid need not follow the order of the scheme yet.
void correct_rare_steps(const Model& model, Result& result) {
  const RareFindings& found = model.learnt->rare;
  if (found.coarse_values.empty()) return;
  std::size_t next = 0;
  const double z = z_of(result);
  for_each_interval(result, [&](const IntervalView& x) {
    const std::size_t place = next++;
    const double gap = x.value - found.coarse_values.at(place);
    if (rng::is_nan(gap + found.coarse_errors[place])) return;
    const double change = found.further * gap, error = found.further * rng::hypot(found.coarse_errors[place], gap / 2);
    const double growth = 1 + found.further;
    if (x.level != nullptr) move_contributions(*x.level, change, z * error);
    if (x.ci != nullptr) {
      *x.ci = {x.value + change - rng::hypot(growth * (x.value - (*x.ci)[0]), z * error),
               x.value + change + rng::hypot(growth * ((*x.ci)[1] - x.value), z * error)};
    }
    if (x.standard_error != nullptr) *x.standard_error = rng::hypot(growth * *x.standard_error, error);
    if (x.step_error != nullptr) *x.step_error = error;
    x.value += change;
  });
}

std::string rare_complaint(const Result& result) {
  if (!result.rare || result.rare->effective_size >= kLeastEffectiveSize) return {};
  if (result.rare->method == RareMethod::None)
    return fmt::format("'{}' has no estimate, since it was not found", result.rare->output);
  return fmt::format(
      "'{}' rests on {:.0f} effective hits, and its interval needs {}; give more paths, or a better progress",
      result.rare->output, result.rare->effective_size, kLeastEffectiveSize);
}

}  // namespace mcsim
