// Bounds what any other rule could gain over the one that was learnt.
//
// Whoever knows an outer path's draws beforehand may take the best sequence of choices, but pays for each surprise: the
// value at a date, less its mean given the date before. That costs an honest rule nothing on average, so the best
// sequence is worth at least the optimum (Rogers, 2002; Brown, Smith and Sun, 2010). Inner paths estimate those means.
// Their noise only raises the bound. Where every decision stops, the value is that of following the rule to the end
// (Andersen and Broadie, 2004). Otherwise it is the outlook, so that an inner path lasts for one date only.
#pragma once

#include <cstdint>
#include <string>

#include "engine/stats/estimate.hpp"
#include "engine/study/learning/course.hpp"

namespace mcsim::learning {

struct Gap {
  double mean = kMissing, error = 0;
  std::uint64_t paths = 0;
  std::string warning;  ///< It says why there is no bound, unless none was wanted.
};

/// The course's model has the final rule.
Task<Gap> bound_gap(const Course& course);

}  // namespace mcsim::learning
