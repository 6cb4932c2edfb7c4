#include "models/lower/instant.hpp"

#include <algorithm>

#include "models/lower/lowering.hpp"

namespace mcsim {

Instant::Instant(Lowering& lowering, const std::shared_ptr<const Clock>& end) : lowering_(lowering), events_(lowering) {
  if (!lowering.model.conditional_means.empty()) means_.emplace(lowering, end);
}

void Instant::prepare_decisions() {
  if (!lowering_.model.decisions.empty()) decisions_.emplace(lowering_);
}

void Instant::emit(const std::shared_ptr<const Clock>& clock, ir::Value going, const ir::Builder::Emit& after_change) {
  emit_in_order(
      {clock, &lowering_.parts.step_observers.block}, going, [&] { events_.emit(clock, after_change); }, after_change);
}

void Instant::emit_at_start(const std::shared_ptr<const Clock>& clock) {
  emit_in_order({clock, &lowering_.parts.start_observers.block, true}, 1, [&] { events_.emit_at_start(clock); }, {});
}

void Instant::emit_in_order(const Moment& now, ir::Value going, const ir::Builder::Emit& fire_events,
                            const ir::Builder::Emit& after_change) {
  ir::Builder& builder = lowering_.builder;
  const auto update_means = [&](ConditionalMeans::Turn turn) {
    if (means_) means_->emit(turn, now, after_change);
  };
  update_means(ConditionalMeans::Turn::BeforeEvents);
  going.is(1) ? fire_events() : builder.branch(going, fire_events);
  update_means(ConditionalMeans::Turn::BeforeDecisions);
  // A decision can set off events, as an event can.
  const auto after_acting = [&] {
    if (after_change) after_change();
    if (std::ranges::any_of(lowering_.model.events, [](const Event& event) { return event.when.has_value(); }))
      fire_events();
  };
  if (decisions_) decisions_->emit(now, after_acting);
  update_means(ConditionalMeans::Turn::Last);
}

}  // namespace mcsim
