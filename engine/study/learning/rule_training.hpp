// One round of learning the rule, from the last occasion to the first (Longstaff and Schwartz, 2001).
//
// Each training path tells what acting and what waiting would have brought it under the rule for the later occasions.
// If every decision stops the path for a known value, a walk that never acts holds both. Otherwise the path forks.
#pragma once

#include "engine/study/learning/course.hpp"

namespace mcsim::learning {

Task<Lesson> train_rule(const Course& course, const Round& round);

}  // namespace mcsim::learning
