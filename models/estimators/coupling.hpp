// Ties a path to the same path on a grid of twice the step (Giles 2008).
#pragma once

#include "models/ir/program.hpp"

namespace mcsim::estimators {

/// `fine` is a model lowered with each step split in two. The result has the same law, and follows the draws that the
/// unsplit lowering makes, which is why that one needs no change: the normalised sum of each two steps' normals is
/// its normal, the sum of their counts at a fixed rate is its count, and their other draws are its draws, in order.
ir::Program follow_coarser_grid(const ir::Program& fine);

}  // namespace mcsim::estimators
