// What must be kept of a loop, so that its turns can be run again in reverse order.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "models/ir/evaluator.hpp"

namespace mcsim::estimators {

/// It names variables and arrays of the paths.
struct StorageSet {
  std::set<int> variables, arrays;
};

struct LoopState {
  StorageSet written;
  /// A turn reads what earlier ones left in these, so they are saved as the loop goes.
  StorageSet carried;
  /// It is enough to save these as the loop begins: it does not change them, or each turn has an element to itself.
  StorageSet at_entry;
  std::set<int> outer_temps;
  /// The carried state is saved every `stride` turns, in up to `slots` places. The turns between are run again.
  int stride = 1, slots = 1;
  bool has_known_turns = false;  ///< If so, the slots are enough for all of them.
};

/// It surveys a program whose path is one block.
class LoopStates {
 public:
  explicit LoopStates(const ir::Program& program);

  /// `outer` is the loop around this one, if any, of which one turn is being reversed.
  LoopState of(const ir::Statement& loop, const ir::Statement* outer) const;
  /// Gives the storage of the paths that both this loop and other code use.
  StorageSet shared_with_outside(const ir::Statement& loop) const;

 private:
  struct Span {
    int first = 0, end = 0;
  };

  void number(const ir::Block& block);
  bool is_inside(const std::vector<int>& places, const ir::Statement& loop) const;
  /// Gives the fixed terms that an index adds to the loop's counter, or nothing if it has another form.
  std::optional<std::vector<std::pair<int, double>>> offset_of(ir::Operand index, const ir::Statement& loop) const;
  bool has_element_to_each_turn(int array, const ir::Statement& loop) const;
  void choose_slots(const ir::Statement& loop, LoopState& state) const;

  const ir::Program& program_;
  ir::Evaluator setup_;
  int next_place_ = 0;
  std::map<const ir::Statement*, Span> spans_;
  std::vector<const ir::Statement*> definitions_;
  std::vector<std::vector<int>> variable_uses_, array_uses_, array_stores_;  // They list places.
  std::vector<std::vector<const ir::Statement*>> sets_;
};

}  // namespace mcsim::estimators
