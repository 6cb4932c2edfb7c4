// The firings of one event that have been set off and have not yet run, with the earliest in front.
#pragma once

#include <optional>
#include <vector>

#include "models/ir/tensor.hpp"

namespace mcsim {

/// They are the rows of a ring, so a constant delay costs the same however many wait. Members emit their values.
class PendingFirings {
 public:
  struct Firing {
    ir::Value time;   ///< It is due from this time on.
    ir::Value round;  ///< If it was due at once, it was set off in this round of its instant. Otherwise this is 0.
    std::vector<Tensor> kept;
  };

  /// Adds the reset of its variables to init.
  PendingFirings(ir::Builder& builder, int capacity);

  int capacity() const { return capacity_; }
  ir::Value is_full() const;
  /// It is infinite if nothing is pending.
  ir::Value first_time() const { return builder_.get(first_time_); }
  ir::Value first_round() const { return builder_.get(first_round_); }

  /// Puts it behind all those that are due no more than `slack` later. There must be room. The first call, which must
  /// come before any of take(), fixes the shapes of what is kept.
  void add(const Firing& firing, ir::Value slack);
  /// Removes the first, and gives what it kept. A long vector is valid until the next add().
  std::vector<Tensor> take() const;
  void clear() const;

 private:
  /// Emits the offset of the row that has this many before it.
  ir::Value row_at(ir::Value place) const;
  ir::Value wrapped(ir::Value slot) const;
  ir::Value make_room(ir::Value time) const;
  void note_first() const;

  ir::Builder& builder_;
  int capacity_;
  ir::Variable head_, count_, first_time_, first_round_;
  std::optional<ir::ArrayId> rows_;
  std::vector<Shape> shapes_;
  int width_ = 0;
};

}  // namespace mcsim
