// The `reactions` section: its network, its time and its method.
#pragma once

#include "models/lower/reactions/methods.hpp"

namespace mcsim {

class ReactionDynamics {
 public:
  /// Call it before the state is lowered.
  explicit ReactionDynamics(Lowering& lowering);

  Timeline& timeline() { return time_; }

  /// This goes in init, after the state and the first events.
  void emit_start();
  void emit_step() { method_->emit_step(); }
  void emit_after_events() { method_->emit_after_events(); }
  void emit_step_end(ir::Block records) { time_.emit_step_end(std::move(records)); }

 private:
  ReactionTime time_;
  Network network_;
  std::unique_ptr<ReactionMethod> method_;
};

}  // namespace mcsim
