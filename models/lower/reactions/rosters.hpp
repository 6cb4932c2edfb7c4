// Lists the individuals of many species in one store of slots, so that one of a species can be picked at random.
// Each list is a stack whose slots also point to one far below (Myers, "An applicative random-access stack", 1983), so
// any slot is found in O(log n) steps.
#pragma once

#include "models/ir/builder.hpp"

namespace mcsim {

/// A slot is a Whole from 1 to the capacity. Slot 0 lies at the bottom of every list.
class Rosters {
 public:
  /// It goes in init.
  Rosters(ir::Builder& builder, int lists, int capacity);

  /// Gives the new slot. A path with no room for it must have failed.
  ir::Value grow(ir::Value list) const;
  /// Frees the last slot, and gives it.
  ir::Value shrink(ir::Value list) const;
  /// Gives the slot that has so many before it.
  ir::Value slot_at(ir::Value list, ir::Value rank) const;

 private:
  ir::Value link(ir::ArrayId links, ir::Value from) const { return safe_index(builder_.load(links, from), slots_); }

  ir::Builder& builder_;
  int slots_;
  ir::ArrayId lasts_, belows_, jumps_, depths_;
  ir::Variable used_, freed_;  // The freed slots form one more stack.
};

}  // namespace mcsim
