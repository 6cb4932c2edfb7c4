// The places where a short pilot shows that a tangent can mislead, though the model makes no test there.
#pragma once

#include <set>

#include "models/estimators/pilot.hpp"

namespace mcsim::estimators {

inline constexpr int kShortPilotPaths = 256;

/// Each set lists temporaries.
struct Sightings {
  std::set<int> ties;  ///< Setup or a path sits exactly on these corners. Any in a loop of setup may be such.
  std::set<int> zeros_under_roots;  ///< They come down to 0 by chance, as Heston's variance may.
  std::set<int> poles;              ///< They are divisors that change their sign by chance, as in abs(z)/z.
  Pilot pilot;                      ///< It is empty if there was nothing to watch, or a path was too long for that.
};

Sightings watch_short_pilot(const ir::Program& program);

}  // namespace mcsim::estimators
