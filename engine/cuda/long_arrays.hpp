// Where a path's long arrays go. The near ones are in the multiprocessor's shared memory, which answers fast at any
// index, but leaves room for fewer paths at once. The far ones are in global memory.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "engine/cuda/device/launch.hpp"
#include "models/ir/program.hpp"

namespace mcsim::cuda {

/// Some arrays of one path, end to end.
struct ArrayPool {
  std::unordered_map<int, std::int64_t> offsets;
  std::int64_t elements = 0;

  bool has(int array) const { return offsets.contains(array); }
};

struct LongArrays {
  ArrayPool near, far;
  int team = 1;  ///< This many lanes run each path.
  /// With near arrays a multiprocessor has one block, so that its paths share the tables there.
  int block_threads = kBlockThreads;

  int block_paths() const { return block_threads / team; }
  int near_bytes() const { return static_cast<int>(near.elements * block_paths() * sizeof(double)); }
};

struct ArrayRoom {
  int bytes = 0;       ///< This much of a multiprocessor's shared memory is free.
  int most_warps = 0;  ///< Its registers suffice for this many.
};

LongArrays place_long_arrays(const ir::Program& program, std::vector<int> arrays, bool has_teams, ArrayRoom room);

/// A block may load more elements than the registers hold, and the compiler would then spill them to global memory.
/// These loads are repeated at each use instead. The map takes a load's temporary to its place in `near`.
std::map<int, std::int64_t> find_reread_loads(const ir::Block& block, const ArrayPool& near);

}  // namespace mcsim::cuda
