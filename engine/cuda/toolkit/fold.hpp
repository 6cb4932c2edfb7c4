// The reductions that are compiled ahead of time. They only queue work on the stream, unless they return a result.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/cuda/toolkit/runtime.hpp"

namespace mcsim::cuda {

/// CUDA loads a kernel at its first launch, and waits for the card to do so. Behind an endless path that would block
/// the thread that must abort it, so call this before any path runs.
void load_fold(const Stream& stream);

/// Adds records[column][row] to the words of each column, leaving out what is not finite.
void fold_columns(const double* records, u32 rows, ColumnWords* columns, std::size_t count, const Stream& stream);

/// Lends Thrust its temporary storage, and keeps it for the next call. Thrust's own allocator would free it each time,
/// and freeing device memory waits for every stream of the card.
class Workspace {
 public:
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) {
    if (lent_ == blocks_.size()) blocks_.emplace_back();
    blocks_[lent_].grow_to(bytes);
    return blocks_[lent_++].data();
  }
  /// Thrust returns its blocks in the reverse of the order in which it took them.
  void deallocate(char* /*block*/, std::size_t /*bytes*/) { --lent_; }

 private:
  std::vector<DeviceArray<char>> blocks_;
  std::size_t lent_ = 0;
};

template <class T>
struct Indexed {
  u64 index;
  T item;
};

/// Compacts a mostly empty array on the device, so that little of it crosses to the host. T is u64 or SketchCell.
template <class T>
class Gatherer {
 public:
  explicit Gatherer(std::size_t capacity = 0) : gathered_(capacity) {}

  std::size_t capacity() const { return gathered_.size(); }
  /// Returns the items that are not empty, in order. `count` is at most the capacity. They last until the next call.
  std::span<const Indexed<T>> gather(const T* items, std::size_t count, const Stream& stream);

 private:
  DeviceArray<Indexed<T>> gathered_;
  std::vector<Indexed<T>> on_host_;  // It is kept, since fresh pages take longer than the copy does.
  Workspace workspace_;
};

/// Adds all the copies of the tallies' cells to the first.
void fold_tally_copies(TallyCell* cells, std::size_t cells_a_copy, u32 copies, const Stream& stream);

}  // namespace mcsim::cuda
