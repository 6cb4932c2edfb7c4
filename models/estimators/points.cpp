#include "models/estimators/points.hpp"

#include <bit>
#include <utility>

#include "models/estimators/experiment.hpp"
#include "models/estimators/sobol_directions.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

constexpr int kIndexBytes = 5;
constexpr int kRowsPerDimension = 256 * (kIndexBytes - 1) + static_cast<int>(kReplicateStride >> 8 * (kIndexBytes - 1));

/// For each dimension, each byte of the index and each value of that byte: the exclusive or of its direction numbers.
std::shared_ptr<const std::vector<double>> sobol_table(int dimensions) {
  std::vector<double> table;
  table.reserve(static_cast<std::size_t>(dimensions) * kRowsPerDimension);
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    const std::vector<std::uint64_t> directions = sobol_directions(dimension);
    for (unsigned row = 0; row < kRowsPerDimension; ++row) {
      std::uint64_t digits = 0;
      for (unsigned rest = row % 256; rest != 0; rest &= rest - 1) {
        digits ^= directions[row / 256 * 8 + std::countr_zero(rest)];
      }
      table.push_back(static_cast<double>(digits));
    }
  }
  return std::make_shared<const std::vector<double>>(std::move(table));
}

}  // namespace

Point::Point(ir::Builder& out, const PointSet& set, int dimensions)
    : out_(out),
      kind_(set.kind),
      key_(out.parameter(static_cast<double>(ir::site_key(set.seed, "points") >> 12))),
      replicate_(out.variable()),
      index_(out.variable()) {
  constexpr auto kStride = static_cast<double>(kReplicateStride);
  const Value path = out.path_index();
  const Value replicate = floor(path / kStride);
  Value index = path - replicate * kStride;
  out.set(replicate_, replicate);
  out.set(index_, index);
  if (kind_ == Sampling::LatinHypercube) {
    size_ = out.parameter(static_cast<double>(set.size));
    jitter_site_ = out.site({"points", ir::Site::Pairing::Visit});
    return;
  }
  table_ = out.data(sobol_table(dimensions));
  for (int byte = 0; byte < kIndexBytes; ++byte) {
    const Value rest = floor(index / 256);
    rows_.push_back(out.variable(ir::Type::Whole));
    out.set(rows_.back(), safe_index(index - 256 * rest + 256 * byte, kRowsPerDimension));
    index = rest;
  }
}

Value Point::coordinate(Value dimension) const {
  const Value replicate = out_.get(replicate_);
  if (kind_ == Sampling::LatinHypercube) {
    const Value stratum = compute(ir::Op::PermutedIndex, {out_.get(index_), size_, key_, replicate, dimension});
    const Value jitter = out_.draw(ir::Law::Uniform, jitter_site_, 0, dimension);
    return min(max((stratum + jitter) / size_, 0x1p-53), 1 - 0x1p-53);
  }
  const Value first_row = whole_multiply(dimension, kRowsPerDimension);
  std::vector<Value> parts;
  parts.reserve(rows_.size());
  for (const ir::Variable row : rows_) parts.push_back(out_.load(table_, whole_add(first_row, out_.get(row))));
  return compute(ir::Op::OwenScramble, {compute(ir::Op::ExclusiveOr, parts), key_, replicate, dimension});
}

}  // namespace mcsim::estimators
