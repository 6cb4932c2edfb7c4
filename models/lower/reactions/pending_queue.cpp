#include "models/lower/reactions/pending_queue.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace mcsim {

using ir::Value;

PendingQueue::PendingQueue(ir::Builder& builder, int capacity, OnMove on_move)
    : builder_(builder),
      capacity_(capacity),
      levels_(static_cast<int>(std::bit_width(static_cast<unsigned>(capacity)))),
      on_move_(std::move(on_move)),
      times_(builder.array(capacity + 1)),
      tags_(builder.array(capacity + 1)),
      size_(builder.variable(ir::Type::Whole)) {
  builder.set(size_, 0);
  builder.store(times_, 0, HUGE_VAL);
  builder.store(tags_, 0, 0);
}

void PendingQueue::set_tag(Value place, Value tag) const {
  builder_.store(tags_, place, tag);
  if (on_move_) on_move_(tag, place);
}

void PendingQueue::put(Value place, Value time, Value tag) const {
  builder_.store(times_, place, time);
  set_tag(place, tag);
}

Value PendingQueue::rise(Value hole, Value time) const {
  const ir::Variable place = builder_.variable(ir::Type::Whole);
  builder_.set(place, hole);
  builder_.loop(levels_, [&](Value, ir::Label search) {
    const Value here = builder_.get(place), parent = safe_index(floor((here - 1) * 0.5), capacity_);
    const Value above = builder_.load(times_, parent);
    builder_.branch(equal(here, 0) | (above <= time), [&] { builder_.leave(search); });
    put(here, above, tag_at(parent));
    builder_.set(place, parent);
  });
  return builder_.get(place);
}

Value PendingQueue::sink(Value hole, Value time) const {
  const ir::Variable place = builder_.variable(ir::Type::Whole);
  const Value end = size();
  builder_.set(place, hole);
  builder_.loop(levels_, [&](Value, ir::Label search) {
    const Value here = builder_.get(place), first = whole_add(whole_multiply(here, 2), 1);
    const Value left = select(first < end, first, end), right = select(first < end, whole_add(first, 1), end);
    const Value of_left = builder_.load(times_, left), of_right = builder_.load(times_, right);
    const Value child = select(of_right < of_left, right, left), below = min(of_left, of_right);
    builder_.branch(!(below < time), [&] { builder_.leave(search); });
    put(here, below, tag_at(child));
    builder_.set(place, child);
  });
  return builder_.get(place);
}

void PendingQueue::add(Value time, Value tag) const {
  const Value last = safe_index(size(), capacity_), end = whole_add(last, 1);
  builder_.set(size_, end);
  builder_.store(times_, end, HUGE_VAL);
  put(rise(last, time), time, tag);
}

void PendingQueue::remove(Value place) const {
  const Value last = safe_index(whole_subtract(size(), 1), capacity_);
  const Value time = builder_.load(times_, last), tag = tag_at(last);
  builder_.set(size_, last);
  builder_.store(times_, last, HUGE_VAL);
  builder_.branch(place < last, [&] { put(sink(place.is(0) ? place : rise(place, time), time), time, tag); });
}

}  // namespace mcsim
