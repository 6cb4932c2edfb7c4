// One round of learning a conditional mean: at each of its times, the walks' outcomes less their later controls are
// regressed on what they saw.
#pragma once

#include "engine/study/learning/course.hpp"

namespace mcsim::learning {

/// The last round also fits each of this many parts of the paths alone, and then all of them on a richer basis. Those
/// fits follow the mean's own in the lesson. The refit of stretched_fit.hpp comes last.
inline constexpr int kRefitParts = 8;

Task<Lesson> train_mean(const Course& course, const Round& round);

}  // namespace mcsim::learning
