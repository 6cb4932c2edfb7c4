// Shortens the pieces of those paths whose inputs make the drift fast. A pilot cannot find a grid for them: where a
// rate is lognormal, each longer run has a path on which that grid is unstable.
#pragma once

#include "models/lower/sde/system.hpp"

namespace mcsim {

/// Tells whether the drift depends on something that each path draws for itself at the start.
bool has_random_drift(const SdeSystem& system);

class Stiffness {
 public:
  explicit Stiffness(const SdeSystem& system);

  /// Emits the longest piece that a scheme should take from here, where the step has the time `left` to go. It halves
  /// with the steps, so the levels still show what error remains.
  ir::Value longest_piece(ir::Value left) const;

 private:
  ir::Value fastest_rate() const;

  const SdeSystem& system_;
  ir::Builder& builder_;
  const ir::Variable longest_, is_binding_;
};

}  // namespace mcsim
