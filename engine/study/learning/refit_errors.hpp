// Finds the error that the conditional means leave in each estimate, by running the same paths under their refits.
#pragma once

#include <vector>

#include "engine/study/learning/course.hpp"

namespace mcsim::learning {

/// `model` is the whole one, with all that was learnt, and `fits` has the fits of each mean's last lesson. The course
/// gives the level. The errors are in the order of for_each_interval().
Task<std::vector<double>> measure_refits(const Course& course, Model model,
                                         const std::vector<std::vector<Regression>>& fits);

}  // namespace mcsim::learning
