#include "models/lower/reaction_dynamics.hpp"

#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

Value ReactionMethod::draw(const char* name, ir::Law law, bool repeated, const std::vector<Value>& arguments) const {
  Context context = lowering_.on_path("reactions", clock_now());
  context.every_step = true;
  return lowering_.sites.named(std::string("reactions.") + name, context)->draw({.repeated = repeated}, law, arguments);
}

Value ReactionMethod::stop_if_dead(Value nothing_can_fire) const {
  const Value dead = nothing_can_fire & time_.nothing_to_wait_for();
  if (!dead.is(0)) lowering_.builder.set(*lowering_.stopped, dead);
  return dead;
}

std::shared_ptr<const Clock> ReactionMethod::clock_now() const {
  return time_.clock_in_step([&time = time_] { return time.now(); });
}

ReactionDynamics::ReactionDynamics(Lowering& lowering) : time_(lowering), network_(lowering) {
  const Method method = lowering.model.run.method;
  const auto make = method == Method::TauLeap ? make_tau_leap : method == Method::Langevin ? make_langevin : make_ssa;
  method_ = make(lowering, network_, time_);
}

void ReactionDynamics::emit_start() {
  time_.emit_start();
  network_.emit_start();
  method_->emit_start();
}

}  // namespace mcsim
