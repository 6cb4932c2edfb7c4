// What happens at one time, once the dynamics have got there: events, conditional means and decisions.
#pragma once

#include <memory>
#include <optional>

#include "models/lower/learning/conditional_means.hpp"
#include "models/lower/learning/decisions.hpp"
#include "models/lower/time/events.hpp"

namespace mcsim {

class Instant {
 public:
  /// It goes before the outputs, which may read the conditional means. `end` is the clock of finish.
  Instant(Lowering& lowering, const std::shared_ptr<const Clock>& end);
  /// It goes after the outputs, one of which the decisions look at.
  void prepare_decisions();

  Events& events() { return events_; }

  /// Only a path for which the Flag `going` is 1 has events. `after_change` follows whatever may change the state.
  void emit(const std::shared_ptr<const Clock>& clock, ir::Value going, const ir::Builder::Emit& after_change = {});
  void emit_at_start(const std::shared_ptr<const Clock>& clock);

 private:
  void emit_in_order(const Moment& now, ir::Value going, const ir::Builder::Emit& fire_events,
                     const ir::Builder::Emit& after_change);

  Lowering& lowering_;
  Events events_;
  std::optional<ConditionalMeans> means_;
  std::optional<Decisions> decisions_;
};

}  // namespace mcsim
