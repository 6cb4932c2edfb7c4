// Each scheme takes one step of an sde's drift and diffusion, and returns the new state.
#pragma once

#include "models/lower/sde/system.hpp"

namespace mcsim {

Field euler_step(const SdeSystem& system, const TensorMap& increments);
Field milstein_step(const SdeSystem& system, const TensorMap& increments);
Field weak2_step(const SdeSystem& system, const Tensor& normals, const TensorMap& increments);

/// Fails the path with kNotCommutative where Milstein's scheme would need Levy areas.
void check_commutativity(const SdeSystem& system, const TensorMap& increments);
inline constexpr std::string_view kNotCommutative = "the noise is not commutative";

/// Emits, for each element of the state, the variance of the step's diffusion, frozen at the step's start.
Field diffusion_variance(const SdeSystem& system);

}  // namespace mcsim
