#include "models/lower/reactions/rosters.hpp"

#include <bit>

namespace mcsim {

using ir::Value;

Rosters::Rosters(ir::Builder& builder, int lists, int capacity)
    : builder_(builder),
      slots_(capacity + 1),
      lasts_(builder.array(lists)),
      belows_(builder.array(slots_)),
      jumps_(builder.array(slots_)),
      depths_(builder.array(slots_)),
      used_(builder.variable(ir::Type::Whole)),
      freed_(builder.variable(ir::Type::Whole)) {
  builder.loop(lists, [&](Value list, ir::Label) { builder.store(lasts_, list, 0); });
  for (const ir::ArrayId array : {belows_, jumps_, depths_}) builder.store(array, 0, 0);
  builder.set(used_, 0);
  builder.set(freed_, 0);
}

Value Rosters::grow(Value list) const {
  const Value freed = builder_.get(freed_), used = builder_.get(used_);
  const Value slot = select(freed > 0, freed, safe_index(whole_add(used, 1), slots_));
  builder_.set(used_, select(freed > 0, used, slot));
  builder_.set(freed_, link(belows_, freed));

  // Two jumps of equal length are bridged by a new one.
  const Value below = link(lasts_, list), once = link(jumps_, below), twice = link(jumps_, once);
  const Value depth = builder_.load(depths_, below), middle = builder_.load(depths_, once);
  builder_.store(jumps_, slot, select(equal(depth - middle, middle - builder_.load(depths_, twice)), twice, below));
  builder_.store(belows_, slot, below);
  builder_.store(depths_, slot, depth + 1);
  builder_.store(lasts_, list, slot);
  return slot;
}

Value Rosters::shrink(Value list) const {
  const Value last = link(lasts_, list);
  builder_.store(lasts_, list, link(belows_, last));
  builder_.store(belows_, last, builder_.get(freed_));
  builder_.set(freed_, last);
  return last;
}

Value Rosters::slot_at(Value list, Value rank) const {
  const int most_steps = 3 * static_cast<int>(std::bit_width(static_cast<unsigned>(slots_)));
  const ir::Variable slot = builder_.variable(ir::Type::Whole);
  builder_.set(slot, link(lasts_, list));
  builder_.loop(most_steps, [&](Value, ir::Label search) {
    const Value here = builder_.get(slot), jump = link(jumps_, here);
    builder_.branch(builder_.load(depths_, here) <= rank + 1, [&] { builder_.leave(search); });
    builder_.set(slot, select(builder_.load(depths_, jump) > rank, jump, link(belows_, here)));
  });
  return builder_.get(slot);
}

}  // namespace mcsim
