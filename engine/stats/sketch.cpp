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

Sketch sketch_of(const SketchPlan& plan, std::span<const double> values) {
  std::vector<double> sorted;
  for (const double x : values) {
    if (x == x) sorted.push_back(x + 0.0);
  }
  std::sort(sorted.begin(), sorted.end());
  Sketch sketch;
  for (const double x : sorted) {
    const SketchPlace place = place_in(piece_of(plan.pieces.data(), static_cast<int>(plan.pieces.size()), x), x);
    append_bin(sketch.bins, {place.bin, 1, place.offset, x, x});
  }
  return sketch;
}

}  // namespace mcsim
