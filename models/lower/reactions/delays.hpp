// Under ssa, this keeps what reactions with `delay` and `after` have left pending, and fires it when it falls due.
// A stage is a species that some reaction with `after` leaves. Each of its individuals has an entry in the queue.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/lower/reactions/network.hpp"
#include "models/lower/reactions/pending_queue.hpp"
#include "models/lower/reactions/rosters.hpp"

namespace mcsim {

class Delays {
 public:
  /// Changes the counts by a timed reaction.
  using Fire = std::function<void(ir::Value reaction)>;
  /// Gives the clock of the present time, once so many steps are done.
  using ClockAt = std::function<std::shared_ptr<const Clock>(const std::function<ir::Value()>& steps_taken)>;

  /// It goes in init, after the network's start, and gives the first individuals their times.
  Delays(Lowering& lowering, const Network& network, const ClockAt& clock_at);
  Delays(const Delays&) = delete;
  Delays& operator=(const Delays&) = delete;

  /// It is infinite if nothing is pending.
  ir::Value next_time() const { return queue_->next_time(); }
  /// Emits a Flag that says whether something is due by this time.
  ir::Value is_due(ir::Value time) const;

  /// Sets the products on their way, if the reaction has a delay. It goes before the counts change.
  void emit_begin(ir::Value reaction, ir::Value fires) const;
  /// These follow a step's firing, if there is one, and any events. They bring the individuals into line with the
  /// counts, and then fire all that is due now.
  void emit_after_firing(ir::Value reaction, ir::Value fires, const Fire& fire) const;
  void emit_after_events(const Fire& fire) const;

 private:
  /// Where something else can take individuals from a stage, each has a slot, and its tag in the queue is minus that.
  /// Any other tag is the reaction that is due.
  struct Slots {
    Rosters rosters;
    ir::ArrayId places, reactions;
  };

  void find_stages();
  bool are_individuals_taken() const;
  ir::Value draw_wait(ir::Value reaction, std::optional<Expr> Reaction::*key) const;
  void require_room(ir::Value entries) const;
  ir::Value count_of(ir::Value stage) const;
  /// Goes through the stages in a row of `touched_`.
  void match_counts(ir::Value row) const;
  void add_individual(ir::Value stage) const;
  void free_slot(ir::Value stage, ir::Value slot) const;
  /// Takes the first entry from the queue, and gives its reaction.
  ir::Value take_first() const;
  void settle(ir::Value row, const Fire& fire) const;

  Lowering& lowering_;
  ir::Builder& builder_;
  const Network& network_;
  std::shared_ptr<const Clock> clock_;
  std::shared_ptr<const std::vector<ir::Origin>> bad_wait_;
  std::vector<int> stages_;  // These are their cells.
  /// A row lists the stages that a reaction changes or leaves. An empty row follows, and then one of all the stages.
  SparseRows touched_;
  SparseRows exits_;           // A row lists the reactions that leave a stage.
  ir::ArrayId stage_left_{};   // For each reaction, it has the stage that it leaves, or -1.
  ir::ArrayId individuals_{};  // It counts the entries of each stage.
  std::optional<Slots> slots_;
  std::optional<PendingQueue> queue_;
};

}  // namespace mcsim
