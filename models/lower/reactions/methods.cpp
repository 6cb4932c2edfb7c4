#include "models/lower/reactions/methods.hpp"

#include <fmt/core.h>

#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

ReactionMethod::ReactionMethod(Lowering& lowering)
    : lowering_(lowering), builder_(lowering.builder), time_(lowering), network_(lowering) {}

void ReactionMethod::emit_start() {
  time_.emit_start();
  network_.emit_start();
  emit_own_start();
}

Value ReactionMethod::draw(const char* name, ir::Law law, bool repeated, const std::vector<Value>& arguments) const {
  Context context = lowering_.on_path("reactions", clock_now());
  context.every_step = true;
  return lowering_.sites.named(std::string("reactions.") + name, context)->draw({.repeated = repeated}, law, arguments);
}

Value ReactionMethod::stop_if_dead(Value total) const {
  if (time_.end()) return 0;
  constexpr double kFarFuture = 1e100;
  const Value dead = builder_.choose(
      equal(total, 0) & time_.nothing_to_wait_for(),
      [&] {
        const auto moving = [&](const auto& clock) { return network_.total(Network::Moving, clock); };
        return time_.bounds_over(time_.now(), kFarFuture, moving).high <= 0;
      },
      [] { return Value(0); });
  builder_.set(*lowering_.stopped, dead);
  return dead;
}

std::shared_ptr<const Clock> ReactionMethod::clock_now() const {
  return time_.clock_in_step([this] { return time_.now(); });
}

std::unique_ptr<ReactionMethod> make_reaction_method(Lowering& lowering) {
  const Method method = lowering.model.run.method;
  for (const Reaction& reaction : lowering.model.reactions) {
    if (method <= Method::Ssa || !(reaction.after || reaction.delay)) continue;
    throw InputError((reaction.after ? reaction.after : reaction.delay)->at,
                     fmt::format("'{}' needs method: ssa, since {} follows no single firing",
                                 reaction.after ? "after" : "delay", name_of(method)),
                     "a chain of k stages, each left at the rate k/mean, gives a gamma delay under any method");
  }
  // The diffusion of langevin is wrong where counts are small, so unless the run asks for it bare, it leaps too.
  const bool leaps = method == Method::TauLeap || (method == Method::Langevin && lowering.model.run.refines());
  return leaps ? make_tau_leap(lowering) : method == Method::Langevin ? make_langevin(lowering) : make_ssa(lowering);
}

}  // namespace mcsim
