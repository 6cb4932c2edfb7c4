#include "engine/cpu/sketch_table.hpp"

#include <algorithm>
#include <bit>

namespace mcsim::cpu {

SketchTable::SketchTable(const Folds::Sketched& fold)
    : pieces_(fold.plan.pieces),
      cells_(std::make_unique_for_overwrite<Cell[]>(fold.cells())),
      used_(fold.cells() / 64 + 1) {}

void SketchTable::add(std::span<const double> all_values, const double* batches) {
  // The searches of a group go step by step together, so that none waits for its own last comparison.
  constexpr std::size_t kGroup = 64;
  for (std::size_t first = 0; first < all_values.size(); first += kGroup) {
    const double* const values = all_values.data() + first;
    const std::size_t size = std::min(kGroup, all_values.size() - first);
    std::size_t found[kGroup] = {};
    for (std::size_t count = pieces_.size(); count > 1; count -= count / 2) {
      const SketchPiece* const middle = pieces_.data() + count / 2;
      for (std::size_t i = 0; i < size; ++i) found[i] += count / 2 * (middle[found[i]].from <= values[i] ? 1 : 0);
    }
    // Many sketches outgrow the cache, so the group's cells are all asked for before the first is changed.
    SketchPlace places[kGroup];
    for (std::size_t i = 0; i < size; ++i) {
      if (values[i] != values[i]) continue;
      places[i] = place_in(pieces_[found[i]], values[i] + 0.0);
      if (batches != nullptr) places[i].bin = cell_of(places[i].bin, batches[first + i]);
      __builtin_prefetch(&cells_[places[i].bin], 1);
    }
    for (std::size_t i = 0; i < size; ++i) {
      const double x = values[i] + 0.0;  // turns -0 into +0
      if (x != x) continue;
      const SketchPlace place = places[i];
      const auto bin = static_cast<std::size_t>(place.bin);
      Cell& cell = cells_[bin];
      if ((used_[bin / 64] >> bin % 64 & 1) == 0) {
        used_[bin / 64] |= std::uint64_t{1} << bin % 64;
        cell = {0, 0, x, x};
      }
      cell = {cell.count + 1, cell.offsets + place.offset, cell.min < x ? cell.min : x, cell.max > x ? cell.max : x};
    }
  }
}

Sketch SketchTable::take() {
  std::size_t size = 0;
  for (const std::uint64_t word : used_) size += word != 0 ? std::popcount(word) : 0;
  Sketch sketch;
  sketch.bins.reserve(size);
  for (std::size_t i = 0; i < used_.size(); ++i) {
    for (std::uint64_t& word = used_[i]; word != 0; word &= word - 1) {
      const int bin = static_cast<int>(64 * i) + std::countr_zero(word);
      const Cell& cell = cells_[bin];
      sketch.bins.push_back({bin, cell.count, cell.offsets, cell.min, cell.max});
    }
  }
  return sketch;
}

}  // namespace mcsim::cpu
