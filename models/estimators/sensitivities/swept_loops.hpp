// Forward differentiation in which loops with few results, such as the valuation of a book, are swept backwards.
#pragma once

#include <optional>
#include <span>

#include "models/estimators/sensitivities/differentiate.hpp"

namespace mcsim::estimators {

/// A tangent costs about half a run, and a sweep backwards two and a half.
inline constexpr std::size_t kTangentsForASweep = 5;

/// Gives the columns of differentiate(), or nothing if no loop is worth a sweep. The program comes from as_one_block(),
/// and `slopes` has an entry for each direction.
std::optional<ir::Program> differentiate_with_swept_loops(const ir::Program& program,
                                                          std::span<const Direction> directions,
                                                          std::span<const SetupSlopes> slopes);

}  // namespace mcsim::estimators
