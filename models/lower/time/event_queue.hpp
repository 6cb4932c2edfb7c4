// Events that wait for their time or their turn, and fire one at a time, as those of SBML Level 3 do.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/lower/language/context.hpp"
#include "models/lower/time/pending_firings.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Tells whether the event has a key that makes all the events of its model go through an EventQueue.
bool needs_queue(const Event& event);

/// Tells whether the event may run later than the instant that sets it off.
bool is_delayed(const Event& event);

/// Emits the values that the event keeps, and returns the context with their names.
Context with_kept_values(const Event& event, Context context);

/// Events are named by their places in the model. Each context is that of the event, at the present instant.
class EventQueue {
 public:
  /// Makes steps end when a firing is due, and adds the reset of its variables to init. Throws InputError.
  explicit EventQueue(Lowering& lowering);

  /// More firings than this at one instant are taken to be endless.
  double most_firings() const;

  /// `round` counts the firings so far at this instant.
  void set_off(std::size_t event, const Context& context, ir::Value round);
  void cancel(std::size_t event) const { pending_[event].clear(); }

  ir::Value is_any_due(const Clock& clock) const { return is_due(first_time(false), clock); }
  /// Emits the place of the event that fires next. One must be due.
  ir::Value choose(const std::function<Context(std::size_t)>& context_of) const;
  /// Removes the event's first firing, and returns the context with the values that it kept.
  Context take(std::size_t event, Context context) const;

 private:
  ir::Value first_time(bool of_delayed_only) const;
  ir::Value slack(const Clock& clock) const;
  ir::Value is_due(ir::Value time, const Clock& clock) const { return time <= clock.t() + slack(clock); }
  ir::Value longest_due(const Clock& clock) const;
  ir::Value highest_due(const std::function<Context(std::size_t)>& context_of, ir::Value otherwise) const;

  Lowering& lowering_;
  ir::Builder& builder_;
  const std::vector<Event>& events_;
  std::vector<PendingFirings> pending_;
  std::vector<std::size_t> ranked_;  ///< These events have a priority.
  bool can_tie_ = false;
};

}  // namespace mcsim
