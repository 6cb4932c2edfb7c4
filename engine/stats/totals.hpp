// What a set of paths adds up to. Merging is exact, so it does not matter who ran which paths.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "engine/stats/exact_sum.hpp"
#include "engine/stats/sketch.hpp"
#include "engine/stats/tally_sums.hpp"

namespace mcsim {

/// Of the values that one column recorded, leaving out the NaNs.
struct Moments {
  std::uint64_t count = 0;
  double min = std::numeric_limits<double>::infinity();  ///< a zero here is +0
  double max = -std::numeric_limits<double>::infinity();
  ExactSum sum, squares;

  void add(double x);
  void merge(const Moments& other);
  bool operator==(const Moments&) const = default;
};

/// Of two columns, over the paths where both are counted.
struct PairSums {
  std::uint64_t count = 0;
  ExactSum first, second, products;

  void add(double a, double b);
  void merge(const PairSums& other);
  bool operator==(const PairSums&) const = default;
};

/// What each path recorded. Merging appends, so it must go in the order of the paths.
struct Samples {
  std::vector<std::vector<double>> columns;  ///< [sampled column][path]; a NaN where not counted, or failed
  std::vector<std::uint64_t> failed;         ///< the numbers of the failed paths, ascending

  void merge(const Samples& other);
  /// Any NaN equals any other.
  bool operator==(const Samples& other) const;
};

/// Failed paths count in paths, failed_paths, first_failed and samples, and nowhere else.
struct Totals {
  std::uint64_t paths = 0;
  std::uint64_t steps = 0;  ///< 1 for a static path
  std::uint64_t failed_paths = 0;
  std::optional<std::uint64_t> first_failed;
  std::vector<Moments> columns;  ///< empty stands for no values yet
  std::vector<TallySums> tallies;
  // What the job's Folds ask for, in their order. Here too, empty stands for no values yet.
  std::vector<PairSums> pairs;
  std::vector<Sketch> sketches;
  Samples samples;

  void merge(const Totals& other);
  bool operator==(const Totals&) const = default;
};

}  // namespace mcsim
