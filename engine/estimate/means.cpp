#include "engine/estimate/means.hpp"

#include <algorithm>

#include "engine/estimate/control_fit.hpp"
#include "engine/estimate/intervals/curved.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// Under this many hits or misses, Student's interval of a 0/1 output is too often wrong.
constexpr double kHitsForStudent = 30;
/// The chance that a control with the right mean is reported.
constexpr double kControlFalseAlarm = 1e-6;

/// Whether the error of a mean is no more than the rounding of its values, as that of x + z and x - z is.
bool is_rounding_noise(const Estimate& e) {
  return e.standard_error <= 0x1p-52 * rng::abs(e.mean) ||
         e.standard_error * rng::sqrt(static_cast<double>(e.count)) <= 0x1p-45 * e.sd;
}

/// How much f changes when mean i moves by its standard error, from a central difference.
double effect_of(const DerivedPlan& derived, std::vector<double> means, std::size_t i, double error) {
  const double step = std::max(error / 16, 0x1p-44 * rng::abs(means[i]));
  const double low = means[i] - step;
  const double high = means[i] + step;
  means[i] = high;
  const double above = derived.value(means);
  means[i] = low;
  return (above - derived.value(means)) * (error / (high - low));
}

/// A ratio has no values of its own, so it takes the shape of its numerator's, at its own scale.
Estimate as_ratio(const Estimate& numerator, Estimate ratio) {
  const double scale = numerator.standard_error > 0 ? ratio.standard_error / numerator.standard_error : 0;
  ratio.sd = scale * numerator.sd;
  ratio.min = ratio.mean + scale * (numerator.min - numerator.mean);
  ratio.max = ratio.mean + scale * (numerator.max - numerator.mean);
  return ratio;
}

}  // namespace

double largest_share(const Estimate& estimate) {
  const double sds = std::max(estimate.max - estimate.mean, estimate.mean - estimate.min) / estimate.sd;
  return estimate.sd > 0 ? std::min(1.0, sds * sds / static_cast<double>(estimate.count - 1)) : kMissing;
}

bool rests_on_few_paths(const Estimate& estimate) {
  constexpr double kFarSds = 5;
  const double share = largest_share(estimate);
  return share > 0.1 && share * static_cast<double>(estimate.count) > kFarSds * kFarSds;
}

std::vector<Moments> Means::parts(const Quantity& quantity) const {
  std::vector<Moments> parts(totals_.groups.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::vector<Moments>& columns = totals_.groups[i].columns;
    if (columns.empty()) continue;
    for (const int column : quantity) parts[i].merge(columns[column]);
  }
  return parts;
}

Moments Means::pooled(const Quantity& quantity) const {
  Moments whole;
  for (const Moments& part : parts(quantity)) whole.merge(part);
  return whole;
}

std::vector<double> Means::excess_by_group(const Quantity& quantity, double mean) const {
  const std::vector<Moments> sums = parts(quantity);
  std::vector<double> excess;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (totals_.groups[i].paths > 0) excess.push_back(sums[i].sum.value() - mean * static_cast<double>(sums[i].count));
  }
  return excess;
}

std::vector<double> Means::plain_means(const DerivedPlan& derived) const {
  std::vector<double> means;
  for (const Quantity& quantity : derived.quantities) {
    const Moments sums = pooled(quantity);
    means.push_back(sums.sum.value() / static_cast<double>(sums.count));
  }
  return means;
}

PairSums Means::pairs_within_units(const Quantity& first, const Quantity& second) const {
  PairSums all;
  for (const Totals& group : totals_.groups) {
    for (const int a : first) {
      for (const int b : second) {
        if (a == b && !group.columns.empty()) {
          const Moments& own = group.columns[a];
          all.merge({own.count, own.sum, own.sum, own.squares});
        } else if (a != b && !group.pairs.empty()) {
          const PairSums& pair = group.pairs[plan_.pair_index.at(std::minmax(a, b))];
          all.merge(a < b ? pair : PairSums{pair.count, pair.second, pair.first, pair.products});
        }
      }
    }
  }
  return all;
}

std::uint64_t Means::clusters(const Quantity& quantity) const {
  if (plan_.numbering.replicates > 0) {
    return std::ranges::count_if(parts(quantity), [](const Moments& part) { return part.count > 0; });
  }
  const std::uint64_t values = pooled(quantity).count;
  return quantity.size() == 1 ? values : values - pairs_within_units({quantity[0]}, {quantity[1]}).count;
}

double Means::root_of_spread(const Quantity& first, const Quantity& second) const {
  if (plan_.numbering.replicates > 0) return root_of_cross_spread(parts(first), parts(second));
  return root_of_cross_spread(pooled(first), pooled(second), pairs_within_units(first, second));
}

double Means::correlation(const Quantity& first, const Quantity& second) const {
  const double cross = root_of_spread(first, second);
  return std::clamp(cross / root_of_spread(first, first) * (rng::abs(cross) / root_of_spread(second, second)), -1.0,
                    1.0);
}

Estimate Means::of(const Quantity& quantity) {
  const auto found = known_.find(quantity);
  return found != known_.end() ? found->second : known_[quantity] = work_out(quantity);
}

Estimate Means::work_out(const Quantity& quantity) {
  const Moments moments = pooled(quantity);
  Estimate e = estimator_(moments);
  if (e.is_binary && e.sd == 0 && no_conditions_.contains(quantity[0])) {
    e.is_binary = false;
    e.ci = {e.mean, e.mean};
  }
  if (plan_.numbering.paths_per_row() == 1 || e.count < 2) return e;

  const std::uint64_t independent = clusters(quantity);
  if (independent < 2) return {e.count, e.mean, kMissing, {kMissing, kMissing}, e.sd, e.min, e.max};
  const auto count = static_cast<double>(e.count);
  const double plain_error = e.standard_error;
  e.degrees_of_freedom = static_cast<double>(independent - 1);
  e.standard_error = root_of_spread(quantity, quantity) * rng::sqrt(1 + 1 / e.degrees_of_freedom);
  // Clusters that all agree may do so by luck. The interval then allows for one path in which they do not.
  double error = e.standard_error > 0 ? e.standard_error : 2 * (e.max - e.min) / count;
  // Likewise, all replicates may fall on one side of a jump in the stratum that holds it.
  const std::vector<bool>& may_jump = plan_.experiment.may_jump;
  if (quantity[0] < std::ssize(may_jump) && may_jump[quantity[0]])
    error = std::max(error, 1.5 * (e.max - e.min) / count);
  e.ci = estimator_.student_interval(e.mean, error, independent - 1);
  if (!e.is_binary) return e;

  const double hits = moments.sum.value();
  if (std::min(hits, count - hits) >= kHitsForStudent) return e;
  // Hits that come together count as fewer. With none, partners may be as good as one path.
  const double ratio = e.standard_error / plain_error;
  const double together = e.sd > 0 ? std::max(1.0, ratio * ratio) : static_cast<double>(quantity.size());
  e.ci = estimator_.binomial_interval(hits / together, count / together);
  return e;
}

Estimate Means::of_change(const Quantity& quantity) {
  Estimate e = of(quantity);
  if (e.sd == 0) e.ci = {e.mean, e.mean};
  return e;
}

// The correction takes away the bias of the second order. That of the fourth is under a quarter of it, as long as the
// step or the window is short beside the distance over which the mean bends.
void Means::allow_for_bias(const DerivedPlan& correction, Estimate& e) const {
  const double bias = rng::abs(correction.value(plain_means(correction))) / 4;
  if (bias > 0) e.ci = {e.ci[0] - bias, e.ci[1] + bias};
}

Estimate Means::of(const ColumnPlan::Derivative& derivative, const Estimate& value, bool is_certain) {
  if (!derivative.exists) return estimator_(Moments());
  Estimate e = derivative.of_means ? of(*derivative.of_means) : of_change(derivative.quantity);
  const double dust = derivative.rounding * std::max(-value.min, value.max);
  if (!is_all_zero(e) && std::max(-e.min, e.max) <= dust) {
    e.mean = 0;
    e.standard_error = dust / 2;
    e.ci = {-dust, dust};
    return e;
  }
  if (derivative.correction) allow_for_bias(*derivative.correction, e);
  if (is_certain || !derivative.is_reached) return e;
  // With no hit seen, this many may be expected: 3.7 at 95%.
  const double unseen = -rng::log((1 - plan_.experiment.model.run.confidence) / 2);
  const auto count = static_cast<double>(e.count);
  if (is_all_zero(e)) {
    const double one_path = derivative.weight * (value.is_binary ? 1 : value.max - value.min);
    const double half = one_path > 0 ? unseen * one_path / count : kMissing;
    e.ci = {-half, half};
  } else if (rests_on_few_paths(e) && !e.is_binary) {
    // Poisson's bound for a few hits lies about this far beyond the normal one.
    const double more = 0.75 * unseen * std::max(e.max - e.mean, e.mean - e.min) / count;
    e.ci = {e.ci[0] - more, e.ci[1] + more};
  }
  return e;
}

// The regression of the value on k controls over the n clusters, read at the controls' known means. If their means are
// z standard errors off in all, the variance is (1 - R^2) (n - 1 + z^2) / (n - 1 - k) times the plain one.
OutputMean Means::of(const OutputLayout& output, int column) {
  const ColumnPlan& plan = plan_.experiment.columns[output.first_column + column];
  OutputMean mean{of(plan.value), std::vector<double>(plan.controls.size())};
  Estimate& e = mean.estimate;
  if (plan.weighted && plan.weighted->is_conditional && e.count > 0) e = as_ratio(e, of(mean_of(plan), true));
  if (plan.controls.empty() || e.degrees_of_freedom < 2) return mean;

  const auto degrees = static_cast<std::uint64_t>(e.degrees_of_freedom);
  ControlFit fit;
  std::vector<std::size_t> used;
  std::vector<double> errors, offsets;
  for (std::size_t k = 0; k < plan.controls.size(); ++k) {
    const Estimate control = of(plan.controls[k]);
    const double known = output.controls[k][column].mean, offset = control.mean - known;
    const double by_chance = Estimator(1 - kControlFalseAlarm).student_interval(0, control.standard_error, degrees)[1];
    if (rng::abs(offset) > by_chance + 1e-12 * (rng::abs(known) + control.sd)) mean.stray_control.emplace(k, control);
    if (is_rounding_noise(control) || e.standard_error == 0 || used.size() + 2 > degrees) continue;
    std::vector<double> with_others;
    with_others.reserve(used.size());
    for (const std::size_t other : used) with_others.push_back(correlation(plan.controls[other], plan.controls[k]));
    if (!fit.add(with_others, correlation(plan.value, plan.controls[k]), offset / control.standard_error)) continue;
    used.push_back(k);
    errors.push_back(control.standard_error);
    offsets.push_back(offset);
  }
  if (used.empty()) return mean;

  const std::vector<double> slopes = fit.slopes();
  for (std::size_t i = 0; i < used.size(); ++i) {
    e.mean -= (mean.control_coefficients[used[i]] = slopes[i] * (e.standard_error / errors[i])) * offsets[i];
  }
  const double unexplained = fit.unexplained(), left = e.degrees_of_freedom - static_cast<double>(used.size());
  e.standard_error *= rng::sqrt(unexplained * (e.degrees_of_freedom + fit.squared_offset()) / left);
  // The value may part from its control on rare paths only, so the error allows for one that does so by an sd.
  mean.is_all_control = unexplained < 0x1p-44;
  if (mean.is_all_control || plan_.numbering.replicates == 0) {
    e.standard_error = std::max(e.standard_error, e.sd / static_cast<double>(e.count));
  }
  e.degrees_of_freedom = left;
  e.ci = estimator_.student_interval(e.mean, e.standard_error, degrees - used.size());
  return mean;
}

Estimate Means::of(const DerivedPlan& derived, bool follows_curves) {
  Estimate e{0, kMissing, kMissing, {kMissing, kMissing}, kMissing, kMissing, kMissing, rng::infinity()};
  std::vector<double> means;
  std::vector<double> errors;
  for (const Quantity& quantity : derived.quantities) {
    const Estimate term = of(quantity);
    means.push_back(term.mean);
    errors.push_back(term.standard_error);
    e.count = std::max(e.count, term.count);
    e.degrees_of_freedom = std::min(e.degrees_of_freedom, term.degrees_of_freedom);
  }
  const double value = derived.value(means);
  if (!(rng::abs(value) < rng::infinity())) return e;
  e.mean = value;
  if (e.degrees_of_freedom < 1) return e;

  std::vector<double> effects;
  double largest = 0;
  for (std::size_t i = 0; i < means.size(); ++i) {
    effects.push_back(errors[i] > 0 ? effect_of(derived, means, i, errors[i]) : 0);
    if (!(rng::abs(effects[i]) < rng::infinity())) return e;
    largest = std::max(largest, rng::abs(effects[i]));
  }
  std::vector correlations(means.size(), std::vector<double>(means.size()));
  double variance = 0;  // in units of largest^2
  for (std::size_t i = 0; i < effects.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      if (!(errors[i] > 0 && errors[j] > 0)) continue;
      const double rho = i == j ? 1 : correlation(derived.quantities[i], derived.quantities[j]);
      correlations[i][j] = correlations[j][i] = rho;
      if (largest > 0) variance += (i == j ? 1 : 2 * rho) * (effects[i] / largest) * (effects[j] / largest);
    }
  }
  e.standard_error = largest * rng::sqrt(std::max(variance, 0.0));
  e.ci = means.empty()
             ? std::array{value, value}
             : estimator_.student_interval(value, e.standard_error, static_cast<std::uint64_t>(e.degrees_of_freedom));
  if (follows_curves && e.standard_error > 0) {
    e.ci = curved_interval(derived, {means, errors, correlations}, (e.ci[1] - value) / e.standard_error, e.ci);
  }
  if (!std::ranges::all_of(plan_.column_pilots, &ColumnPilot::is_certain)) allow_for_unseen_hits(derived, means, e);
  return e;
}

void Means::allow_for_unseen_hits(const DerivedPlan& derived, const std::vector<double>& means, Estimate& e) {
  for (std::size_t i = 0; i < means.size(); ++i) {
    const Estimate term = of(derived.quantities[i]);
    if (!term.is_binary || term.sd > 0) continue;
    std::vector<double> moved = means;
    moved[i] = term.mean == 0 ? term.ci[1] : term.ci[0];
    const double change = derived.value(moved) - e.mean;
    if (rng::abs(change) < rng::infinity()) e.ci[change > 0 ? 1 : 0] += change;
  }
}

}  // namespace mcsim
