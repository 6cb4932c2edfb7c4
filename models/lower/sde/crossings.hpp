// Events whose conditions follow the continuous path. A piece ends where the first of them turns true.
#pragma once

#include "models/lower/sde/bridge.hpp"
#include "models/lower/time/events.hpp"

namespace mcsim {

/// An event that puts the state back on its own boundary is a wall, which the path would meet again at once. For the
/// rest of the step it acts as a reflection: it runs once a piece, on the state at which the path went furthest.
class Crossings {
 public:
  Crossings(const SdeSystem& system, const Events& events);

  void begin_step() const;
  /// This goes at the start of a piece.
  void measure();
  /// Moves the state to `next`, or as far that way as the first crossing. It then cuts the piece's length and `walk`,
  /// which holds the change of each Brownian factor over it. Emits a Flag that says whether it did.
  ir::Value move_to(const Field& next, const Place& walk) const;

 private:
  struct Boundary {
    const Events::Watched* event;
    ir::Variable is_wall;
    std::optional<GaugeBridge> bridge;
  };

  Gauge gauge_of(const Boundary& boundary) const;
  ir::Value margin_at_end(const Boundary& boundary, const Field& state) const;
  Field moved_by(const Field& state, const Tensor& factors) const;
  void reflect(const Boundary& boundary) const;

  const SdeSystem& system_;
  const Events& events_;
  Lowering& lowering_;
  ir::Builder& builder_;
  std::vector<Boundary> boundaries_;
  ir::Variable overshoot_;  ///< A cut aims this share of the gauge's range past the boundary.
};

}  // namespace mcsim
