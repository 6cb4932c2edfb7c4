// Chooses how near to a boundary a path must come for it to count, from pilots of the model.
#pragma once

#include <optional>
#include <set>

#include "models/estimators/sensitivities/boundaries.hpp"

namespace mcsim::estimators {

/// `moved` is the program with all the parameters moved a little, which parts boundaries that only happen to be equal.
/// Gives nothing if the gaps have no smooth density at 0, if two boundaries nearly coincide, or if a path cannot run
/// with a comparison turned.
std::optional<Windows> choose_windows(const ir::Program& program, const ir::Program& moved,
                                      const std::set<Comparison>& comparisons);

}  // namespace mcsim::estimators
