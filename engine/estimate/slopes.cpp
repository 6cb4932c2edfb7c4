#include "engine/estimate/slopes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "engine/estimate/derived_levels.hpp"
#include "engine/estimate/tails.hpp"
#include "engine/result/statistics.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

class SlopeEstimator {
 public:
  SlopeEstimator(const RunPlan& plan, const RunTotals& totals, Means& means, const Allowances& allowances)
      : plan_(plan), totals_(totals), means_(means), allowances_(allowances) {}

  Estimate of(const DerivedPlan& derived, const DerivedPlan::Slope& slope) {
    Estimate e{0, kMissing, kMissing, {kMissing, kMissing}, kMissing, kMissing, kMissing};
    if (!slope.exists) return e;
    if (derived.levels.empty()) {
      allowances_.widen(e = means_.of(derived), derived);
    } else {
      take_from_groups(derived, e);
    }
    for (const DerivedPlan& correction : slope.correction) {
      // A quantile of separate values may jump once within the steps, which gives up to seven times the correction.
      const bool may_jump = std::ranges::any_of(derived.levels, [&](const auto& level) { return is_on_atom(level); });
      const double bias = rng::abs(correction.value(values_of(correction))) * (may_jump ? 7 : 0.25);
      e.ci = {e.ci[0] - bias, e.ci[1] + bias};
    }
    return e;
  }

 private:
  const GroupedEstimate& grouped(const DerivedPlan::Level& level) {
    const auto [entry, is_new] = levels_.try_emplace({level.column, level.kind, level.p});
    if (is_new) entry->second = grouped_level(plan_, totals_, level);
    return entry->second;
  }

  bool is_on_atom(const DerivedPlan::Level& level) {
    return level.kind == DerivedPlan::Level::Kind::Quantile &&
           (plan_.column_pilots[level.column].sketch.value().whole || length_of(grouped(level).shares) == 0);
  }

  std::vector<double> values_of(const DerivedPlan& derived) {
    std::vector<double> values = means_.plain_means(derived);
    for (const DerivedPlan::Level& level : derived.levels) values.push_back(grouped(level).value);
    return values;
  }

  std::vector<double> shares_of_mean(const Quantity& quantity, double mean) const {
    const auto count = static_cast<double>(means_.pooled(quantity).count);
    std::vector<double> shares = means_.excess_by_group(quantity, mean);
    for (double& share : shares) share /= count;
    return shares;
  }

  /// Moved copies have nearly the same errors, so it is their shares that are subtracted, group by group.
  void take_from_groups(const DerivedPlan& derived, Estimate& e) {
    const std::vector<double> values = values_of(derived);
    if (const double value = derived.value(values); rng::abs(value) < rng::infinity()) e.mean = value;
    const std::size_t means = derived.quantities.size();
    std::vector<double> sum(grouped(derived.levels[0]).shares.size());
    double unseen = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::vector<double> shares =
          i < means ? shares_of_mean(derived.quantities[i], values[i]) : grouped(derived.levels[i - means]).shares;
      if (shares.size() != sum.size() || sum.size() < 2) return;
      const double grain = i < means ? 0 : grouped(derived.levels[i - means]).grain;
      const double error = length_of(shares) + grain, step = std::max(error / 16, 0x1p-36 * rng::abs(values[i]));
      if (error == 0) continue;
      std::vector<double> moved = values;
      moved[i] += step;
      const double slope = (derived.value(moved) - e.mean) / step;
      for (std::size_t group = 0; group < sum.size(); ++group) sum[group] += slope * shares[group];
      unseen = rng::hypot(unseen, slope * grain);
    }
    const auto groups = static_cast<double>(sum.size());
    e.standard_error = rng::hypot(length_of(sum) * rng::sqrt(groups / (groups - 1)), unseen);
    const std::size_t degrees =
        plan_.numbering.replicates > 0 ? sum.size() - 1 : std::min(sum.size() - 1, kDegreesOfGroups);
    e.degrees_of_freedom = static_cast<double>(degrees);
    e.ci = Estimator(plan_.experiment.model.run.confidence).student_interval(e.mean, e.standard_error, degrees);
  }

  const RunPlan& plan_;
  const RunTotals& totals_;
  Means& means_;
  const Allowances& allowances_;
  std::map<std::tuple<int, DerivedPlan::Level::Kind, double>, GroupedEstimate> levels_;
};

}  // namespace

void add_slopes(const RunPlan& plan, const RunTotals& totals, Means& means, const Allowances& allowances,
                Result& result) {
  const std::vector<StatisticView<Result>> owners = statistics_of(result);
  SlopeEstimator estimator(plan, totals, means, allowances);
  std::vector<std::string> unknown;
  for (const DerivedPlan& derived : plan.experiment.derived) {
    if (!derived.slope) continue;
    const StatisticView<Result>& owner = owners[derived.slope->owner];
    Estimate e = estimator.of(derived, *derived.slope);
    e.count = owner.count;
    // What may not exist, or rests on too few paths, has no better known derivative.
    if (rng::is_nan(owner.ci[0] + owner.ci[1]) && e.standard_error != 0) e.ci = {kMissing, kMissing};
    if (!derived.slope->exists) unknown.push_back(fmt::format("{} to {}", owner.label(), derived.name));
    owner.sensitivities.push_back({derived.name, derived.slope->method, e});
  }
  if (unknown.empty()) return;
  result.warnings.push_back(
      fmt::format("the sensitivity of {}{} is left out, since an output jumps or has a kink at this value of the "
                  "parameter, or the parameter sets a quantile's probability",
                  unknown[0], unknown.size() > 1 ? fmt::format(" (and {} more)", unknown.size() - 1) : ""));
}

}  // namespace mcsim
