// Pushes a path's draws into their tails. The path that results is rare, but it can really happen.
#pragma once

#include "models/ir/evaluator.hpp"

namespace mcsim {

/// It moves a normal score.
struct Push {
  double factor = 1, shift = 0;
  double operator()(double score) const { return factor * score + shift; }
};

/// Gives the draw whose normal score is that of `x` after the push, or one like it. A count has no score of its own,
/// and takes one from `address`, which must tell this draw from all others.
double pushed_draw(const ir::Statement& draw, double x, Push push, std::uint64_t address,
                   const ir::Evaluator& evaluator);

}  // namespace mcsim
