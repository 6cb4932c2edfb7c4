#include "models/lower/time/piece.hpp"

#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

Piece::Piece(Lowering& lowering, bool can_be_cut)
    : lowering_(lowering), builder_(lowering.builder), grid_(lowering.grid.value()) {
  if (!can_be_cut) return;
  cuts_ = {builder_.variable(), builder_.variable(), builder_.variable(ir::Type::Whole), builder_.variable()};
  builder_.in_path(builder_.program().init, [&] {
    builder_.set(cuts_->now, grid_.time(0));
    builder_.set(cuts_->position, 0);
  });
}

Value Piece::start() const { return cuts_ ? builder_.get(cuts_->now) : grid_.time(builder_.step_index()); }

Value Piece::length() const { return cuts_ ? builder_.get(cuts_->length) : grid_.dt(builder_.step_index()); }

Value Piece::number() const { return cuts_ ? builder_.get(cuts_->number) : 0.0; }

std::shared_ptr<const Clock> Piece::clock(double share) const {
  Clock clock = *grid_.clock_at([this] { return builder_.step_index(); });
  clock.t = [this, share] {
    if (!cuts_ && share == 1) return grid_.time(whole_add(builder_.step_index(), 1));
    const Value time = share == 0 ? start() : fma(share, length(), start());
    if (!cuts_) return lowering_.time_arithmetic.note_time(time, grid_.slack());
    const Value inside = fma(1 - 2 * share, grid_.hair(), time);
    // A piece that is shorter than a hair must not look back past its start, where t^-0.5 may have no value.
    return share > 0.5 ? max(inside, start() + grid_.hair()) : inside;
  };
  return std::make_shared<Clock>(clock);
}

std::shared_ptr<const Clock> Piece::clock_after(const std::function<Value()>& steps_taken) const {
  Clock clock = *grid_.clock_at(steps_taken);
  if (cuts_) {
    clock.t = [this] { return lowering_.time_arithmetic.note_time(start(), grid_.slack()); };
    clock.position = [this] { return builder_.get(cuts_->position); };
  }
  return std::make_shared<Clock>(clock);
}

Value Piece::ends_at_date() const {
  grid_.note_dates_are_read();
  const Value point = whole_add(builder_.step_index(), 1);
  return cuts_ ? equal(builder_.get(cuts_->position), point) & grid_.is_date(point) : grid_.is_date(point);
}

void Piece::begin(Value number) const { builder_.set(cuts_.value().number, number); }

void Piece::set_length(Value length) const { builder_.set(cuts_.value().length, length); }

void Piece::finish(Value ends_step) const {
  finish_at(select(ends_step, grid_.time(whole_add(builder_.step_index(), 1)), start() + length()), ends_step);
}

// Inside a step the position is no whole number, so no series or event is due there.
void Piece::finish_at(Value time, Value ends_step) const {
  builder_.set(cuts_.value().now, time);
  builder_.set(cuts_.value().position, builder_.step_index() + select(ends_step, 1, 0.5));
}

}  // namespace mcsim
