#include "models/lower/time/pending_firings.hpp"

#include <fmt/core.h>

#include <cmath>

namespace mcsim {

using ir::Value;

namespace {

/// A row holds the time, the round, and then what is kept.
constexpr int kRoundColumn = 1, kFirstKeptColumn = 2;
constexpr double kMostPendingValues = 1e7;

}  // namespace

PendingFirings::PendingFirings(ir::Builder& builder, int capacity)
    : builder_(builder),
      capacity_(capacity),
      head_(builder.variable(ir::Type::Whole)),
      count_(builder.variable(ir::Type::Whole)),
      first_time_(builder.variable()),
      first_round_(builder.variable()) {
  builder.in_path(builder.program().init, [&] { clear(); });
}

Value PendingFirings::is_full() const { return builder_.get(count_) >= capacity_; }

void PendingFirings::clear() const {
  builder_.set(head_, 0);
  builder_.set(count_, 0);
  builder_.set(first_time_, HUGE_VAL);
  builder_.set(first_round_, 0);
}

Value PendingFirings::wrapped(Value slot) const {
  return safe_index(select(slot < capacity_, slot, slot - capacity_), capacity_);
}

Value PendingFirings::row_at(Value place) const {
  return capacity_ == 1 ? 0.0 : whole_multiply(wrapped(builder_.get(head_) + place), width_);
}

void PendingFirings::note_first() const {
  const Value row = row_at(0);
  builder_.set(first_time_, builder_.load(rows_.value(), row));
  builder_.set(first_round_, builder_.load(rows_.value(), whole_add(row, kRoundColumn)));
}

/// Moves back the rows that are later than this time, and emits the offset of the one that is then free.
Value PendingFirings::make_room(Value time) const {
  if (capacity_ == 1) return 0;
  const ir::ArrayId rows = rows_.value();
  const ir::Variable free = builder_.variable();
  builder_.set(free, builder_.get(count_));
  builder_.loop(builder_.get(count_), [&](Value, ir::Label search) {
    const Value place = builder_.get(free);
    const Value from = row_at(place - 1), to = row_at(place);
    builder_.branch(builder_.load(rows, from) <= time, [&] { builder_.leave(search); });
    repeat(builder_, width_,
           [&](Value i) { builder_.store(rows, whole_add(to, i), builder_.load(rows, whole_add(from, i))); });
    builder_.set(free, place - 1);
  });
  return row_at(builder_.get(free));
}

void PendingFirings::add(const Firing& firing, Value slack) {
  if (!rows_) {
    width_ = kFirstKeptColumn;
    for (const Tensor& value : firing.kept) width_ += shapes_.emplace_back(value.shape()).size();
    if (static_cast<double>(width_) * capacity_ > kMostPendingValues) {
      throw InputError(builder_.position(),
                       fmt::format("{} pending firings that keep {} numbers each are too many for one path", capacity_,
                                   width_ - kFirstKeptColumn),
                       "lower run.max_pending");
    }
    rows_ = builder_.array(width_ * capacity_);
    // The IR asks that a store come before any load in the text, though make_room() reads no row of an empty ring.
    builder_.in_path(builder_.program().init, [&] { builder_.store(*rows_, 0, 0); });
  }
  const Value row = make_room(firing.time + slack);
  builder_.store(*rows_, row, firing.time);
  builder_.store(*rows_, whole_add(row, kRoundColumn), firing.round);
  Value start = whole_add(row, kFirstKeptColumn);
  for (const Tensor& value : firing.kept) {
    for_each_element(builder_, value.shape(), [&](Value i, Value j) {
      const Value element = whole_add(whole_multiply(i, value.shape().columns), j);
      builder_.store(*rows_, whole_add(start, element), value.at(i, j));
    });
    start = whole_add(start, value.shape().size());
  }
  builder_.set(count_, whole_add(builder_.get(count_), 1));
  note_first();
}

std::vector<Tensor> PendingFirings::take() const {
  std::vector<Tensor> kept;
  Value start = whole_add(row_at(0), kFirstKeptColumn);
  for (const Shape shape : shapes_) {
    kept.push_back(Tensor::in_array(builder_, shape, rows_.value(), start));
    start = whole_add(start, shape.size());
  }
  const auto move_on = [&] {
    builder_.set(head_, wrapped(builder_.get(head_) + 1));
    builder_.set(count_, whole_subtract(builder_.get(count_), 1));
    note_first();
  };
  capacity_ == 1 ? clear() : builder_.branch(builder_.get(count_) > 1, move_on, [&] { clear(); });
  return kept;
}

}  // namespace mcsim
