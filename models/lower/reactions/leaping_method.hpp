// The approximate methods for reactions take many firings in a step, with the propensities frozen at its start.
#pragma once

#include "models/lower/lowering.hpp"
#include "models/lower/reactions/methods.hpp"

namespace mcsim {

class LeapingMethod : public ReactionMethod {
 protected:
  using Value = ir::Value;

  using ReactionMethod::ReactionMethod;

  [[noreturn]] void refuse_without_step(std::string_view message) const {
    throw InputError(lowering_.model.run.method_at, message, "give time a dt");
  }

  bool depends_on_time() const { return network_.has(Network::Moving); }

  Value sum_over_reactions(const std::function<Value(Value)>& term) const {
    const ir::Variable sum = builder_.variable();
    builder_.set(sum, 0);
    network_.for_each_reaction([&](Value j) {
      const Value value = term(j);
      builder_.set(sum, builder_.get(sum) + value);
    });
    return builder_.get(sum);
  }

  /// Fills `rates`, and gives their total.
  Value compute_rates(const Place& rates, bool floored) const {
    const Network::Scope scope = network_.scope_of(Network::All, clock_now());
    return sum_over_reactions([&](Value j) {
      rates.set(0, j, network_.propensity(j, scope, floored));
      return rates.at(0, j);
    });
  }

  /// Emits the end of a step of about this length. A step that would end just short of the limit is stretched to it.
  static Value step_end(Value now, Value length, Value limit) {
    return select(now + length * (1 + 1e-9) < limit, now + length, limit);
  }
};

}  // namespace mcsim
