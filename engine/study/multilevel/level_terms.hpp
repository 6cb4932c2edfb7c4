// What the terms of a multilevel estimate add up to, and what they say of the bias and of the paths to run.
#pragma once

#include <vector>

#include "engine/result/result.hpp"

namespace mcsim {

/// The terms' errors are independent. Levels that have not run add nothing.
Estimate sum_of_levels(const std::vector<LevelTerm>& terms);

/// A term that few paths make, or none, is not known as well as its spread says. Two of the new standard errors hold
/// the 3.7 hits that may be expected where none is seen. `range` is the size of a hit if there was none.
void allow_for_unseen_hits(Estimate& term, double range);

/// If the gaps go on shrinking by the same ratio r, the rest add up to the last one over r - 1. The gap before guards
/// against a last one that passes through 0. Each gap is taken as its size plus that many standard errors.
double remaining_bias(const std::vector<LevelTerm>& terms, int order, double errors = 2);

/// Gives the paths that reach this standard error at the least cost: N_l is in proportion to sqrt(V_l / C_l).
std::vector<double> optimal_paths(const std::vector<LevelTerm>& terms, double error);

}  // namespace mcsim
