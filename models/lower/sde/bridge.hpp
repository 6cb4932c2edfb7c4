// Given its two ends, a gauge of the state is close to a Brownian bridge over a piece. So its peak there, and the time
// at which it first passes a level, can be drawn.
#pragma once

#include "models/lower/sde/system.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

/// Bridges that rise with the same Brownian factor share their draws, so that `ever(X > 1)`, `path_max(X)` and an
/// event at `X > 1` agree on every path.
class GaugeBridge {
 public:
  /// Emits the gauge at the piece's start, and how the noise moves it there. A number may keep its slopes.
  GaugeBridge(const SdeSystem& system, const Gauge& gauge, const Context& start, bool keeps_slopes = false);

  // The rest is emitted later in the piece, for one element.

  struct Element {
    ir::Value start, end, variance;
    ir::Value direction;  ///< It numbers the factor that moves the gauge most, with its sign.
  };
  Element element(ir::Value row, ir::Value column, ir::Value end) const;

  /// Emits then(peak), to run if the peak is above the level.
  void if_above(const Element& bridge, ir::Value level, const std::function<void(ir::Value peak)>& then) const;
  /// Emits the share of the piece at which a bridge that passes the level first does so.
  ir::Value share_at_passage(const Element& bridge, ir::Value level) const;

  /// Emits the least change of the Brownian factors that raises the gauge by this much, or zeros if none moves it.
  Tensor factors_to_raise_by(ir::Value rise) const;

 private:
  ir::Value draw(const char* name, ir::Law law, const Element& bridge) const;
  ir::Value peak_of_halves(const Element& bridge) const;

  const SdeSystem* system_;
  Place start_, variance_rate_, direction_, slopes_;
  bool follows_halves_ = false;
};

}  // namespace mcsim
