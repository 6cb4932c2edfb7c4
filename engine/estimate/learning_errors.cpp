#include "engine/estimate/learning_errors.hpp"

#include <algorithm>

#include "engine/estimate/weighted_results.hpp"
#include "engine/result/statistics.hpp"
#include "models/lower/learning/learnt.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

void allow_for_regressions(Result& result, const std::vector<double>& errors) {
  const double z = -rng::norm_ppf((1 - result.confidence) / 2);
  std::size_t next = 0;
  for_each_interval(result, [&](const IntervalView& x) {
    const double error = next < errors.size() ? errors[next++] : 0;
    if (!(error > 0)) return;
    if (x.regression_error != nullptr) *x.regression_error = error;
    if (x.standard_error != nullptr) *x.standard_error = rng::hypot(*x.standard_error, error);
    if (x.level != nullptr) move_contributions(*x.level, 0, z * error);
    if (x.ci == nullptr) return;
    *x.ci = {x.value - rng::hypot(x.value - (*x.ci)[0], z * error),
             x.value + rng::hypot((*x.ci)[1] - x.value, z * error)};
  });
}

/// The outer paths are few, so a better rule may gain in events that none of them met. The run shows how rare the
/// events are that make the output's spread, and how much of its mean they hold. If no gap was seen at all, its chance
/// may still be 3 in the number of outer paths.
double error_of_unseen_gaps(const Estimate& own, const Learnt& learnt) {
  constexpr double kRare = 1e-4, kErrorOfNoneSeen = 1.5, kRounding = 1e-9;
  if (!(own.sd > 0) || learnt.dual_paths == 0) return 0;
  const double size = std::max(own.max - own.mean, own.mean - own.min), chance = (own.sd / size) * (own.sd / size);
  const auto paths = static_cast<double>(learnt.dual_paths);
  const bool saw_none = learnt.gap <= kRounding * own.sd;
  if (!(chance < kRare)) return saw_none ? own.sd * kErrorOfNoneSeen / paths : 0;
  return size * std::min(chance, kErrorOfNoneSeen / paths) * (saw_none ? 1 : rng::exp(-chance * paths));
}

void allow_for_better_rules(Result& result, const Decision& decision, const Learnt& learnt) {
  OutputResult& output = *std::ranges::find(result.outputs, decision.objective().name, &OutputResult::name);
  Estimate& own = output.estimates[0];
  const double sign = decision.maximize ? 1 : -1;
  const double gap_error = rng::hypot(learnt.gap_error, error_of_unseen_gaps(own, learnt));
  const Dual dual{own.mean + sign * learnt.gap, rng::hypot(own.standard_error, gap_error)};
  const double doubt = learnt.dual_paths > 1
                           ? Estimator(result.confidence).student_interval(0, gap_error, learnt.dual_paths - 1)[1]
                           : kMissing;
  double& far_end = own.ci[decision.maximize ? 1 : 0];
  far_end = dual.mean + sign * rng::hypot(far_end - own.mean, doubt);
  output.details.resize(1);
  output.details[0].dual = rng::is_nan(dual.mean) ? Dual() : dual;
}

}  // namespace

void for_each_interval(Result& result, const std::function<void(const IntervalView&)>& visit) {
  const auto visit_mean = [&](Estimate& e) {
    visit({e.mean, &e.ci, &e.standard_error, &e.regression_error, &e.step_error});
  };
  for (OutputResult& output : result.outputs) {
    std::ranges::for_each(output.estimates, visit_mean);
    for (Details& details : output.details) {
      for (SensitivityEstimate& sensitivity : details.sensitivities) visit_mean(sensitivity.estimate);
      for (auto* list : {&details.quantiles, &details.tail_means, &details.lower_tail_means}) {
        for (LevelEstimate& e : *list) visit({e.value, &e.ci, nullptr, &e.regression_error, &e.step_error, &e});
      }
    }
  }
  for (DerivedResult& derived : result.derived) visit_mean(derived.estimate);
  for (const StatisticView<Result>& statistic : statistics_of(result)) {
    for (SensitivityEstimate& sensitivity : statistic.sensitivities) visit_mean(sensitivity.estimate);
  }
  for (TallyResult& tally : result.tallies) {
    for (std::size_t bin = 0; bin < tally.mean.size(); ++bin)
      visit({tally.mean[bin], nullptr, &tally.standard_error[bin], nullptr,
             tally.step_error.empty() ? nullptr : &tally.step_error[bin]});
  }
}

void allow_for_learning(Result& result, const Model& model) {
  if (!model.learnt) return;
  allow_for_regressions(result, model.learnt->errors);
  correct_rare_steps(model, result);
  if (!model.decisions.empty()) allow_for_better_rules(result, model.decisions[0], *model.learnt);
  result.warnings.insert(result.warnings.end(), model.learnt->warnings.begin(), model.learnt->warnings.end());
}

}  // namespace mcsim
