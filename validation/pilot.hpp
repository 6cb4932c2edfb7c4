// A few paths of the reference, run to learn what a path costs and how much its results owe to rounding.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "validation/reference_totals.hpp"

namespace mcsim::validation {

struct Pilot {
  double paths = 0;
  double work_per_path = 0;
  double leeway = 0;  ///< The engine's solver may err by this share of a value.
  std::string doubt;  ///< If the reference's solver could not follow a path, this says why.
  /// For each column, sorted: how far each path's value moved when last bits were disturbed.
  /// Under the solver, the state is disturbed by the tolerance too, and no shift counts as less than `leeway`.
  std::vector<std::vector<double>> shifts;
  /// For each column, the share of paths that were counted in one run and not in the other.
  std::vector<double> recounted;
  /// By tally and bin: the mean shift.
  std::map<std::pair<int, int>, double> bin_shifts;
};

/// Throws reference::Interrupted if a path takes far more than all the work.
Pilot run_pilot(const Model& model, const LoweredModel& lowered, std::uint64_t seed, double work);

}  // namespace mcsim::validation
