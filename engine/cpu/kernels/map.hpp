// Kernels that apply a function of packs to the instruction's inputs.
#pragma once

#include "engine/cpu/kernels/strip.hpp"

namespace mcsim::cpu::MCSIM_ISA {

/// Calls f with the instruction's inputs.
template <bool A, bool... Rest, class F>
MCSIM_INLINE void with_inputs(const Machine& m, const Register* x, const F& f) {
  const Input<A> first(m, *x);
  if constexpr (sizeof...(Rest) == 0) {
    f(first);
  } else {
    with_inputs<Rest...>(m, x + 1, [&](const auto&... rest) MCSIM_LAMBDA { f(first, rest...); });
  }
}

/// out = F(x...), which is cheap and safe in any lane.
template <class F>
struct Map {
  template <bool... IsVector>
  static const Instruction* run(const Instruction* i, Machine& m) {
    double* const out = m.vectors + i->out.index;
    with_inputs<IsVector...>(m, i->x, [&](const auto&... x) MCSIM_LAMBDA {
      for_strips(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
        for_packs([&](int k) MCSIM_LAMBDA { store(out + lane + k, F{}(x[lane + k]...)); });
      });
    });
    return i + 1;
  }
};

/// out = Core(x...) where IsOrdinary(x...), and the scalar function in the other active lanes.
template <class Core, class IsOrdinary>
struct MapOrdinary {
  template <bool... IsVector>
  static const Instruction* run(const Instruction* i, Machine& m) {
    double* const out = m.vectors + i->out.index;
    with_inputs<IsVector...>(m, i->x, [&](const auto&... x) MCSIM_LAMBDA {
      for_active_strips(m, [&](std::ptrdiff_t lane, u32 active) MCSIM_LAMBDA {
        Condition all = ~Condition{};
        for_packs([&](int k) MCSIM_LAMBDA { all &= IsOrdinary{}(x[lane + k]...); });
        if (lanes_where(all) != kWholePack) return with_rare_lanes(i, out, lane, active, x...);
        Pack y[kStripPacks];
        for_packs([&](int k) MCSIM_LAMBDA { y[k / kPackWidth] = Core{}(x[lane + k]...); });
        for_packs([&](int k) MCSIM_LAMBDA { store(out + lane + k, y[k / kPackWidth]); });
      });
    });
    return i + 1;
  }

  template <class... Inputs>
  __attribute__((noinline)) static void with_rare_lanes(const Instruction* i, double* out, std::ptrdiff_t lane,
                                                        u32 active, Inputs... x) {
    for (; active != 0; active >>= kPackWidth, lane += kPackWidth) {
      Pack y = Core{}(x[lane]...);
      for_lanes(active & lanes_where(~IsOrdinary{}(x[lane]...)), [&](int k) {
        const double arguments[] = {x[lane][k]...};
        y[k] = i->function(arguments);
      });
      store(out + lane, y);
    }
  }
};

template <int Arity, class F>
Kernel map(const Instruction& i, F /*function*/) {
  if constexpr (Arity == 1) return Map<F>::template run<true>;
  if constexpr (Arity > 1) return for_banks<Map<F>, Arity>(i.x);
}

template <int Arity, class Core, class IsOrdinary>
Kernel map_ordinary(const Instruction& i, Core /*core*/, IsOrdinary /*is_ordinary*/) {
  if constexpr (Arity == 1) return MapOrdinary<Core, IsOrdinary>::template run<true>;
  if constexpr (Arity > 1) return for_banks<MapOrdinary<Core, IsOrdinary>, Arity>(i.x);
}

}  // namespace mcsim::cpu::MCSIM_ISA
