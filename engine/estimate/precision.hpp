// Whether the outputs are as precise as they ask to be, and how many paths to run next if not.
#pragma once

#include <cstdint>
#include <string>

#include "engine/estimate/means.hpp"
#include "engine/result/result.hpp"

namespace mcsim {

/// Before anything is judged.
inline constexpr std::uint64_t kFirstStagePaths = 1024;

/// A precision is not met by fewer paths than this, since they could have missed a rare term that a default run meets.
/// `counts` tells how long the paths are.
double least_precise_paths(const Totals& counts, std::uint64_t paths_per_unit);

bool asks_for_precision(const Requests& requests);
/// The largest standard error that meets the request.
double allowed_error(const Requests& requests, double mean);
/// Whether a standard error can be believed: there is a spread, and more than a handful of paths make it.
bool has_evidence(const Estimate& estimate);

struct Shortfall {
  std::string warning;        ///< on the column that is furthest from its target; empty if all are met
  double factor = 0;          ///< by which the paths must grow, as far as the standard errors tell
  bool is_searching = false;  ///< some column has no standard error that can be believed
  /// Sampling is already well within some target that is missed, so only shorter steps could meet it.
  bool is_up_to_steps = false;
  /// A branch that no path took keeps some target out of reach of fewer paths, whether they meet that branch or not.
  /// It is infinite if what was learnt keeps one out of reach.
  double least_paths = 0;

  bool is_met() const { return warning.empty(); }
};

/// `result` is the run's so far, with its step errors and its whole intervals.
Shortfall find_shortfall(const RunPlan& plan, const RunTotals& totals, const Result& result);

/// Above `paths`, and perhaps above the cap. It depends on the totals alone.
double next_stage(std::uint64_t paths, const Shortfall& shortfall, Sampling sampling);

}  // namespace mcsim
