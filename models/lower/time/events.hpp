// The `events` section.
#pragma once

#include "models/lower/language/names.hpp"
#include "models/lower/time/event_queue.hpp"
#include "models/lower/time/schedule.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

class Events {
 public:
  /// An event whose condition follows the continuous path of an sde.
  struct Watched {
    std::size_t index = 0;
    const Expr* condition = nullptr;
    ir::Variable held{};           ///< Its condition was true when last tested, so it cannot fire now.
    ir::Variable fired{};          ///< It has been set off since this was last cleared.
    bool moves_own_state = false;  ///< It assigns to a flowing state that its condition reads.
  };

  /// Adds the reset of its variables to init.
  explicit Events(Lowering& lowering);

  /// Tests all the events, fires those that are due in file order, and repeats until none is. With a queue, it fires
  /// only one between tests.
  void emit(const std::shared_ptr<const Clock>& clock, const ir::Builder::Emit& after_firing = {});
  void emit_at_start(const std::shared_ptr<const Clock>& clock);

  const std::vector<Watched>& watched() const { return watched_; }
  /// Runs the event's statements, whatever its condition.
  void run(const Watched& event, const std::shared_ptr<const Clock>& clock) const;

 private:
  struct Trigger {
    /// Emits a Flag that says whether the event fires in this round, and makes sure that it fires only once for each
    /// occasion.
    std::function<ir::Value(const Context&)> is_due;
    std::optional<ir::Variable> held, fired;
    std::vector<int> deadline_states;  ///< The condition waits for t to reach a time that these states decide.
    bool follows_time = false;         ///< The condition reads t, which flows.
    bool is_strict = false;            ///< `t > c` turns true just after c, and not at c.
    bool at_dates = false;             ///< The condition is tested at the dates alone.
  };

  Trigger on_condition(std::size_t index);
  Trigger on_times(const std::vector<double>& times, const Position& at);
  Trigger on_period(const Event& event);
  void find_deadlines(const Expr& condition, Trigger& trigger, NameSet& opened_lets);
  void watch_between_points(std::size_t index, Trigger& trigger);
  ir::Value holds_just_after(std::size_t index, const Context& context) const;
  std::shared_ptr<const LetValues> lets_of_conditions(const std::shared_ptr<const Clock>& clock) const;
  void emit_in_rounds(const std::shared_ptr<const Clock>& clock, const ir::Builder::Emit& after_firing) const;
  void emit_one_at_a_time(const std::shared_ptr<const Clock>& clock, const ir::Builder::Emit& after_firing);
  void look_just_after(const std::shared_ptr<const Clock>& clock) const;
  void fire(std::size_t index, const Context& context, ir::Label on_stop) const;
  Context context_of(std::size_t index, const std::shared_ptr<const Clock>& clock) const;

  Lowering& lowering_;
  std::vector<Trigger> triggers_;
  std::vector<Watched> watched_;
  std::optional<EventQueue> queue_;
  std::optional<ir::Variable> next_look_;  ///< A piece ends at this time, since a strict condition is about to change.
  bool is_at_start_ = false;
};

}  // namespace mcsim
