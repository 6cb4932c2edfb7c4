#include "engine/stats/sketch_estimate.hpp"

#include <algorithm>
#include <numeric>

#include "engine/stats/estimate.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// The least whole number that is p * count or more, where a product that is whole but for rounding counts as whole.
std::uint64_t rank_at(double p, std::uint64_t count) {
  const double product = p * static_cast<double>(count);
  const double nearest = rng::round(product);
  const double rank = rng::abs(product - nearest) <= 0x1p-51 * product ? nearest : rng::ceil(product);
  return std::clamp<std::uint64_t>(static_cast<std::uint64_t>(rank), 1, count);
}

/// The ranks l and u of the order statistics that enclose the quantile: for B ~ binomial(count, p), the closest with
/// P(B < l) <= tail and P(B >= u) <= tail. They are 0 and count + 1 where no sample will do.
std::array<std::uint64_t, 2> enclosing_ranks(double p, std::uint64_t count, double tail, double z) {
  const auto n = static_cast<double>(count);
  const double mean = n * p;
  const double sd = rng::sqrt(mean * (1 - p));
  if (sd > 30) {  // Cornish and Fisher's expansion, to the skewness
    const double middle = mean + (z * z - 1) * (1 - 2 * p) / 6 + 0.5;
    return {static_cast<std::uint64_t>(middle - z * sd), static_cast<std::uint64_t>(rng::ceil(middle + z * sd))};
  }
  // The probabilities, over the mode's, by their ratios.
  const double mode = std::min(rng::floor(mean + p), n);
  const double first = std::max(0.0, rng::floor(mode - 10 * sd - 30));
  const double last = std::min(n, rng::ceil(mode + 10 * sd + 30));
  std::vector<double> weights(static_cast<std::size_t>(last - first) + 1, 1.0);
  const auto at_mode = static_cast<std::size_t>(mode - first);
  for (std::size_t i = at_mode; i > 0; --i) {
    const double k = first + static_cast<double>(i);
    weights[i - 1] = weights[i] * k * (1 - p) / ((n - k + 1) * p);
  }
  for (std::size_t i = at_mode + 1; i < weights.size(); ++i) {
    const double k = first + static_cast<double>(i);
    weights[i] = weights[i - 1] * (n - k + 1) * p / (k * (1 - p));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::size_t low = 0;
  for (double left = tail * total; weights[low] <= left; ++low) left -= weights[low];
  std::size_t high = weights.size();
  for (double left = tail * total; weights[high - 1] <= left; --high) left -= weights[high - 1];
  return {static_cast<std::uint64_t>(first) + low, static_cast<std::uint64_t>(first) + high};
}

/// The quantile at t of a law on [0, 1] with this mean. Its density is linear if that can give the mean, and otherwise
/// flat, with an atom at one end.
double unit_quantile(double t, double mean) {
  if (mean > 2.0 / 3) return t >= 2 - 2 * mean ? 1 : t / (2 - 2 * mean);
  if (mean < 1.0 / 3) return 1 - unit_quantile(1 - t, 1 - mean);
  const double slope = 6 * mean - 3;
  return 2 * t / (1 - slope + rng::sqrt(std::max((1 - slope) * (1 - slope) + 4 * slope * t, 0.0)));
}

/// The mean of a bin's values, less the least. A NaN in the last run of a piece, which keeps no offsets.
double mean_excess(const SketchPlan& plan, const SketchBin& bin) {
  if (bin.min == bin.max) return 0;
  if (bin.count == 2) return (bin.max - bin.min) / 2;
  const SketchPiece& piece = piece_of(plan.pieces.data(), static_cast<int>(plan.pieces.size()), bin.min);
  const int run = (bin.index - piece.origin) * piece.direction;
  if (run >= piece.last_run) return rng::not_a_number();
  const rng::u64 start = rng::bits(piece.floor) + (static_cast<rng::u64>(run) << piece.shift);
  const double unit = rng::real(start + (1ULL << (piece.shift - kOffsetBits))) - rng::real(start);
  const double offset = static_cast<double>(bin.offsets) / static_cast<double>(bin.count) * unit;
  const double inner_end = (piece.centre - bin.min) + piece.direction * (rng::real(start) - piece.floor);
  return std::clamp(inner_end + piece.direction * offset, 0.0, bin.max - bin.min);
}

constexpr SketchEstimate kNoEstimate = {kMissing, kMissing, {kMissing, kMissing}};

}  // namespace

Histogram histogram_of(const SketchPlan& plan, const Sketch& sketch) {
  const std::vector<double>& edges = plan.edges;
  if (edges.empty()) return {};
  Histogram histogram = {edges, std::vector<std::uint64_t>(edges.size() - 1)};
  for (const SketchBin& bin : sketch.bins) {
    if (bin.min < edges.front()) {
      histogram.below += bin.count;
    } else if (bin.min > edges.back()) {
      histogram.above += bin.count;
    } else {
      histogram.counts[std::upper_bound(edges.begin(), edges.end() - 1, bin.min) - edges.begin() - 1] += bin.count;
    }
  }
  return histogram;
}

SketchReader::SketchReader(const SketchPlan& plan, const Sketch& sketch, const Moments& moments, double confidence)
    : whole_(plan.whole), tail_((1 - confidence) / 2), z_(-rng::norm_ppf(tail_)) {
  Cell* widest_open = nullptr;
  cells_.reserve(sketch.bins.size());
  for (const SketchBin& bin : sketch.bins) {
    Cell& cell = cells_.emplace_back(Cell{count_, bin.count, bin.min, bin.max, mean_excess(plan, bin)});
    count_ += bin.count;
    if (!rng::is_nan(cell.excess)) continue;
    cell.excess = (cell.max - cell.min) / 2;
    if (widest_open == nullptr || cell.excess > widest_open->excess) widest_open = &cell;
  }
  if (widest_open != nullptr && moments.count == count_) settle_open_end(*widest_open, moments);
}

/// Its mean is what makes the total come out.
void SketchReader::settle_open_end(Cell& cell, const Moments& moments) {
  ExactSum rest = moments.sum;
  for (const Cell& other : cells_) {
    if (other.excess == rng::infinity()) return;
    rest.add_product(-static_cast<double>(other.count), other.min);
    rest.add_product(-static_cast<double>(other.count), other.excess);
  }
  cell.excess = std::clamp(cell.excess + rest.value() / static_cast<double>(cell.count), 0.0, cell.max - cell.min);
}

std::size_t SketchReader::cell_of(std::uint64_t rank) const {
  const auto is_before = [rank](const Cell& cell) { return cell.before + cell.count < rank; };
  return std::partition_point(cells_.begin(), cells_.end(), is_before) - cells_.begin();
}

/// The value of this rank among all the samples, counted from 1.
double SketchReader::ranked(const Cell& cell, double rank) const {
  const auto count = static_cast<double>(cell.count);
  const double below = rank - 1 - static_cast<double>(cell.before);
  if (below <= 0 || cell.min == cell.max) return cell.min;
  if (below >= count - 1) return cell.max;
  const double width = cell.max - cell.min;
  const double inner_mean = count > 2 ? std::clamp((cell.excess / width * count - 1) / (count - 2), 0.0, 1.0) : 0.5;
  const double t = below / (count - 1);
  if (whole_ && cell.min == rng::floor(cell.min) && cell.max == rng::floor(cell.max)) {
    // Each whole number stands for a stretch of length 1.
    const double part = unit_quantile(t, (inner_mean * width + 0.5) / (width + 1));
    return std::min(cell.min + rng::floor(part * (width + 1)), cell.max);
  }
  const double part = count == 3 ? inner_mean : unit_quantile(t, inner_mean);
  return part >= 1 ? cell.max : std::min(cell.min + part * width, cell.max);
}

double SketchReader::bound(std::uint64_t rank, bool upper) const {
  if (rank < 1 || rank > count_) return rng::not_a_number();
  const std::size_t i = cell_of(rank);
  const Cell& cell = cells_[i];
  // A bin far fuller than its neighbours hides an atom, so all that is sure is that the value lies in it.
  const std::uint64_t beside =
      std::max(i > 0 ? cells_[i - 1].count : 0, i + 1 < cells_.size() ? cells_[i + 1].count : 0);
  if (cell.count > 3 * beside + 30) return upper ? cell.max : cell.min;
  return ranked(cell, static_cast<double>(rank));
}

SketchEstimate SketchReader::quantile(double p) const {
  if (count_ == 0) return kNoEstimate;
  const std::uint64_t rank = rank_at(p, count_);
  const auto [low, high] = enclosing_ranks(p, count_, tail_, z_);
  const std::array<double, 2> ci = {bound(low, false), bound(high, true)};
  return {ranked(cells_[cell_of(rank)], static_cast<double>(rank)), (ci[1] - ci[0]) / (2 * z_), ci,
          std::min(rank - 1, count_ - rank)};
}

SketchEstimate SketchReader::tail_mean(double p) const { return mean_beyond(p, true); }

SketchEstimate SketchReader::lower_tail_mean(double p) const { return mean_beyond(p, false); }

/// To first order the error in q drops out, which leaves that of the mean excess.
SketchEstimate SketchReader::mean_beyond(double p, bool upper) const {
  if (count_ == 0) return kNoEstimate;
  const std::uint64_t rank = rank_at(p, count_);
  const std::size_t home = cell_of(rank);
  const double q = ranked(cells_[home], static_cast<double>(rank));
  const double farthest = upper ? cells_.back().max - q : q - cells_.front().min;
  // Excesses are summed in a unit that keeps their squares in range.
  const double unit = rng::real(rng::bits(std::clamp(farthest, 0x1p-1000, 0x1p1000)) >> 52 << 52);
  ExactSum sum;
  double squares = 0;
  const auto add = [&](double count, double excess, double variance) {
    const double units = std::clamp(excess / unit, -0x1p30, 0x1p30);
    sum.add_product(count, units);
    squares += count * (units * units + variance);
  };

  constexpr int kSlices = 16;
  const Cell& own = cells_[home];
  const double sign = upper ? 1 : -1;
  const auto rest = static_cast<double>(upper ? own.before + own.count - rank : rank - 1 - own.before);
  const int slices = static_cast<int>(std::min<double>(rest, kSlices));
  for (int i = 0; i < slices; ++i) {
    const double middle = static_cast<double>(rank) + sign * (0.5 + (i + 0.5) * rest / slices);
    add(rest / slices, ranked(own, middle) - q, 0);
  }
  for (std::size_t i = upper ? home + 1 : 0; i < (upper ? cells_.size() : home); ++i) {
    const Cell& cell = cells_[i];
    const double variance = cell.excess / unit * ((cell.max - cell.min - cell.excess) / unit) / 3;  // as if flat
    add(static_cast<double>(cell.count), (cell.min - q) + cell.excess, variance);
  }

  const auto n = static_cast<double>(count_);
  // 1 - p is inexact, so a tail that holds a whole number of samples is counted instead.
  const double below =
      rng::abs(p * n - static_cast<double>(rank)) <= 0x1p-51 * p * n ? static_cast<double>(rank) : p * n;
  const double in_tail = upper ? n - below : below;
  const double total = sum.value();
  const double value = total == 0 ? q : q + total / in_tail * unit;
  const double spread = rng::sqrt(std::max(squares - total * total / n, 0.0) * n / (n - 1));
  const double error = spread == 0 ? 0 : spread / in_tail * unit;
  return {value, error, {value - z_ * error, value + z_ * error}, upper ? count_ - rank : rank - 1};
}

}  // namespace mcsim
