// The plain data that the host and the kernels exchange.
#pragma once

namespace mcsim::cuda {

// NVRTC has no <cstdint>.
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

inline constexpr int kWarp = 32;
inline constexpr int kBlockThreads = 256;
/// The most values that a thread adds to a window of registers before it must empty them, as a power of two.
inline constexpr int kWindowTermsLog2 = 8;
inline constexpr int kMaxFusedColumns = 4;
inline constexpr int kBatchesOfTally = 32;

/// The exact moments of one column, as 64-bit words that only integer atomics change. All zeros is the empty set.
/// Digit i of a sum counts units of 2^(lowest + 32 i). It has room for 2^31 terms, so nothing carries.
struct ColumnWords {
  static constexpr int kSumLowest = -1074, kSumDigits = 68;
  static constexpr int kSquaresLowest = -2148, kSquaresDigits = 134;

  static constexpr int kSum = 0;
  static constexpr int kSquares = kSum + kSumDigits;
  static constexpr int kCount = kSquares + kSquaresDigits;
  static constexpr int kMisses = kCount + 1;         ///< the values that took the slow way, one by one
  static constexpr int kHighest = kMisses + 1;       ///< the order_key() of the maximum
  static constexpr int kMinusLowest = kHighest + 1;  ///< that of minus the minimum
  static constexpr int kSize = kMinusLowest + 1;

  u64 word[kSize];
};

/// A 128-bit integer in two's complement.
struct TallyCell {
  u64 low, high;
};

/// These are as in engine/stats/tally_sums.hpp.
inline constexpr double kLeastUnits = 0x1p40, kUnitsLimit = 0x1p63;
inline constexpr int kBitsOfWindow = 24;

/// A slot of the hash table for the weights that are not usual. Its key is 0 while it is vacant, and then 8 times the
/// address of a cell plus the number of a window, which is under 128. One more slot follows the table: the low word of
/// its sum counts the slots taken, and the high word the weights that found none.
struct WindowSlot {
  u64 key;
  TallyCell sum;
};

inline constexpr u64 kNoPath = ~0ULL;

/// What the launches of one range share.
struct LaunchStatus {
  u64 wanted_below;  ///< paths from here on may give up: an abort lowers it, and so may a failure
  u64 first_failed;
  u64 failed_paths;
  u64 steps;  ///< counted only where the host cannot know them
  u32 next_row;
  u32 last_look;  ///< when a thread last read Launch::abandoned
};

/// No window reaches above 2^kMaxWindowTop, so that neither a square nor its rounding error leaves the normal numbers.
inline constexpr int kMaxWindowTop = 400;

/// Values that a column has had in this range so far, and that a window can reach. Empty if low > high.
struct Bounds {
  double low, high;
};

/// One launch runs `rows` paths, all with the same high word.
struct Launch {
  u32 path_high, first_path_low, rows;
  u32 chunk;  ///< how many rows a warp takes at a time
  int steps;
  bool skip_failures;
  LaunchStatus* status;
  u64* failed_paths;  ///< null, or room to list all those of the range

  double* records;  ///< [column][row]; null on the fused route
  ColumnWords* columns;
  Bounds bounds[kMaxFusedColumns];

  TallyCell* tallies;  ///< [copy][cell]; the copies spread the atomics
  u32 tally_copy_mask;
  u32 window_mask;  ///< the number of slots, less 1
  WindowSlot* windows;
  double* far_arrays;

  const int* abandoned;  ///< in the host's memory, which can be set without a call that might wait for the card

  const void* ziggurats;
  u32 normal_layers_end, exponential_layers_end;  ///< the least high word of a draw whose slot is no layer
};

/// One launch for the same rows of several jobs. Job blockIdx.y has its own part of the status, the records, the
/// tallies and the far arrays of `common`.
struct SharedLaunch {
  Launch common;
  const void* values;  ///< [job], as the kernel's struct Values
  const int* steps;    ///< [job]
};

}  // namespace mcsim::cuda
