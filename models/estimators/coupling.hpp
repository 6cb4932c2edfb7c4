// Ties a path to the same path on a grid of twice the step (Giles 2008).
#pragma once

#include "models/ir/program.hpp"

namespace mcsim::estimators {

/// `fine` is a model lowered with each step split in two. The result has the same law, and follows the draws that the
/// unsplit lowering makes, which is why that one needs no change: the normalised sum of each two steps' normals is its
/// normal. The other draws of an sde are the same on any grid already. For any other model, the sum of two steps'
/// counts at a fixed rate is its count, and their other draws are its draws, in order. To follow a grid of four times
/// the step, apply it with `halving` 2 and then with 1, and so on.
ir::Program follow_coarser_grid(const ir::Program& fine, bool has_sde, int halving = 1);

}  // namespace mcsim::estimators
