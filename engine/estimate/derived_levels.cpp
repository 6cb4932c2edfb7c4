#include "engine/estimate/derived_levels.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "rng/math.hpp"

namespace mcsim {
namespace {

struct DerivedTerm {
  GroupedEstimate grouped;
  std::array<double, 2> ci;
  double standard_error;
};

DerivedTerm term_of_mean(const Quantity& quantity, Means& means, const Allowances* allowances) {
  Estimate e = means.of(quantity);
  if (allowances != nullptr) allowances->widen(e, quantity, false);
  return {{e.mean, means.excess_by_group(quantity, e.mean)}, e.ci, e.standard_error};
}

/// Gives nothing if the groups cannot tell how this term moves. Otherwise the shares have the length 1.
std::vector<double> direction_of(std::vector<double> shares) {
  constexpr std::size_t kFewestGroups = 16;
  const double length = length_of(shares);
  if (shares.size() < kFewestGroups || !(length > 0)) return {};
  for (double& share : shares) share /= length;
  return shares;
}

/// Gives the size of the sum of errors that have these signed sizes. One of unknown direction adds to it in full.
double joint_size(const std::vector<double>& sizes, const std::vector<std::vector<double>>& directions) {
  std::vector<double> sum;
  double unknown = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (directions[i].empty()) unknown += rng::abs(sizes[i]);
    sum.resize(std::max(sum.size(), directions[i].size()));
    for (std::size_t group = 0; group < directions[i].size(); ++group) sum[group] += sizes[i] * directions[i][group];
  }
  return length_of(sum) + unknown;
}

}  // namespace

// Each end is found from those ends of the terms' own intervals that move the value its way (Zou and Donner, 2008). So
// the interval keeps their skew, and that of one term alone is its own.
Estimate estimate_with_levels(const RunPlan& plan, const RunTotals& totals, const DerivedPlan& derived, Means& means,
                              const Allowances* allowances) {
  const double confidence = plan.experiment.model.run.confidence, z = -rng::norm_ppf((1 - confidence) / 2);
  Estimate e{0, kMissing, kMissing, {kMissing, kMissing}, kMissing, kMissing, kMissing};
  std::vector<DerivedTerm> terms;
  for (const Quantity& quantity : derived.quantities) terms.push_back(term_of_mean(quantity, means, allowances));
  for (const DerivedPlan::Level& level : derived.levels) {
    const Quantity& quantity = plan.experiment.columns[level.column].value;
    LevelEstimate estimate = estimate_level(plan, totals, level);
    const double error = (estimate.ci[1] - estimate.ci[0]) / (2 * z);
    if (allowances != nullptr && level.kind != DerivedPlan::Level::Kind::Quantile && plan.experiment.weight.empty()) {
      Details details;
      auto& list = level.kind == DerivedPlan::Level::Kind::TailMean ? details.tail_means : details.lower_tail_means;
      list = {estimate};
      allowances->widen_tail_means(details, quantity);
      estimate = list[0];
    }
    terms.push_back({grouped_level(plan, totals, level), estimate.ci, error});
    e.count = std::max(e.count, means.pooled(quantity).count);
  }
  std::vector<double> values;
  values.reserve(terms.size());
  for (const DerivedTerm& term : terms) values.push_back(term.grouped.value);
  if (const double value = derived.value(values); rng::abs(value) < rng::infinity()) e.mean = value;

  std::vector<double> errors, lows, highs;
  std::vector<std::vector<double>> directions;
  std::array<bool, 2> is_open{};
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const auto change = [&](double to) {
      std::vector<double> moved = values;
      moved[i] = to;
      return rng::is_nan(to) ? to : derived.value(moved) - e.mean;
    };
    const auto [low, high] = terms[i].ci;
    const double step = terms[i].standard_error / 16, down = change(low), up = change(high);
    errors.push_back(8 * (change(values[i] + step) - change(values[i] - step)));
    const bool rises = rng::is_nan(errors[i]) ? up > 0 || down < 0 : errors[i] != 0 ? errors[i] > 0 : up >= down;
    const double sign = rises ? 1 : -1, below = rises ? down : up, above = rises ? up : down;
    const bool has_pole = low < 0 && high > 0 && !(rng::abs(change(0)) < rng::infinity());
    is_open = {is_open[0] || has_pole || rng::is_nan(below), is_open[1] || has_pole || rng::is_nan(above)};
    // Where the function turns inside the term's interval, both of its ends move the value the same way.
    lows.push_back(sign * std::max(std::max(0.0, -below), -above));
    highs.push_back(sign * std::max(std::max(0.0, above), below));
    directions.push_back(direction_of(terms[i].grouped.shares));
  }
  e.standard_error = joint_size(errors, directions);
  if (rng::is_nan(e.mean)) return e;
  e.degrees_of_freedom = rng::is_nan(e.standard_error) ? 0 : kDegreesOfGroups;
  const double widening = terms.size() > 1 ? Estimator(confidence).student_interval(0, 1 / z, kDegreesOfGroups)[1] : 1;
  if (!is_open[0]) e.ci[0] = e.mean - widening * joint_size(lows, directions);
  if (!is_open[1]) e.ci[1] = e.mean + widening * joint_size(highs, directions);
  return e;
}

DerivedPlan with_levels_at(const DerivedPlan& derived, const std::vector<double>& levels) {
  return {derived.name, derived.quantities, [value = derived.value, levels](std::span<const double> means) {
            std::vector<double> all(means.begin(), means.end());
            all.insert(all.end(), levels.begin(), levels.end());
            return value(all);
          }};
}

}  // namespace mcsim
