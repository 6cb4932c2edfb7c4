// Pushes a path's draws into their tails. The path that results is rare, but it can really happen.
#pragma once

#include "models/ir/evaluator.hpp"

namespace mcsim {

/// Gives the draw whose normal score is `push` times that of `x`, or one like it. A count has no score of its own, and
/// takes one from `address`, which must tell this draw from all others.
double pushed_draw(const ir::Statement& draw, double x, double push, std::uint64_t address,
                   const ir::Evaluator& evaluator);

}  // namespace mcsim
