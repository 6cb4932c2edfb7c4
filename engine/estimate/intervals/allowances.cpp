#include "engine/estimate/intervals/allowances.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/estimate/intervals/unseen_branches.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// A margin is taken less this share of the interval's half, so ordinary intervals stay just as Student gave them.
constexpr double kUnnoticedShare = 0.1;

double half_of(const std::array<double, 2>& ci) { return (ci[1] - ci[0]) / 2; }

double noticeable(double margin, double half) { return std::max(margin - kUnnoticedShare * half, 0.0); }

Margins wider(const Margins& a, const Margins& b) { return {std::max(a.below, b.below), std::max(a.above, b.above)}; }

bool is_constant(const Estimate& e) { return e.count > 1 && e.sd == 0; }

/// An open end is a NaN.
void extend(std::array<double, 2>& ci, const Margins& margins) {
  if (margins.below > 0) ci[0] = margins.below < rng::infinity() ? ci[0] - margins.below : kMissing;
  if (margins.above > 0) ci[1] = margins.above < rng::infinity() ? ci[1] + margins.above : kMissing;
}

/// A sample that lacks its largest values has too low a mean and too small an sd at once. For rare hits of one size,
/// three more of them bring Student's bound to Poisson's. Gives the margins in standard errors.
Margins skew_in_errors(const Estimate& e) {
  constexpr double kLargestValues = 3;
  const double lean = ((e.max - e.mean) - (e.mean - e.min)) / e.sd / rng::sqrt(static_cast<double>(e.count));
  return {kLargestValues * std::max(-lean, 0.0), kLargestValues * std::max(lean, 0.0)};
}

}  // namespace

Allowances::Allowances(const RunPlan& plan, const RunTotals& totals, Means& means, const Specimen& specimen)
    : plan_(plan),
      totals_(totals),
      means_(means),
      counts_(totals.counts()),
      unseen_hits_(-rng::log((1 - plan.experiment.model.run.confidence) / 2)),
      z_(-rng::norm_ppf((1 - plan.experiment.model.run.confidence) / 2)),
      seen_(plan.experiment.model.program.columns),
      unseen_reach_(seen_.size()) {
  Estimator estimator(plan.experiment.model.run.confidence);
  const auto look_at = [&](const Quantity& quantity) { seen_[quantity[0]] = estimator(means.pooled(quantity)); };
  const std::vector<OutputLayout>& outputs = plan.experiment.model.outputs;
  std::vector<const ColumnPlan*> random_columns;
  for (const OutputLayout& output : outputs) {
    for (int i = output.first_column; i < output.first_column + output.columns(); ++i) {
      if (plan.column_pilots[i].is_certain) {
        means.deny_condition(plan.experiment.columns[i].value[0]);
      } else {
        random_columns.push_back(&plan.experiment.columns[i]);
      }
    }
  }
  if ((random_columns.empty() && !outputs.empty()) || counts_.paths == 0) return;
  for (const ColumnPlan* column : random_columns) look_at(column->value);
  for (const DerivedPlan& derived : plan.experiment.derived) std::ranges::for_each(derived.quantities, look_at);

  std::vector<int> constants;
  for (int column = 0; column < std::ssize(seen_); ++column) {
    if (!is_constant(seen_[column]) || kind_of(column) == OutputKind::Condition) continue;
    if (kind_of(column) == OutputKind::Amount) constants.push_back(column);
    means.deny_condition(column);
    seen_[column].is_binary = false;
  }
  // A derivative is often constant, and then is no reason to search.
  for (const ColumnPlan* column : random_columns) {
    for (const ColumnPlan::Derivative& derivative : column->sensitivities) {
      if (!derivative.exists || !derivative.is_reached) continue;
      if (derivative.of_means) std::ranges::for_each(derivative.of_means->quantities, look_at);
      if (!derivative.quantity.empty()) look_at(derivative.quantity);
    }
  }
  find_tail_indices(specimen);
  find_unseen_branches(specimen, constants);
  for (const OutputLayout& output : outputs) allow_for_silent_amounts(output);
  allow_for_silent_moments();
}

OutputKind Allowances::kind_of(int column) const {
  const std::vector<OutputKind>& kinds = plan_.experiment.kinds;
  return column < std::ssize(kinds) ? kinds[column] : OutputKind::Amount;
}

double Allowances::failed_paths() const {
  return static_cast<double>(counts_.failed_paths * plan_.numbering.paths_per_unit);
}

void Allowances::find_tail_indices(const Specimen& specimen) {
  // A derivative is often 0 on most paths, and then only the largest few of the rest belong to its tail.
  constexpr double kShareOfValues = 0.5, kShareOfDerivatives = 0.04;
  std::set<int> values;
  // The largest values of these derivatives are jumps of an output that has no heavy tail, times a bounded weight.
  std::set<int> jumps_only;
  for (const ColumnPlan& column : plan_.experiment.columns) {
    if (column.value.empty()) continue;
    values.insert(column.value[0]);
    for (const ColumnPlan::Derivative& derivative : column.sensitivities) {
      if (derivative.has_jumps && !derivative.quantity.empty() && !may_be_heavy(seen_[column.value[0]]))
        jumps_only.insert(derivative.quantity[0]);
    }
  }
  for (const DerivedPlan& derived : plan_.experiment.derived) {
    for (const Quantity& quantity : derived.slope ? std::vector<Quantity>() : derived.quantities)
      values.insert(quantity[0]);
  }
  std::vector<int> columns;
  for (int column = 0; column < std::ssize(seen_); ++column) {
    if (may_be_heavy(seen_[column]) && !jumps_only.contains(column)) columns.push_back(column);
  }
  if (columns.empty()) return;
  const std::vector<std::vector<double>> samples = values_for_tails(specimen(), columns, counts_);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (const bool upper : {false, true}) {
      const double share = values.contains(columns[i]) ? kShareOfValues : kShareOfDerivatives;
      if (const auto index = tail_index_of(samples[i], upper, share)) tail_indices_[{columns[i], upper}] = *index;
    }
  }
}

void Allowances::find_unseen_branches(const Specimen& specimen, const std::vector<int>& constants) {
  const auto can_jump = [](const Estimate& e) { return e.sd > 0 && !e.is_binary; };
  if (constants.empty() && (std::ranges::none_of(seen_, can_jump) || !has_branches(plan_.experiment.model.program))) {
    return;
  }
  unseen_reach_ = reach_of_unseen_branches(specimen(), seen_, constants, counts_.paths);
}

bool Allowances::is_silent(int column) const {
  const Margins& reach = unseen_reach_[column];
  return kind_of(column) == OutputKind::Amount && is_all_zero(seen_[column]) && reach.below + reach.above == 0;
}

/// An amount that was 0 on every path, and on every walk of the search, is a term of unknown size. In a series, the
/// nearest times at which it was not tell that size.
void Allowances::allow_for_silent_amounts(const OutputLayout& output) {
  std::map<int, Margins> sizes;
  for (const bool is_forwards : {true, false}) {
    Margins nearest;
    for (int i = 0; i < output.columns(); ++i) {
      const int column = output.first_column + (is_forwards ? i : output.columns() - 1 - i);
      const Margins& reach = unseen_reach_[column];
      if (is_silent(column)) {
        sizes[column] = wider(sizes[column], nearest);
      } else if (seen_[column].count > 1) {
        nearest = wider(reach, {-seen_[column].min, seen_[column].max});
      }
    }
  }
  for (const auto& [column, size] : sizes) {
    unseen_reach_[column] = size.below + size.above > 0 ? size : Margins{rng::infinity(), rng::infinity()};
    silent_columns_.insert(column);
  }
}

/// The squares and products of a derived value may be those of any output that never varied.
void Allowances::allow_for_silent_moments() {
  const auto own_columns = static_cast<int>(plan_.experiment.kinds.size());
  double size = 0;
  for (int column = 0; column < own_columns; ++column) {
    if (is_constant(seen_[column]) && kind_of(column) == OutputKind::Condition) size = std::max(size, 1.0);
    if (unseen_reach_[column].above == rng::infinity()) size = rng::infinity();
  }
  for (const DerivedPlan& derived : plan_.experiment.derived) {
    for (const Quantity& moment : derived.quantities) {
      if (moment[0] >= own_columns && is_silent(moment[0])) unseen_reach_[moment[0]].above = size;
    }
  }
}

double Allowances::tail_widening(const Quantity& quantity, bool upper) const {
  const auto found = tail_indices_.find({quantity[0], upper});
  return found == tail_indices_.end() ? 1 : found->second.widening();
}

/// `e` has Student's interval. A binomial one allows for its skew already.
Margins Allowances::shape_margins(const Quantity& quantity, const Estimate& e) const {
  const Estimate& paths = seen_[quantity[0]];
  if (!(paths.sd > 0) || paths.is_binary || !(e.standard_error > 0)) return {};
  Margins skew = skew_in_errors(paths);
  if (plan_.numbering.replicates > 0) {
    Moments of_means;
    for (const Moments& part : means_.parts(quantity)) {
      if (part.count > 0) of_means.add(part.sum.value() / static_cast<double>(part.count));
    }
    const Estimate replicates = Estimator(plan_.experiment.model.run.confidence)(of_means);
    skew = replicates.sd > 0 ? skew_in_errors(replicates) : Margins();
  }
  // Values of one sign lean away from 0, though a few of them may not show it. Their mean's error is relative, and
  // its own size is known no better than the mean.
  constexpr double kLargestExponent = 3;
  const double half = half_of(e.ci), size = rng::abs(paths.mean);
  const double share = half / size;
  const double relative = std::max(size * rng::expm1(std::min(share * (1 + share), kLargestExponent)) - half, 0.0);
  const auto margin = [&](bool upper, double in_errors) {
    const bool leans = upper ? paths.min >= 0 : paths.max <= 0;
    return std::max(noticeable(in_errors * e.standard_error + (leans ? relative : 0), half),
                    (tail_widening(quantity, upper) - 1) * half);
  };
  return {margin(false, skew.below), margin(true, skew.above)};
}

/// Gives the margins for the paths that are not in the sample: those on unseen branches, and those that failed.
Margins Allowances::missing_margins(const Quantity& quantity, const Estimate& e) const {
  const Estimate& paths = seen_[quantity[0]];
  if (paths.count < 2) return {};
  const auto count = static_cast<double>(paths.count);
  const Margins& reach = unseen_reach_[quantity[0]];
  // Antithetic partners may take a branch together.
  const double chance = std::min(unseen_hits_ * static_cast<double>(quantity.size()) / count, 1.0);
  // The binomial interval of a constant 0 or 1 has a reach of 1 already.
  const auto unseen = [&](double size, double held) {
    return paths.sd > 0 ? noticeable(chance * size, half_of(e.ci)) : std::max(chance * size - held, 0.0);
  };
  Margins margins{unseen(reach.below, e.mean - e.ci[0]), unseen(reach.above, e.ci[1] - e.mean)};

  // Paths often fail because they are extreme, so they may lie a whole range beyond the others.
  const double failed = failed_paths();
  const double range = paths.max - paths.min;
  margins.below += failed / (failed + count) * (paths.mean - (paths.is_binary ? 0 : paths.min - range));
  margins.above += failed / (failed + count) * ((paths.is_binary ? 1 : paths.max + range) - paths.mean);
  return margins;
}

void Allowances::widen(Estimate& e, const Quantity& quantity, bool has_control) const {
  Margins shape = shape_margins(quantity, e);
  if (has_control) shape.below = shape.above = std::max(shape.below, shape.above);
  const Margins missing = missing_margins(quantity, e);
  extend(e.ci, {shape.below + missing.below, shape.above + missing.above});
  if (e.is_binary && counts_.failed_paths > 0) e.ci = {std::max(e.ci[0], 0.0), std::min(e.ci[1], 1.0)};
}

void Allowances::widen(Estimate& e, const DerivedPlan& derived) const {
  if (!(e.standard_error >= 0)) return;
  std::vector<Estimate> terms;
  std::vector<double> means;
  for (const Quantity& quantity : derived.quantities) means.push_back(terms.emplace_back(means_.of(quantity)).mean);
  const auto change = [&](std::size_t i, double by) {
    std::vector<double> moved = means;
    moved[i] += by;
    return derived.value(moved) - e.mean;
  };
  // Errors that cancel, as in the difference of two like outputs, take their skew with them.
  double apart = 0;
  for (std::size_t i = 0; i < terms.size(); ++i)
    apart = rng::hypot(apart, 16 * change(i, terms[i].standard_error / 16));
  const double kept = apart > e.standard_error ? e.standard_error / apart : 1;

  Margins all;
  for (const bool upwards : {false, true}) {
    Margins found;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Margins shape = kept > 0 ? shape_margins(derived.quantities[i], terms[i]) : Margins();
      const Margins missing = missing_margins(derived.quantities[i], terms[i]);
      const double by = upwards ? kept * shape.above + missing.above : -kept * shape.below - missing.below;
      if (by == 0) continue;
      const double step = rng::abs(by) < rng::infinity()
                              ? by / 1024
                              : (upwards ? 1 : -1) * (terms[i].standard_error > 0 ? terms[i].standard_error : 1);
      const double linear = change(i, step) * (by / step), exact = change(i, by);
      // One mean never moves far alone, as that of x would in the variance, so the slope bounds its effect.
      const double moved = exact * linear > 0 && rng::abs(exact) < rng::abs(linear) ? exact : linear;
      if (moved > 0) found.above = rng::hypot(found.above, moved);
      if (moved < 0) found.below = rng::hypot(found.below, moved);
    }
    // The paths that raise one mean mostly raise the others too, so a far smaller effect the other way is outweighed.
    constexpr double kOutweighed = 0.01;
    if (found.below >= kOutweighed * found.above) all.below = rng::hypot(all.below, found.below);
    if (found.above >= kOutweighed * found.below) all.above = rng::hypot(all.above, found.above);
  }
  extend(e.ci, all);
}

void Allowances::widen(Estimate& e, const ColumnPlan::Derivative& derivative) const {
  if (!derivative.exists || !derivative.is_reached) return;
  if (derivative.of_means) return widen(e, *derivative.of_means);
  // `e` may allow for a few large paths already, so each end is the further of the two.
  Estimate own = means_.of_change(derivative.quantity);
  widen(own, derivative.quantity, false);
  if (rng::is_nan(own.ci[0]) || own.ci[0] < e.ci[0]) e.ci[0] = own.ci[0];
  if (rng::is_nan(own.ci[1]) || own.ci[1] > e.ci[1]) e.ci[1] = own.ci[1];
}

// The failed paths may all belong in the bin, or none of them.
void Allowances::widen(HistogramResult& histogram, const Quantity& quantity) const {
  const double failed = failed_paths();
  if (failed == 0) return;
  const auto count = static_cast<double>(means_.pooled(quantity).count);
  for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
    const double inside = histogram.counts[bin];
    histogram.standard_errors[bin] += failed / (failed + count) * std::max(inside, count - inside) / z_;
  }
}

// The size of a path's score is the mean of its square over its mean, and a failed path may score a few times that.
void Allowances::widen(TallyEstimate& tally) const {
  constexpr double kScores = 3;
  const double failed = failed_paths();
  if (failed == 0) return;
  const auto paths = static_cast<double>(counts_.paths * plan_.numbering.paths_per_unit);
  const double count = paths - failed;
  for (std::size_t bin = 0; bin < tally.mean.size(); ++bin) {
    const double level = rng::abs(tally.mean[bin]), largest = count * tally.one_hit;
    double& error = tally.standard_error[bin];
    const double score = level > 0 ? std::min(level + count * error * (error / level), largest) : largest;
    error += failed / paths * kScores * score / z_;
  }
}

void Allowances::widen_tail_means(Details& details, const Quantity& quantity) const {
  constexpr double kLargestValues = 2;
  const Estimate& paths = seen_[quantity[0]];
  if (paths.count < 2 || (details.tail_means.empty() && details.lower_tail_means.empty())) return;
  const Margins missing = missing_margins(quantity, means_.of(quantity));
  for (const bool upper : {false, true}) {
    for (LevelEstimate& tail : upper ? details.tail_means : details.lower_tail_means) {
      const double half = half_of(tail.ci), share = upper ? 1 - tail.p : tail.p;
      if (!(half >= 0) || tail.beyond == 0) continue;
      const double skew =
          kLargestValues * rng::abs((upper ? paths.max : paths.min) - tail.value) / static_cast<double>(tail.beyond);
      const double outward = std::max(noticeable(skew, half), (tail_widening(quantity, upper) - 1) * half) +
                             (upper ? missing.above : missing.below) / share;
      const double inward = upper ? missing.below : missing.above;
      extend(tail.ci, upper ? Margins{inward, outward} : Margins{outward, inward});
    }
  }
}

std::string Allowances::complaint(const Quantity& quantity) const {
  constexpr double kIndexOfNoVariance = 2;
  const Estimate& paths = seen_[quantity[0]];
  const Margins& reach = unseen_reach_[quantity[0]];
  const double furthest = reach.above > reach.below ? reach.above : -reach.below;
  if (rng::abs(furthest) == rng::infinity()) {
    return fmt::format("it is 0 on all {} paths, and what a rarer one would give is unknown, so its interval is open",
                       paths.count);
  }
  const bool is_condition = paths.is_binary && rng::abs(furthest) == 1;
  if (!is_condition && !silent_columns_.contains(quantity[0]) &&
      unseen_hits_ * rng::abs(furthest) > paths.standard_error * static_cast<double>(paths.count)) {
    return fmt::format("a rare path would change it by about {:.2g}, and none of the {} did; go by the interval",
                       furthest, paths.count);
  }
  for (const bool upper : {true, false}) {
    const auto tail = tail_indices_.find({quantity[0], upper});
    if (tail == tail_indices_.end() || tail->second.index >= kIndexOfNoVariance) continue;
    const bool is_open = tail->second.widening() == rng::infinity();
    return fmt::format("its {} tail is heavy (index about {:.2g}), so {}", upper ? "upper" : "lower",
                       tail->second.index,
                       is_open ? "its mean may not exist, and that end of the interval is open"
                               : "its standard error is too small; go by the interval");
  }
  return {};
}

}  // namespace mcsim
