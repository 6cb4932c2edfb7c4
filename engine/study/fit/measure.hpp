// Gathers the readings that estimate the continuous model at one point.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/study/fit/probe.hpp"
#include "engine/study/fit/problem.hpp"

namespace mcsim::fitting {

/// It fixes the paths of an estimate, which makes that a function of the point alone.
struct Sample {
  int base = 0;
  std::uint64_t paths = 0;
  std::vector<std::uint64_t> pairs;  ///< So many pairs of grids run on the base, on the next level, and so on.
};

struct Measured {
  std::vector<Noisy> levels;  ///< The estimate on the base comes first, and then each level's gap.
  Vector steps_per_path;      ///< Each level has one.
  std::string failure;

  /// Adds up the levels, and extrapolates the gaps by the scheme's order.
  Noisy total(double step_order) const;
};
/// Adds factor * x to the sum, which counts as zeros if it is empty.
void add_scaled(Measured& sum, double factor, const Measured& x);

/// Gives nothing while some reading is still wanted. `probe` has the kind, the point and the anchor.
std::optional<Measured> measure(const Problem& problem, Readings& readings, Probe probe, const Sample& sample);

}  // namespace mcsim::fitting
