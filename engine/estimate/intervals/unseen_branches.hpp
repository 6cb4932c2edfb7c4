// Finds what a random branch of the model could add to its outputs, if no path of the run took it.
#pragma once

#include <span>
#include <vector>

#include "engine/estimate/intervals/specimen.hpp"
#include "engine/stats/estimate.hpp"
#include "engine/stats/margins.hpp"

namespace mcsim {

/// Tells whether the program has reactions, or a comparison, a kink or a discrete draw that the user wrote.
bool has_branches(const ir::Program& program);

/// Gives, for each column, how far below and above its mean one path on such a branch would lie. `seen` has the run's
/// estimates of the columns, and those in `constants` are followed until they vary. The search runs paths whose draws
/// are pushed into their tails, fires idle reactions, and turns the comparisons that come near to turning. Its work is
/// bounded by the run's `paths`, and never by a clock.
std::vector<Margins> reach_of_unseen_branches(const Job& job, std::span<const Estimate> seen,
                                              std::span<const int> constants, std::uint64_t paths);

}  // namespace mcsim
