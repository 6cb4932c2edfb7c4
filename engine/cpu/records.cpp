#include "engine/cpu/records.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/cpu/masks.hpp"

namespace mcsim::cpu {
namespace {

/// The buffer is as long as the fold allows, unless that would take more doubles than this.
constexpr int kBufferDoubles = 1 << 18;

int capacity_for(int columns, int lanes) {
  const int least = std::max(lanes, kFoldedMultiple);
  return std::clamp(kBufferDoubles / std::max(columns, 1) / least * least, least, kMaxFolded);
}

void add_folded(ExactSum& to, const Folded::Sum& sum) {
  const Int128 mantissa = sum.high * (Int128{1} << 51) + sum.low;
  if (mantissa != 0) to.add_scaled(mantissa, sum.exponent);
}

}  // namespace

Records::Records(const Kernels& kernels, int columns, int lanes, const Folds& folds)
    : kernels_(kernels),
      folds_(folds),
      columns_(columns),
      lanes_(lanes),
      capacity_(capacity_for(columns, lanes)),
      values_(columns_ * (capacity_ + kWidestPack)) {
  for (const Folds::Sketched& sketched : folds.sketches) sketches_.emplace_back(sketched);
}

void Records::begin(PathRange range) {
  first_path_ = range.first;
  samples_.resize(folds_.sampled.size());
  for (std::vector<double>& column : samples_) column.assign(range.count, std::numeric_limits<double>::quiet_NaN());
}

void Records::add(const double* rows, Mask lanes) {
  const int count = count_lanes(lanes);
  if (size_ + count > capacity_) fold();
  for (std::size_t column = 0; column < columns_; ++column, rows += lanes_) {
    kernels_.compress(rows, lanes, values_of(column) + size_);
  }
  size_ += count;
}

void Records::sample(const double* rows, Mask lanes, const std::uint64_t* paths) {
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const double* const row = rows + std::ptrdiff_t{folds_.sampled[i]} * lanes_;
    for_each_lane(lanes, [&](int lane) { samples_[i][paths[lane] - first_path_] = row[lane]; });
  }
}

void Records::fold() {
  moments_.resize(columns_);
  pairs_.resize(folds_.pairs.size());
  const int padded = (size_ + kFoldedMultiple - 1) / kFoldedMultiple * kFoldedMultiple;
  for (std::size_t column = 0; column < columns_; ++column) {
    std::fill(values_of(column) + size_, values_of(column) + padded, std::numeric_limits<double>::quiet_NaN());
  }
  for (std::size_t i = 0; i < pairs_.size(); ++i) fold_pair(folds_.pairs[i], padded, pairs_[i]);
  for (std::size_t i = 0; i < sketches_.size(); ++i) {
    const Folds::Sketched& fold = folds_.sketches[i];
    sketches_[i].add({values_of(fold.column), static_cast<std::size_t>(size_)},
                     fold.batch_column < 0 ? nullptr : values_of(fold.batch_column));
  }
  for (std::size_t column = 0; column < columns_; ++column) fold_moments(column, padded);
  size_ = 0;
}

void Records::fold_pair(Folds::Pair pair, int size, PairSums& sums) {
  const double* const first = values_of(pair.first);
  const double* const second = values_of(pair.second);
  int left[kMaxFolded];
  const FoldedPairs folded = kernels_.fold_pairs(first, second, size, left);
  sums.count += folded.count;
  add_folded(sums.first, folded.first);
  add_folded(sums.second, folded.second);
  add_folded(sums.products, folded.products);
  add_folded(sums.products, folded.product_errors);
  for (int k = 0; k < folded.left; ++k) sums.add(first[left[k]], second[left[k]]);
}

/// Overwrites the values, so it comes last.
void Records::fold_moments(std::size_t column, int size) {
  double* const values = values_of(column);
  const Folded folded = kernels_.fold(values, size);
  Moments& moments = moments_[column];
  moments.count += folded.count;
  moments.min = std::min(moments.min, folded.min + 0.0);  // turns -0 into +0
  moments.max = std::max(moments.max, folded.max + 0.0);
  add_folded(moments.sum, folded.sum);
  add_folded(moments.squares, folded.squares);
  add_folded(moments.squares, folded.square_errors);
  for (int k = 0; k < folded.left; ++k) {
    moments.sum.add(values[k]);
    moments.squares.add_product(values[k], values[k]);
  }
}

void Records::take(Totals& totals) {
  fold();
  totals.columns = std::exchange(moments_, {});
  totals.pairs = std::exchange(pairs_, {});
  totals.sketches.clear();
  for (SketchTable& table : sketches_) totals.sketches.push_back(table.take());
  totals.samples.columns = std::exchange(samples_, {});
}

}  // namespace mcsim::cpu
