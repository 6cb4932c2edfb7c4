// A sensitivity must let the rule and the conditional means follow its parameter. So the last round is run again on the
// same draws with the parameter moved, and each coefficient is interpolated.
#pragma once

#include <vector>

#include "engine/study/learning/course.hpp"

namespace mcsim::learning {

using Training = Task<Lesson> (*)(const Course&, const Round&);

/// `course` and `last` are as they were for the last round, which gave `fits`. Gives those with their slopes.
/// Throws InputError for a sensitivity that they cannot follow.
Task<std::vector<Regression>> with_slopes(const Course& course, Training train, const Round& last,
                                          std::vector<Regression> fits);

/// Tells whether a parameter of the sensitivities stands in the `of` or the discount of the course's mean.
bool moves_standing(const Course& course);

}  // namespace mcsim::learning
