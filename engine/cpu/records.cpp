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

Records::Records(const Kernels& kernels, int columns, int lanes)
    : kernels_(kernels),
      columns_(columns),
      lanes_(lanes),
      capacity_(capacity_for(columns, lanes)),
      values_(columns_ * capacity_) {}

void Records::add(const double* rows, Mask lanes) {
  const int count = count_lanes(lanes);
  if (size_ + count > capacity_) fold();
  for (std::size_t column = 0; column < columns_; ++column, rows += lanes_) {
    double* to = values_.data() + column * capacity_ + size_;
    if (count == lanes_) {
      std::copy_n(rows, count, to);
    } else {
      for_each_lane(lanes, [&](int lane) { *to++ = rows[lane]; });
    }
  }
  size_ += count;
}

void Records::fold() {
  moments_.resize(columns_);
  const int padded = (size_ + kFoldedMultiple - 1) / kFoldedMultiple * kFoldedMultiple;
  for (std::size_t column = 0; column < columns_; ++column) {
    double* const values = &values_[column * capacity_];
    std::fill(values + size_, values + padded, std::numeric_limits<double>::quiet_NaN());
    const Folded folded = kernels_.fold(values, padded);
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
  size_ = 0;
}

std::vector<Moments> Records::take() {
  fold();
  return std::exchange(moments_, {});
}

}  // namespace mcsim::cpu
