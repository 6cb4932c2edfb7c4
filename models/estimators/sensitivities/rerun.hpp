// Emits a path, and parts of it again, in such a way that each value can be had afterwards.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "models/estimators/sensitivities/loop_state.hpp"
#include "models/ir/copy.hpp"

namespace mcsim::estimators {

/// A frame is what run_and_keep() emits, or one turn of a loop. It keeps the values of its own statements in variables.
/// Of a loop inside it, it keeps only enough to run each turn again, as a frame of its own. No draw is kept, since each
/// can be made again from its address. Every copy has storage of its own, so the optimiser drops whatever is not
/// needed.
class Rerun : public ir::Copy {
 public:
  /// The source's path is its finish block.
  Rerun(ir::Builder& out, const ir::Program& source) : Copy(out, source), states_(source) { find_counted_values(); }

 protected:
  /// Tells whether a loop's turns will be run again.
  virtual bool is_wanted(const ir::Statement& loop) const = 0;

  /// A loop may be kept before one of its variables is first set, so this must come before run_and_keep().
  void clear_variables_of(const ir::Block& block);
  /// `forwards` emits statements, with all their effects. Then `afterwards` may ask for their values.
  void run_and_keep(const std::function<void()>& forwards, const std::function<void()>& afterwards);
  bool is_keeping() const { return frame_ != nullptr; }
  /// Emits the turns that a loop of this frame took, last first, with no effects. `afterwards` follows each. A turn is
  /// left out unless `is_needed` gives 1 before it.
  void for_each_turn_backwards(const ir::Statement& loop, const std::function<ir::Value()>& is_needed,
                               const std::function<void()>& afterwards);

  ir::Value value_of(ir::Operand x);
  /// For a statement that may leave its block, gives the Flag that says that it did not.
  std::optional<ir::Value> went_on_after(const ir::Statement& s);

  /// Tells whether it holds a Break from a loop around it, other than from these.
  static bool may_leave(const ir::Statement& s, std::set<int> own_loops = {});
  static bool may_end_early(const ir::Statement& loop);
  static bool is_true_loop(const ir::Statement& s);
  const LoopStates& loop_states() const { return states_; }
  ir::Value rewrite(const ir::Statement& s, const Values& x) override;

 private:
  /// It says what stands for the source's variables and arrays. One that it lacks stands for itself.
  struct Storage {
    std::map<int, ir::Variable> variables;
    std::map<int, ir::ArrayId> arrays;
  };
  /// Each carried variable and array has an array here, with room for some copies of it.
  struct Slots {
    std::map<int, ir::ArrayId> of_variables, of_arrays;
  };
  struct Tape {
    LoopState state;
    ir::Variable turns{};
    Storage at_entry;
    Slots slots;
  };
  struct Frame {
    const ir::Statement* loop = nullptr;
    std::map<int, ir::Variable> values;
    std::map<const ir::Statement*, ir::Variable> went_on;
    std::map<const ir::Statement*, Tape> tapes;
    std::vector<ir::Variable> variables;  ///< These start at 0.
  };
  /// It says how statements are being emitted.
  struct Mode {
    Storage storage;
    bool has_effects = false, keeps_values = false;
    std::optional<ir::Label> way_out;  ///< A Break leaves this, unless its own loop is open.
    std::set<int> open_loops;
  };

  void find_counted_values();
  ir::Value turns_of(const ir::Statement& loop);
  void count_down(ir::Value count, std::optional<ir::Value> limit, const std::function<void(ir::Value)>& body);
  void run_frame(const ir::Statement* loop, const std::function<void()>& forwards,
                 const std::function<void()>& afterwards);
  ir::Value emit_plainly(const ir::Statement& s, const Values& x);
  void emit_taped_loop(const ir::Statement& loop, ir::Value count);
  void emit_turn(const ir::Statement& loop, ir::Value turn, Mode mode);
  void run_segments_backwards(const ir::Statement& loop, const Tape& tape, const Storage& storage,
                              const std::function<void(const Slots&, ir::Value slot, ir::Value turn)>& reverse_turn);

  ir::Variable frame_variable(ir::Type type);
  ir::Variable variable_in(const Storage& storage, int id);
  ir::ArrayId array_in(const Storage& storage, int id);
  Storage fresh_storage(const Tape& tape);
  void copy(ir::ArrayId from, ir::Value from_first, ir::ArrayId to, ir::Value to_first, int size);
  Slots make_slots(const StorageSet& carried, int count);
  void save(const Storage& storage, const Slots& slots, ir::Value slot);
  void restore(const Storage& storage, const Slots& slots, ir::Value slot);

  LoopStates states_;
  /// These follow cheaply from loop counters and setup, so they are worked out again and not kept.
  std::map<int, const ir::Statement*> counted_values_;
  Frame* frame_ = nullptr;
  Mode mode_;
  std::map<int, int> sites_again_;
};

}  // namespace mcsim::estimators
