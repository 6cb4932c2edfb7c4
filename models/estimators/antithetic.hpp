#pragma once

#include "models/ir/value.hpp"

namespace mcsim::estimators {

/// The law must be one that takes one word.
ir::Value mirror_image(ir::Law law, ir::Value draw);

/// The partner of each path, which has the same law: it takes -z, 1 - u, and the exponential of 1 - u. A sampler that
/// rejects has no mirror image, so there it draws independently.
ir::Program antithetic_partner(const ir::Program& program);

}  // namespace mcsim::estimators
