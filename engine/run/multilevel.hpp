// Multilevel Monte Carlo (Giles 2008, "Multilevel Monte Carlo path simulation").
#pragma once

#include "engine/run/run_context.hpp"

namespace mcsim {

inline constexpr std::size_t kMostLevels = 13;

/// Picks the levels and their paths for the outputs' precisions. The seed and the times are left to the caller.
Result run_multilevel(RunContext& context, const LoweredModel& plain);

}  // namespace mcsim
