// The reductions that are compiled ahead of time. They only queue work on the stream, unless they return a result.
#pragma once

#include <cstddef>

#include "engine/cuda/toolkit/runtime.hpp"

namespace mcsim::cuda {

/// CUDA loads a kernel at its first launch, and waits for the card to do so. Behind an endless path that would block
/// the thread that must abort it, so call this before any path runs.
void load_fold(const Stream& stream);

/// Adds records[column][row] to the words of each column, leaving out what is not finite.
void fold_columns(const double* records, u32 rows, ColumnWords* columns, std::size_t count, const Stream& stream);

struct IndexedWord {
  u64 index, word;
};

/// The bytes of workspace that gather_nonzero() needs for this many words.
std::size_t gather_workspace(std::size_t words);

/// Copies the words that are not zero to `gathered`, which has room for all, and returns their number.
std::size_t gather_nonzero(const u64* words, std::size_t count, IndexedWord* gathered,
                           const DeviceArray<std::byte>& workspace, const Stream& stream);

/// Adds all the copies of the tallies' cells to the first.
void fold_tally_copies(TallyCell* cells, std::size_t cells_a_copy, u32 copies, const Stream& stream);

}  // namespace mcsim::cuda
