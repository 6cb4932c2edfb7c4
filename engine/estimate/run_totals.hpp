// All that a run has found, as exact totals. Nothing here is rounded, so parts of a run merge in any order.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/stats/totals.hpp"

namespace mcsim {

struct RunTotals {
  /// Independent groups of units: one, or the replicates, or the slices of RunPlan::group_at(). Each counts the paths
  /// of the program. A replicate's tallies have one batch; with slices, the first group has the tallies of all.
  std::vector<Totals> groups;
  std::vector<double> tally_scales;

  /// The counts over all groups, and nothing else.
  Totals counts() const {
    Totals all;
    for (const Totals& group : groups) all.merge({group.paths, group.steps, group.failed_paths});
    return all;
  }
};

}  // namespace mcsim
