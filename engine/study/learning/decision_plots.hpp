// Follows some fresh paths under the rule, so that a report can show when and where they act.
#pragma once

#include <vector>

#include "engine/result/result.hpp"
#include "engine/study/learning/course.hpp"

namespace mcsim::learning {

/// The course's model has the final rule.
Task<std::vector<DecisionPlot>> plot_decisions(const Course& course);

}  // namespace mcsim::learning
