// A piece is the stretch of time over which the state moves in one go. It is a whole step of the grid, unless a jump, a
// switch in t or an event cuts the step short.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

class TimeGrid;

/// Its members emit their values at the place in the step where they are called.
class Piece {
 public:
  /// Unless steps `can_be_cut`, the piece is always the step. Adds the reset of its variables to init.
  Piece(Lowering& lowering, bool can_be_cut);

  bool can_be_cut() const { return cuts_.has_value(); }
  ir::Value start() const;
  ir::Value length() const;
  /// Counts the pieces before this one in the step. It is a Whole.
  ir::Value number() const;
  /// Returns the clock at this share of the piece. At either end it stands a hair inside, so that the piece sees a
  /// switch there from its own side.
  std::shared_ptr<const Clock> clock(double share) const;
  /// Returns the clock once the piece is over, which is also that of the path's end.
  std::shared_ptr<const Clock> clock_after(const std::function<ir::Value()>& steps_taken) const;

  /// Emits a Flag that says whether the piece that is over has ended at a date.
  ir::Value ends_at_date() const;

  // The members below are for steps that can be cut.

  void begin(ir::Value number) const;
  void set_length(ir::Value length) const;
  /// Moves the time on to the piece's end, which is the step's if the Flag says so.
  void finish(ir::Value ends_step) const;
  void finish_at(ir::Value time, ir::Value ends_step) const;

 private:
  struct Cuts {
    ir::Variable now, length, number, position;
  };

  Lowering& lowering_;
  ir::Builder& builder_;
  const TimeGrid& grid_;
  std::optional<Cuts> cuts_;
};

}  // namespace mcsim
