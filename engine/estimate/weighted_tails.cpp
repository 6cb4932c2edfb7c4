#include "engine/estimate/weighted_tails.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "rng/math.hpp"

namespace mcsim {
namespace {

std::vector<std::uint64_t> batch_sizes(const RunPlan& plan, const RunTotals& totals) {
  if (plan.numbering.replicates == 0) return tally_batch_sizes(totals.counts().paths);
  std::vector<std::uint64_t> sizes;
  sizes.reserve(totals.groups.size());
  for (const Totals& replicate : totals.groups) sizes.push_back(replicate.paths);
  return sizes;
}

std::vector<std::vector<double>> read_tally(const RunPlan& plan, const RunTotals& totals, int tally, int change) {
  const TallySums no_weights;
  std::vector<const TallySums*> parts;
  for (const Totals& group : std::span(totals.groups).first(plan.numbering.replicates > 0 ? totals.groups.size() : 1))
    parts.push_back(group.tallies.empty() ? &no_weights : &group.tallies[tally + change]);
  std::vector<std::vector<double>> sums =
      sums_by_batch(parts, plan.experiment.model.program.tally_sizes[tally], totals.tally_scales[tally + change],
                    batch_sizes(plan, totals).size());
  if (change == 0) return sums;
  const std::vector<std::vector<double>> coarse = read_tally(plan, totals, tally, 0);
  for (std::size_t batch = 0; batch < sums.size(); ++batch)
    std::ranges::transform(sums[batch], coarse[batch], sums[batch].begin(), std::plus());
  return sums;
}

double weight_between(const std::vector<double>& sums, std::size_t first_bin, std::size_t end_bin) {
  double weight = 0;
  for (std::size_t bin = first_bin; bin < end_bin; ++bin) weight += sums[2 * bin];
  return weight;
}

/// Counts the edges that are at most x, which numbers the bin of x.
std::size_t bin_of(const std::vector<double>& edges, double x) {
  return std::ranges::upper_bound(edges, x) - edges.begin();
}

}  // namespace

WeightedTails::WeightedTails(const RunPlan& plan, const RunTotals& totals, int column)
    : plan_(*plan.experiment.columns[column].bins->plan),
      parts_(plan.experiment.columns[column].bins->parts),
      is_weighted_(plan.experiment.columns[column].weighted.has_value()),
      estimator_(plan.experiment.model.run.confidence),
      all_(2 * (plan_.edges.size() + 1)) {
  const ColumnPlan& own = plan.experiment.columns[column];
  batches_ = read_tally(plan, totals, own.bins->tally, own.bins->change);
  if (parts_ > 0 && !plan.experiment.is_pair) parts_by_batch_ = read_tally(plan, totals, own.bins->tally + 1, 0);
  count_ = static_cast<double>(Means(plan, totals).pooled(own.value).count);
  const std::vector<std::uint64_t> units = batch_sizes(plan, totals);
  const auto all_units = static_cast<double>(totals.counts().paths);
  for (const Sums& sums : batches_) {
    std::ranges::transform(all_, sums, all_.begin(), std::plus());
    size_ += sizes_.emplace_back(is_weighted_ && !own.weighted->is_conditional
                                     ? count_ * static_cast<double>(units[sizes_.size()]) / all_units
                                     : weight_between(sums, 0, sums.size() / 2));
  }
}

/// An outer bin reaches twice as far as its mean.
std::array<double, 2> WeightedTails::ends_of(std::size_t bin) const {
  const std::vector<double>& edges = plan_.edges;
  const double reach = all_[2 * bin] > 0 ? 2 * all_[2 * bin + 1] / all_[2 * bin] : 0;
  if (bin == 0) return {edges[0] + reach, edges[0]};
  return {edges[bin - 1], bin == edges.size() || reach == 0 ? edges[bin - 1] + reach : edges[bin]};
}

/// If the density in a bin goes as 1 + b (x - 1/2) for x from 0 to 1, its mean is 1/2 + b/12. This gives that b.
double WeightedTails::tilt_of(std::size_t bin) const {
  const auto [low, high] = ends_of(bin);
  if (plan_.is_whole || bin == 0 || !(high > low) || !(all_[2 * bin] > 0)) return 0;
  return std::clamp(12 * (all_[2 * bin + 1] / all_[2 * bin] / (high - low) - 0.5), -2.0, 2.0);
}

/// A place in a bin is in doubt by half of the most that the tilt can move it.
double WeightedTails::doubt_in(std::size_t bin) const {
  return rng::abs(tilt_of(bin)) * (ends_of(bin)[1] - ends_of(bin)[0]) / 16;
}

WeightedTails::Cut WeightedTails::cut_at(double chance, bool upper) const {
  const std::size_t bins = all_.size() / 2;
  double wanted = chance * size_;
  for (std::size_t i = 0; i < bins && wanted > 0; ++i) {
    const std::size_t bin = upper ? bins - 1 - i : i;
    const double weight = all_[2 * bin];
    // A quantile is the least value with the chance p at or below it, so the two directions differ at a tie.
    if (upper ? weight <= wanted : weight < wanted) {
      wanted = std::max(wanted - weight, 0x1p-1000);
      continue;
    }
    const double share = upper ? 1 - wanted / weight : wanted / weight;
    const auto [low, high] = ends_of(bin);
    const double value = low + (share + tilt_of(bin) * share * (1 - share) / 2) * (high - low);
    return {bin, share, plan_.is_whole && high - low >= 1 ? std::min(rng::floor(value), rng::ceil(high) - 1) : value};
  }
  return {0, 0, kMissing};
}

double WeightedTails::weight_beyond(const Sums& sums, const Cut& cut, bool upper) const {
  const double own = sums[2 * cut.bin];
  return upper ? (1 - cut.share) * own + weight_between(sums, cut.bin + 1, all_.size() / 2)
               : cut.share * own + weight_between(sums, 0, cut.bin);
}

/// Adds up the weights times the distances from the cut, which are below 0 in a lower tail.
double WeightedTails::excess_beyond(const Sums& sums, const Cut& cut, bool upper) const {
  const double end = ends_of(cut.bin)[upper ? 1 : 0];
  double excess = sums[2 * cut.bin] * (upper ? 1 - cut.share : cut.share) * (end - cut.value) / 2;
  for (std::size_t bin = upper ? cut.bin + 1 : 0; bin < (upper ? all_.size() / 2 : cut.bin); ++bin)
    excess += sums[2 * bin + 1] + sums[2 * bin] * (plan_.edges[std::max<std::size_t>(bin, 1) - 1] - cut.value);
  return excess;
}

GroupedEstimate WeightedTails::mean_of(const std::function<double(std::size_t)>& sum_in) const {
  GroupedEstimate x;
  for (std::size_t batch = 0; batch < batches_.size(); ++batch) x.value += x.shares.emplace_back(sum_in(batch) / size_);
  for (std::size_t batch = 0; batch < batches_.size(); ++batch) x.shares[batch] -= x.value * (sizes_[batch] / size_);
  if (x.shares.size() < 2 || rng::is_nan(x.value)) x.shares.clear();
  return x;
}

GroupedEstimate WeightedTails::chance_beyond(const Cut& cut, bool upper) const {
  return mean_of([&](std::size_t batch) { return weight_beyond(batches_[batch], cut, upper); });
}

double WeightedTails::error_of(const GroupedEstimate& x) const {
  const auto batches = static_cast<double>(batches_.size());
  return x.shares.empty() ? kMissing : length_of(x.shares) * rng::sqrt(batches / (batches - 1));
}

double WeightedTails::half_width(const GroupedEstimate& x) const {
  return x.shares.empty() ? kMissing : estimator_.student_interval(0, error_of(x), batches_.size() - 1)[1];
}

// Woodruff's interval (1952). In a bin of ties the chances on both sides of it count.
LevelEstimate WeightedTails::quantile(double p, double failed) const {
  const bool upper = p > 0.5;
  const double chance = upper ? 1 - p : p;
  const Cut cut = cut_at(chance, upper);
  LevelEstimate estimate{p, cut.value, {kMissing, kMissing}};
  if (rng::is_nan(cut.value)) return estimate;
  const GroupedEstimate beyond = chance_beyond(cut, upper);
  const double relative = error_of(beyond) / chance;
  estimate.beyond = static_cast<std::uint64_t>(relative > 0 ? std::min(1 / (relative * relative), count_) : count_);
  for (const int end : {0, 1}) {
    const bool is_outer = upper == (end == 1);
    const double side = half_width(chance_beyond({cut.bin, static_cast<double>(end)}, upper));
    const double half = (ends_of(cut.bin)[0] == ends_of(cut.bin)[1] ? side : half_width(beyond)) + failed / size_;
    const Cut moved = cut_at(is_outer ? chance - half : chance + half, upper);
    const bool is_open = moved.bin == (end == 0 ? 0 : plan_.edges.size()) && all_[2 * moved.bin + 1] != 0;
    if (!is_open) estimate.ci[end] = moved.value + (end == 0 ? -doubt_in(cut.bin) : doubt_in(cut.bin));
  }
  return estimate;
}

GroupedEstimate WeightedTails::grouped_quantile(double p) const {
  const LevelEstimate estimate = quantile(p, 0);
  GroupedEstimate x = chance_beyond(cut_at(std::min(p, 1 - p), p > 0.5), p > 0.5);
  const double slope = half_width(x) > 0 ? (estimate.ci[1] - estimate.ci[0]) / (2 * half_width(x)) : 0;
  if (rng::is_nan(slope + estimate.value)) return {estimate.value};
  for (double& share : x.shares) share *= p > 0.5 ? slope : -slope;
  return {estimate.value, x.shares, slope * std::min(p, 1 - p) / static_cast<double>(estimate.beyond + 1)};
}

// The tail mean is q + E[(x - q)+] / chance, in which an error of the quantile q counts only by its square.
GroupedEstimate WeightedTails::grouped_tail_mean(double p, bool upper) const {
  const double chance = upper ? 1 - p : p;
  const Cut cut = cut_at(std::min(p, 1 - p), p > 0.5);
  GroupedEstimate x = mean_of([&](std::size_t batch) { return excess_beyond(batches_[batch], cut, upper) / chance; });
  x.value += cut.value;
  return x;
}

LevelEstimate WeightedTails::tail_mean(double p, bool upper) const {
  const GroupedEstimate x = grouped_tail_mean(p, upper);
  const std::size_t bin = cut_at(std::min(p, 1 - p), p > 0.5).bin;
  const double half = half_width(x) + 2 * doubt_in(bin) * all_[2 * bin] / (size_ * (upper ? 1 - p : p));
  LevelEstimate estimate{p, x.value, {x.value - half, x.value + half}, quantile(p, 0).beyond};
  if (upper && !parts_by_batch_.empty() && !rng::is_nan(x.value)) estimate.contributions = contributions(p, x.value);
  return estimate;
}

// The wide bin that holds the quantile counts by the share of its weight that is in the tail, which shares out ties.
// More weight in the tail takes the place of weight at the quantile, so each path counts by how it differs from those.
std::vector<Contribution> WeightedTails::contributions(double p, double tail_mean) const {
  const std::vector<double>& wide_edges = plan_.contribution_edges;
  const Cut cut = cut_at(std::min(p, 1 - p), p > 0.5);
  const std::size_t passed = cut.bin == 0 ? 0 : bin_of(wide_edges, plan_.edges[cut.bin - 1]), bins = all_.size() / 2;
  if (passed == 0) return std::vector<Contribution>(parts_, {kMissing, {kMissing, kMissing}});
  const std::size_t row = passed - 1, first = bin_of(plan_.edges, wide_edges[row]);
  const std::size_t end = passed < wide_edges.size() ? bin_of(plan_.edges, wide_edges[passed]) : bins;
  const double border = weight_between(all_, first, end), chance = 1 - p;
  const double share = (chance * size_ - weight_between(all_, end, bins)) / border;
  std::vector<double> in_tail;
  in_tail.reserve(batches_.size());
  for (const Sums& sums : batches_)
    in_tail.push_back(weight_between(sums, end, bins) + share * weight_between(sums, first, end));

  std::vector<Contribution> all;
  std::vector<double> at_quantile(parts_);
  double missing = tail_mean, size = 0;
  for (std::size_t part = 0; part < parts_; ++part) {
    for (const Sums& sums : parts_by_batch_) at_quantile[part] += sums[row * parts_ + part] / border;
    const GroupedEstimate x = mean_of([&](std::size_t batch) {
      double sum = share * parts_by_batch_[batch][row * parts_ + part];
      for (std::size_t i = passed; i < wide_edges.size(); ++i) sum += parts_by_batch_[batch][i * parts_ + part];
      return (sum - at_quantile[part] * in_tail[batch]) / chance;
    });
    const double value = at_quantile[part] + x.value;
    all.push_back({value, {value - half_width(x), value + half_width(x)}});
    missing -= value;
    size += rng::abs(at_quantile[part]);
  }
  // The tail has the upper values of that bin, and so a little more than its share.
  for (std::size_t part = 0; part < parts_ && size > 0; ++part) {
    for (double* x : {&all[part].value, all[part].ci.data(), &all[part].ci[1]})
      *x += missing * rng::abs(at_quantile[part]) / size;
  }
  return all;
}

GroupedEstimate WeightedTails::grouped_share(double low, double high) const {
  const auto bin_above = [&](double x) {
    return rng::abs(x) == rng::infinity() ? x < 0 ? 0 : all_.size() / 2
                                          : bin_of(plan_.edges, std::nextafter(x, rng::infinity()));
  };
  return mean_of([&, first = bin_above(low), end = bin_above(high)](std::size_t batch) {
    return weight_between(batches_[batch], first, end);
  });
}

HistogramResult WeightedTails::histogram() const {
  HistogramResult result{.edges = plan_.histogram_edges, .is_weighted = is_weighted_};
  const std::vector<double> tops = tops_of_histogram(result.edges);
  for (std::size_t i = 0; i < tops.size() && !result.edges.empty() && size_ > 0; ++i) {
    const GroupedEstimate share = grouped_share(i == 0 ? -rng::infinity() : tops[i - 1], tops[i]);
    const double count = is_weighted_ ? count_ * share.value : rng::round(count_ * share.value);
    if (i == 0 || i + 1 == tops.size()) {
      (i == 0 ? result.below : result.above) = count;
    } else {
      result.counts.push_back(count);
      result.standard_errors.push_back(count_ * error_of(share));
    }
  }
  return result;
}

}  // namespace mcsim
