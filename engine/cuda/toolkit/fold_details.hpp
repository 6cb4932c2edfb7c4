// The kernels that fold records[column][row] into pair sums and sketches. They only queue work on the stream.
#pragma once

#include "engine/cuda/toolkit/runtime.hpp"
#include "engine/stats/sketch_piece.hpp"

namespace mcsim::cuda {

/// Loads these kernels ahead of time, for the reason that load_fold() gives.
void load_detail_folds(const Stream& stream);

struct ColumnPair {
  int first, second;
};

/// Each pair has two sets of words. One gains the count, the first sum and, as its squares, the products; the next one
/// gains the second sum.
void fold_pairs(const double* records, u32 rows, const ColumnPair* pairs, std::size_t count, ColumnWords* words,
                const Stream& stream);

/// Where a sketch is among all the pieces and cells.
struct SketchLayout {
  int column, batch_column, piece_count;
  u32 first_piece, first_cell;
};

/// All zeros is an empty bin. The extremes are kept as in ColumnWords.
struct SketchCell {
  u64 count, offsets, highest, minus_lowest;
};

void fold_sketches(const double* records, u32 rows, const DeviceArray<SketchLayout>& sketches,
                   const SketchPiece* pieces, SketchCell* cells, const Stream& stream);

}  // namespace mcsim::cuda
