// The steps of equations of a known form. They are exact while the coefficients stand still.
#pragma once

#include "models/lower/sde/system.hpp"

namespace mcsim {

/// Each of these gives the new value of equation i, with the coefficients read at the middle of the piece.
Tensor linear_step(const SdeSystem& system, std::size_t i, const TensorMap& increments);
/// For the form Growth, this is Euler's step of log X.
Tensor geometric_step(const SdeSystem& system, std::size_t i, const TensorMap& increments);
/// It makes draws of its own, so no other equation may have noise, and the state must be a number. Where the state or
/// its drift at 0 is negative, or it has no noise, the result is `otherwise`.
Tensor square_root_step(const SdeSystem& system, std::size_t i, const Tensor& otherwise);

/// Tells whether square_root_step() is sure never to need its `otherwise`.
bool suits_square_root_step(const SdeSystem& system, std::size_t i);

/// Emits the drift of equation i where its state is 0.
Tensor drift_at_zero(const SdeSystem& system, std::size_t i);

}  // namespace mcsim
