// Control flow. A lane that does not take a branch, has left a loop or has failed is simply not active.
#pragma once

#include "engine/cpu/kernels/strip.hpp"

namespace mcsim::cpu::MCSIM_ISA {

/// False if there are no lanes.
MCSIM_INLINE bool activate(Machine& m, Mask lanes) {
  m.active = lanes;
  if (lanes == 0) return false;
  const auto low = static_cast<u64>(lanes);
  const auto high = static_cast<u64>(lanes >> 64);
  m.begin = (low != 0 ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high)) & -kStrip;
  m.end = high != 0 ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll(low);
  return true;
}

MCSIM_INLINE const Instruction* go_on(const Instruction* i, Machine& m, Mask lanes) {
  return activate(m, lanes) ? i + 1 : i + i->target;
}

/// Moves these lanes from the active set to the instruction's mask.
MCSIM_INLINE const Instruction* set_aside(const Instruction* i, Machine& m, Mask lanes) {
  lanes &= m.active;
  if (lanes == 0) return i + 1;
  m.masks[i->out.index] |= lanes;
  return go_on(i, m, m.active & ~lanes);
}

inline const Instruction* branch(const Instruction* i, Machine& m) {
  const Mask taken = flag(m, i->x[0]);
  m.masks[i->out.index] = m.active & ~taken;
  return go_on(i, m, m.active & taken);
}

inline const Instruction* otherwise(const Instruction* i, Machine& m) {
  const Mask waiting = m.masks[i->out.index];
  m.masks[i->out.index] = m.active;
  return go_on(i, m, waiting);
}

inline const Instruction* leave(const Instruction* i, Machine& m) { return set_aside(i, m, flag(m, i->x[0])); }

inline const Instruction* join(const Instruction* i, Machine& m) {
  return go_on(i, m, m.active | m.masks[i->out.index]);
}

inline const Instruction* enter(const Instruction* i, Machine& m) {
  m.masks[i->out.index] = 0;
  m.scalars[i->x[0].index] = 0;
  return i + 1;
}

/// The lanes where lanes_of(lane) says so, for the pack at each lane.
template <class F>
MCSIM_INLINE Mask collect(const Machine& m, const F& lanes_of) {
  u64 halves[2] = {};
  for_strips(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
    u64 strip = 0;
    for_packs([&](int k) MCSIM_LAMBDA { strip |= lanes_of(lane + k) << k; });
    strip <<= lane & 63;
    halves[0] |= lane < 64 ? strip : 0;
    halves[1] |= lane < 64 ? 0 : strip;
  });
  return static_cast<Mask>(halves[1]) << 64 | halves[0];
}

inline const Instruction* turn(const Instruction* i, Machine& m) {
  if (i->x[1].bank == Bank::Scalars) {
    return m.scalars[i->x[0].index] < m.scalars[i->x[1].index] ? i + 1 : set_aside(i, m, m.active);
  }
  const Input<false> counter(m, i->x[0]);
  const Input<true> count(m, i->x[1]);
  return set_aside(i, m, collect(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
                     return compare<Comparison::LessEqual>(count[lane], counter[lane]);
                   }));
}

inline const Instruction* repeat(const Instruction* i, Machine& m) {
  if (m.active == 0) return i + 1;
  const bool due = --m.countdown <= 0 || __atomic_load_n(m.abort, __ATOMIC_RELAXED);
  if (due && !activate(m, m.poll(m.owner, m.active))) return i + 1;
  m.scalars[i->x[0].index] += 1;
  return i + i->target;
}

inline const Instruction* count_steps(const Instruction* i, Machine& m) {
  double* const steps = m.vectors + i->x[0].index;
  const auto count = [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
    const Pack next = load(steps + lane) + 1;
    store(steps + lane, next);
    return next;
  };
  if (static_cast<double>(m.steps_taken + 1) < m.scalars[i->x[1].index]) {
    for_strips(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA { for_packs([&](int k) MCSIM_LAMBDA { count(lane + k); }); });
    m.masks[i->out.index] = 0;
    return i + 1;
  }
  const Input<false> most(m, i->x[1]);
  m.masks[i->out.index] = collect(
      m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA { return compare<Comparison::LessEqual>(most[lane], count(lane)); });
  return i + 1;
}

inline const Instruction* stop(const Instruction*, Machine&) { return nullptr; }

inline Mask execute(const Instruction* next, Machine& m, Mask lanes) {
  if (!activate(m, lanes)) return 0;
  while (next != nullptr) next = next->kernel(next, m);
  return m.active;
}

}  // namespace mcsim::cpu::MCSIM_ISA
