// The `reactions` section: its network, its time, and the ways to take one step of it.
#pragma once

#include "models/lower/reactions/network.hpp"
#include "models/lower/reactions/reaction_time.hpp"

namespace mcsim {

class ReactionMethod {
 public:
  explicit ReactionMethod(Lowering& lowering);
  virtual ~ReactionMethod() = default;

  ReactionTime& time() { return time_; }

  /// This goes in init, once the state and the first events are done.
  void emit_start();
  /// Advances the time and the counts.
  virtual void emit_step() = 0;
  /// This goes after events, which may have changed any of the state.
  virtual void emit_after_events() {}

 protected:
  /// This goes last in emit_start(). The network has been read by then, and not before.
  virtual void emit_own_start() = 0;

  /// Draws from the site "reactions.NAME".
  ir::Value draw(const char* name, ir::Law law, bool repeated = false,
                 const std::vector<ir::Value>& arguments = {}) const;
  /// Stops a path that has no end if nothing can fire, now or later, and no event is to come. Returns a Flag that says
  /// whether it did.
  ir::Value stop_if_dead(ir::Value total) const;
  std::shared_ptr<const Clock> clock_now() const;

  Lowering& lowering_;
  ir::Builder& builder_;
  ReactionTime time_;
  Network network_;
};

/// Chooses among those below. Call it before the state is lowered.
std::unique_ptr<ReactionMethod> make_reaction_method(Lowering& lowering);

std::unique_ptr<ReactionMethod> make_ssa(Lowering& lowering);
std::unique_ptr<ReactionMethod> make_tau_leap(Lowering& lowering);
std::unique_ptr<ReactionMethod> make_langevin(Lowering& lowering);

}  // namespace mcsim
