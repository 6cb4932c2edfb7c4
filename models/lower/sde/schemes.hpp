// Each scheme takes one step of an sde's drift and diffusion, and returns the new state.
#pragma once

#include "models/lower/sde/system.hpp"

namespace mcsim {

/// It reads t at this share of the piece.
Field euler_step(const SdeSystem& system, const SdeSystem::Terms& terms, const TensorMap& increments, double share);
/// With no noise this is the classical scheme of order 4. It suits additive noise too, with the weak order 2.
Field runge_kutta_step(const SdeSystem& system, const TensorMap& increments);
Field milstein_step(const SdeSystem& system, const TensorMap& increments);
Field weak2_step(const SdeSystem& system, const Tensor& normals, const TensorMap& increments);

/// Fails the path with kNotCommutative where Milstein's scheme would need Levy areas.
void check_commutativity(const SdeSystem& system, const TensorMap& increments);
inline constexpr std::string_view kNotCommutative = "the noise is not commutative";

}  // namespace mcsim
