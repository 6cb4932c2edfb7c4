// What the weights of one tally add up to. All sums are integers, so the order of the weights does not matter.
#pragma once

#include <compare>
#include <map>
#include <vector>

#include "engine/stats/exact_sum.hpp"

namespace mcsim {

/// A tally's error bar comes from this many batches. Path p is in batch (p / 2) % kTallyBatches.
inline constexpr int kTallyBatches = 32;
/// A usual weight has at least the first of these in units, and fewer than the second.
inline constexpr double kLeastTallyUnits = 0x1p40, kTallyUnitsLimit = 0x1p63;
/// Window k takes the doubles whose exponent field, divided by this, is k. It counts in 2^(k * this - 1075).
inline constexpr int kTallyWindowBits = 24;
/// A tally with more bins than this is too large for each core to have its own sums.
inline constexpr int kMostBinsForEachCore = 1 << 15;

/// A usual weight w adds round(w * scale) to `sums`, ties to even, where the scale is a power of two. Any other weight
/// goes to `windows`, and is not rounded.
struct TallySums {
  struct Window {
    int bin = 0, number = 0;
    auto operator<=>(const Window&) const = default;  // NOLINT(modernize-use-nullptr): it mistakes the 0 of <=>
  };
  struct Score {
    int batch = 0, bin = 0;
    double weight = 0;
    bool operator==(const Score&) const = default;
  };

  std::vector<Int128> sums;  ///< [batch * size + bin]; empty stands for zeros
  /// Each has a sum for each batch, up to the last that is not zero.
  std::map<Window, std::vector<Int128>> windows;
  /// These weights are still to be added. Only a job that asks for lists has any.
  std::vector<Score> listed;

  /// Adds a finite weight to a tally of `size` bins, whose `sums` must have their full length.
  void add(const Score& score, int size, double scale);
  void add_to_window(Window window, int batch, Int128 amount);
  /// Adds the listed weights, and frees the list.
  void add_listed(int batches, int size, double scale);
  /// Makes one batch of them all.
  void join_batches();
  void merge(const TallySums& other);
  bool operator==(const TallySums&) const = default;
};

}  // namespace mcsim
