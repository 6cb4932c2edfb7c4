#include "engine/stats/sketch.hpp"

#include <algorithm>

namespace mcsim {
namespace {

/// The bins come in ascending order.
void append_bin(std::vector<SketchBin>& bins, const SketchBin& bin) {
  if (bins.empty() || bins.back().index != bin.index) return bins.push_back(bin);
  SketchBin& last = bins.back();
  last.count += bin.count;
  last.offsets += bin.offsets;
  last.min = std::min(last.min, bin.min);
  last.max = std::max(last.max, bin.max);
}

}  // namespace

void Sketch::merge(const Sketch& other) {
  if (other.bins.empty()) return;
  std::vector<SketchBin> merged;
  merged.reserve(std::max(bins.size(), other.bins.size()) * 9 / 8);
  auto theirs = other.bins.begin();
  for (const SketchBin& bin : bins) {
    for (; theirs != other.bins.end() && theirs->index <= bin.index; ++theirs) merged.push_back(*theirs);
    append_bin(merged, bin);
  }
  merged.insert(merged.end(), theirs, other.bins.end());
  bins = std::move(merged);
}

Sketch sketch_of(const SketchPlan& plan, std::span<const double> values, std::span<const double> batches) {
  std::vector<SketchBin> each;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double x = values[i] + 0.0;
    if (x != x) continue;
    const SketchPlace place = place_in(piece_of(plan.pieces.data(), static_cast<int>(plan.pieces.size()), x), x);
    each.push_back({batches.empty() ? place.bin : cell_of(place.bin, batches[i]), 1, place.offset, x, x});
  }
  std::ranges::sort(each, {}, &SketchBin::index);
  Sketch sketch;
  for (const SketchBin& bin : each) append_bin(sketch.bins, bin);
  return sketch;
}

std::vector<Sketch> split_by_batch(const Sketch& cells) {
  std::vector<Sketch> batches(kSketchBatches);
  for (const SketchBin& cell : cells.bins) {
    batches[cell.index % kSketchBatches].bins.emplace_back(cell).index /= kSketchBatches;
  }
  return batches;
}

}  // namespace mcsim
