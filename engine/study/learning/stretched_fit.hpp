// Checks a conditional mean without any basis. Inner paths from the same state agree on what the fit misses there, and
// so they measure the variance of the true mean that the fit leaves out.
#pragma once

#include "engine/study/learning/course.hpp"
#include "models/lower/learning/learnt.hpp"

namespace mcsim::learning {

/// Gives the course's mean, stretched about its centre until it has that variance too. It is unchanged where the inner
/// paths find none, and where `using` hides something, which they could not tell from a poor fit.
Task<Regression> stretched_fit(const Course& course);

}  // namespace mcsim::learning
