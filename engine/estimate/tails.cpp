#include "engine/estimate/tails.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/estimate/weighted_tails.hpp"
#include "engine/stats/sketch_estimate.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// Estimates come from all groups pooled. Where the paths of a group depend on each other, each error is that of a sum
/// over paths, taken from the groups' spread: of the count below a quantile, or of the excess beyond it.
class Tails {
  struct Group {
    std::uint64_t units = 0;
    Moments moments;
    Sketch sketch;
  };

 public:
  Tails(const RunPlan& plan, const RunTotals& totals, int column)
      : plan_(plan.folds.sketches[plan.sketch_index.at(column)].plan),
        is_batched_(plan.experiment.batch_column >= 0),
        is_copy_(plan.experiment.columns[column].copy_of >= 0),
        confidence_(plan.experiment.model.run.confidence),
        estimator_(confidence_),
        groups_(groups_of(plan, totals, column)),
        all_(join_groups()),
        reader_(plan_, all_.sketch, all_.moments, confidence_) {
    if (groups_.size() < 2 || all_.moments.count < 2) groups_.clear();
  }

  // Woodruff's interval (1952): that of the distribution function at the quantile, turned into ranks.
  LevelEstimate quantile(double p) {
    const SketchEstimate plain = reader_.quantile(p);
    LevelEstimate estimate{p, plain.value, plain.ci, plain.beyond};
    if (groups_.empty() || plain.beyond < kFewTailSamples) return estimate;
    const double rank = p * static_cast<double>(all_.moments.count);
    const int bin = bin_at(rank).index;
    // With ties, the counts before and after the quantile's bin differ, and each bounds its own side.
    const auto ranks = [&](int end) {
      return interval(rank, error_of_sum([&](const Group& group) { return count_before(group, end); }));
    };
    const double low = ranks(bin)[0] - 0.5;
    const double high = ranks(bin + 1)[1] + 1.5;
    if (low >= 1) estimate.ci[0] = std::min(plain.value, bin_at(low).min);
    if (high <= static_cast<double>(all_.moments.count)) estimate.ci[1] = std::max(plain.value, bin_at(high).max);
    return estimate;
  }

  /// The paths that failed might all have been below the quantile, or all above it.
  LevelEstimate quantile(double p, double failed) {
    LevelEstimate estimate = quantile(p);
    if (failed == 0 || all_.moments.count == 0) return estimate;
    const double odds = failed / static_cast<double>(all_.moments.count);
    const double low = p - (1 - p) * odds, high = p + p * odds;
    estimate.ci = {low > 0 ? quantile(low).ci[0] : kMissing, high < 1 ? quantile(high).ci[1] : kMissing};
    return estimate;
  }

  LevelEstimate tail_mean(double p, bool upper) {
    const SketchEstimate plain = upper ? reader_.tail_mean(p) : reader_.lower_tail_mean(p);
    LevelEstimate estimate{p, plain.value, plain.ci, plain.beyond};
    if (plain.beyond == 0) estimate.ci = {kMissing, kMissing};
    if (groups_.empty() || plain.beyond < kFewTailSamples) return estimate;
    const auto count = static_cast<double>(all_.moments.count);
    const double error = error_of_sum(excess_beyond(p, upper));
    estimate.ci = interval(plain.value, error / (count * (upper ? 1 - p : p)));
    return estimate;
  }

  // A quantile moves with the count below it, at the rate that the width of its interval shows.
  GroupedEstimate grouped_quantile(double p) const {
    const SketchEstimate plain = reader_.quantile(p);
    const auto count = static_cast<double>(all_.moments.count);
    double slope = plain.standard_error / rng::sqrt(count * p * (1 - p));
    // The bins of a moved copy are wider than that interval, so its ends are interpolated.
    if (const double half = 2 * rng::sqrt(p * (1 - p) / count); is_copy_ && half < std::min(p, 1 - p))
      slope = (reader_.quantile(p + half).value - reader_.quantile(p - half).value) / (2 * half * count);
    if (rng::is_nan(slope)) return {plain.value};
    return {plain.value, shares_of([&](const Group& group) { return -slope * count_up_to(group, plain.value); }),
            slope * rng::sqrt(1 + static_cast<double>(bin_at(p * count).count) / 4)};
  }

  GroupedEstimate grouped_tail_mean(double p, bool upper) const {
    constexpr std::uint64_t kFewest = 3;
    const SketchEstimate plain = upper ? reader_.tail_mean(p) : reader_.lower_tail_mean(p);
    if (plain.beyond < kFewest) return {plain.value};
    const double in_tail = static_cast<double>(all_.moments.count) * (upper ? 1 - p : p);
    return {plain.value,
            shares_of([&, excess = excess_beyond(p, upper)](const Group& group) { return excess(group) / in_tail; })};
  }

  /// Gives the share of the values that lie above `low`, and not above `high`.
  GroupedEstimate grouped_share(double low, double high) const {
    const auto share = [&](const Group& group) {
      return (count_up_to(group, high) - count_up_to(group, low)) / static_cast<double>(all_.moments.count);
    };
    return {share(all_), shares_of(share)};
  }

  HistogramResult histogram() const {
    const Histogram all = histogram_of(plan_, all_.sketch);
    HistogramResult result{all.edges,
                           {all.counts.begin(), all.counts.end()},
                           {},
                           static_cast<double>(all.below),
                           static_cast<double>(all.above)};
    std::vector<Histogram> parts;
    for (const Group& group : groups_) parts.push_back(histogram_of(plan_, group.sketch));
    const auto count = static_cast<double>(all_.moments.count);
    for (std::size_t i = 0; i < all.counts.size(); ++i) {
      const auto inside = static_cast<double>(all.counts[i]);
      const auto in_group = [&](const Group& group) {
        return static_cast<double>(parts[&group - groups_.data()].counts[i]);
      };
      result.standard_errors.push_back(groups_.empty() ? rng::sqrt(inside * (count - inside) / (count - 1))
                                                       : error_of_sum(in_group));
    }
    return result;
  }

 private:
  static std::vector<Group> groups_of(const RunPlan& plan, const RunTotals& totals, int column) {
    const Quantity& value = plan.experiment.columns[column].value;
    const std::vector<Moments> parts = Means(plan, totals).parts(value);
    std::vector<Group> groups;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Totals& sums = totals.groups[i];
      if (sums.paths == 0) continue;
      Group& group = groups.emplace_back(Group{sums.paths, parts[i]});
      for (std::size_t partner = 0; partner < value.size() && !sums.sketches.empty(); ++partner) {
        group.sketch.merge(sums.sketches[plan.sketch_index.at(column) + partner]);
      }
    }
    return groups;
  }

  /// Joins the groups. Where the sketch keeps batches apart, those then become the groups, with counts but no sums.
  Group join_groups() {
    Group all;
    for (const Group& group : groups_) {
      all.units += group.units;
      all.moments.merge(group.moments);
      all.sketch.merge(group.sketch);
    }
    if (!is_batched_) return all;
    groups_.clear();
    for (Sketch& batch : split_by_batch(std::exchange(all.sketch, {}))) {
      all.sketch.merge(batch);
      Group& group = groups_.emplace_back(Group{.sketch = std::move(batch)});
      for (const SketchBin& bin : group.sketch.bins) group.moments.count += bin.count;
    }
    return all;
  }

  static double count_before(const Group& group, int end) {
    std::uint64_t count = 0;
    for (const SketchBin& bin : group.sketch.bins) count += bin.index < end ? bin.count : 0;
    return static_cast<double>(count);
  }

  /// The values of a bin are taken to be evenly spread.
  static double count_up_to(const Group& group, double x) {
    double count = 0;
    for (const SketchBin& bin : group.sketch.bins) {
      if (bin.min > x) break;
      const auto size = static_cast<double>(bin.count);
      count += bin.max <= x ? size : 1 + (size - 2) * (x - bin.min) / (bin.max - bin.min);
    }
    return count;
  }

  /// Gives the function that adds up how far a group's values lie beyond the quantile.
  std::function<double(const Group&)> excess_beyond(double p, bool upper) const {
    const double quantile = reader_.quantile(p).value;
    const int cut = bin_at(p * static_cast<double>(all_.moments.count)).index + (upper ? 1 : 0);
    return [=, this](const Group& group) {
      const auto size = static_cast<double>(group.moments.count);
      const double before = count_before(group, cut);
      const double beyond = upper ? size - before : before;
      if (beyond == 0) return 0.0;
      const SketchReader reader(plan_, group.sketch, is_batched_ ? Moments() : group.moments, confidence_);
      return beyond *
             ((upper ? reader.tail_mean(before / size) : reader.lower_tail_mean(before / size)).value - quantile);
    };
  }

  /// Gives each group's sum, less its due part of the total.
  std::vector<double> shares_of(const std::function<double(const Group&)>& sum_of) const {
    std::vector<double> sums;
    double total = 0;
    for (const Group& group : groups_) total += sums.emplace_back(sum_of(group));
    const double mean = total / static_cast<double>(all_.moments.count);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] -= mean * static_cast<double>(groups_[i].moments.count);
    return sums;
  }

  /// The first bin that brings the count up to this rank.
  const SketchBin& bin_at(double rank) const {
    std::uint64_t count = 0;
    for (const SketchBin& bin : all_.sketch.bins) {
      count += bin.count;
      if (static_cast<double>(count) >= rank) return bin;
    }
    return all_.sketch.bins.back();
  }

  /// The standard error of the total of sum_of(group), for a given count of values.
  template <class Sum>
  double error_of_sum(const Sum& sum_of) const {
    std::vector<double> sums;
    double total = 0;
    double unit = 0;  // keeps the squares in range
    for (const Group& group : groups_) {
      total += sums.emplace_back(sum_of(group));
      unit = std::max(unit, rng::abs(sums.back()));
    }
    if (unit == 0) return 0;
    const double mean = total / static_cast<double>(all_.moments.count);
    double spread = 0;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const double residual = (sums[i] - mean * static_cast<double>(groups_[i].moments.count)) / unit;
      spread += residual * residual / static_cast<double>(groups_[i].units);
    }
    return unit * rng::sqrt(spread * static_cast<double>(all_.units) / static_cast<double>(groups_.size() - 1));
  }

  std::array<double, 2> interval(double centre, double error) {
    return estimator_.student_interval(centre, error, groups_.size() - 1);
  }

  const SketchPlan& plan_;
  bool is_batched_, is_copy_;
  double confidence_;
  Estimator estimator_;
  std::vector<Group> groups_;  // none if the paths are independent
  Group all_;
  SketchReader reader_;
};

/// Gives what `read` finds with the column's reader, which is of weighted bins or else of a sketch.
template <class Read>
auto with_tails(const RunPlan& plan, const RunTotals& totals, int column, const Read& read) {
  if (plan.experiment.columns[column].bins) return read(WeightedTails(plan, totals, column));
  return read(Tails(plan, totals, column));
}

}  // namespace

void estimate_tails(const RunPlan& plan, const RunTotals& totals, const OutputLayout& output, int column,
                    bool keeps_failures_out, Details& details) {
  const Requests& requests = output.requests;
  if (!requests.has_tails()) return;
  const auto failed =
      static_cast<double>(keeps_failures_out ? 0 : totals.counts().failed_paths * plan.numbering.paths_per_unit);
  with_tails(plan, totals, output.first_column + column, [&](auto&& tails) {
    for (const double p : requests.quantiles) details.quantiles.push_back(tails.quantile(p, failed));
    for (const double p : requests.tail_means) details.tail_means.push_back(tails.tail_mean(p, true));
    for (const double p : requests.lower_tail_means) details.lower_tail_means.push_back(tails.tail_mean(p, false));
    if (requests.histogram) details.histogram = tails.histogram();
  });
}

double length_of(const std::vector<double>& shares) {
  double length = 0;
  for (const double share : shares) length = rng::hypot(length, share);
  return length;
}

std::vector<GroupedEstimate> grouped_tails(const RunPlan& plan, const RunTotals& totals, const OutputLayout& output,
                                           int column) {
  const Requests& requests = output.requests;
  if (!requests.has_tails()) return {};
  return with_tails(plan, totals, output.first_column + column, [&](const auto& tails) {
    std::vector<GroupedEstimate> all;
    all.reserve(requests.quantiles.size() + requests.tail_means.size() + requests.lower_tail_means.size());
    for (const double p : requests.quantiles) all.push_back(tails.grouped_quantile(p));
    for (const double p : requests.tail_means) all.push_back(tails.grouped_tail_mean(p, true));
    for (const double p : requests.lower_tail_means) all.push_back(tails.grouped_tail_mean(p, false));
    return all;
  });
}

LevelEstimate estimate_level(const RunPlan& plan, const RunTotals& totals, const DerivedPlan::Level& level) {
  return with_tails(plan, totals, level.column, [&](auto&& tails) {
    if (level.kind != DerivedPlan::Level::Kind::Quantile)
      return tails.tail_mean(level.p, level.kind == DerivedPlan::Level::Kind::TailMean);
    return tails.quantile(level.p, static_cast<double>(totals.counts().failed_paths * plan.numbering.paths_per_unit));
  });
}

GroupedEstimate grouped_level(const RunPlan& plan, const RunTotals& totals, const DerivedPlan::Level& level) {
  return with_tails(plan, totals, level.column, [&](const auto& tails) {
    if (level.kind == DerivedPlan::Level::Kind::Quantile) return tails.grouped_quantile(level.p);
    return tails.grouped_tail_mean(level.p, level.kind == DerivedPlan::Level::Kind::TailMean);
  });
}

std::vector<double> tops_of_histogram(const std::vector<double>& edges) {
  std::vector<double> tops;
  tops.reserve(edges.size() + 1);
  for (const double edge : edges) tops.push_back(edge == edges.back() ? edge : std::nextafter(edge, -rng::infinity()));
  tops.push_back(rng::infinity());
  return tops;
}

std::vector<GroupedEstimate> grouped_histogram(const RunPlan& plan, const RunTotals& totals, const OutputLayout& output,
                                               int column, const std::vector<double>& edges) {
  const std::vector<double> tops = tops_of_histogram(edges);
  return with_tails(plan, totals, output.first_column + column, [&](const auto& tails) {
    std::vector<GroupedEstimate> all;
    all.reserve(tops.size());
    for (std::size_t i = 0; i < tops.size(); ++i)
      all.push_back(tails.grouped_share(i == 0 ? -rng::infinity() : tops[i - 1], tops[i]));
    return all;
  });
}

}  // namespace mcsim
