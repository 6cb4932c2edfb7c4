// The engine's quantiles, tail means, derived values and sensitivities, against the reference's on its own draws.
#pragma once

#include "validation/check.hpp"
#include "validation/engine_run.hpp"
#include "validation/pilot.hpp"

namespace mcsim::validation {

/// What the comparisons of one `own draws` check share.
struct OwnDraws {
  const EngineRun& engine;
  const Model& model;  ///< the reference's
  const ReferenceTotals& reference;
  const std::vector<std::vector<double>>& samples;  ///< the reference's, sorted, for each column
  const Pilot& pilot;
  double work;   ///< that the sensitivities may take
  double alpha;  ///< of each comparison
};

/// The engine's rounding is allowed this many times the effect that the pilot's jitter had.
inline constexpr double kRoundingFactor = 4;

/// How many comparisons compare_estimators makes.
double count_estimators(const EngineRun& engine);

void compare_estimators(const OwnDraws& runs, CheckList& checks);

}  // namespace mcsim::validation
