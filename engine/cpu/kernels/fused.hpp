// Two operations in one pass over the lanes. A simple pass is bound by its stores, so the second comes almost free.
#pragma once

#include "engine/cpu/kernels/compute.hpp"

namespace mcsim::cpu::MCSIM_ISA {

template <Op Inner, Outer O>
struct Fusion {
  MCSIM_INLINE Pack operator()(Pack a, Pack b, Pack c, Pack d = Pack{}) const {
    const Pack term = Inner == Op::Add ? a + b : Inner == Op::Subtract ? a - b : a * b;
    if constexpr (O == Outer::Sum) return term + c;
    if constexpr (O == Outer::Product) return term * c;
    if constexpr (O == Outer::Minuend) return term - c;
    if constexpr (O == Outer::Subtrahend) return c - term;
    if constexpr (O == Outer::Factor) return rng::fma(term, c, d);
    if constexpr (O == Outer::Addend) return rng::fma(c, d, term);
  }
};

/// A and B are the banks of the term's inputs. Of two inputs that commute, the compiler puts a vector first.
template <Op Inner, bool A, bool B>
Kernel fusion_kernel(const Instruction& i) {
  const Register* const rest = i.x + 2;
  // clang-format off
  switch (i.outer) {
    case Outer::Sum: return for_banks<Map<Fusion<Inner, Outer::Sum>>, 1, A, B>(rest);
    case Outer::Product: return for_banks<Map<Fusion<Inner, Outer::Product>>, 1, A, B>(rest);
    case Outer::Minuend: return for_banks<Map<Fusion<Inner, Outer::Minuend>>, 1, A, B>(rest);
    case Outer::Subtrahend: return for_banks<Map<Fusion<Inner, Outer::Subtrahend>>, 1, A, B>(rest);
    case Outer::Factor: return for_banks<Map<Fusion<Inner, Outer::Factor>>, 2, A, B>(rest);
    case Outer::Addend: return for_banks<Map<Fusion<Inner, Outer::Addend>>, 1, A, B, true>(rest + 1);
    default: return nullptr;
  }
  // clang-format on
}

template <Op Inner>
Kernel fusion_kernel(const Instruction& i) {
  if constexpr (Inner == Op::Subtract) {
    if (i.x[0].bank != Bank::Vectors) return fusion_kernel<Inner, false, true>(i);
  }
  return i.x[1].bank == Bank::Vectors ? fusion_kernel<Inner, true, true>(i) : fusion_kernel<Inner, true, false>(i);
}

struct SelectAndAdd {
  template <bool... IsVector>
  static const Instruction* run(const Instruction* i, Machine& m) {
    double* const out = m.vectors + i->out.index;
    const Chosen chosen(m, i->x[0]);
    with_inputs<IsVector...>(m, i->x + 1, [&](const auto& a, const auto& b, const auto& term) MCSIM_LAMBDA {
      for_strips(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
        const auto choose = chosen.strip(lane);
        for_packs([&](int k)
                      MCSIM_LAMBDA { store(out + lane + k, choose(k, a[lane + k], b[lane + k]) + term[lane + k]); });
      });
    });
    return i + 1;
  }
};

/// Of three scalars, with the sum's other input if there is one.
struct Choice {
  template <bool... IsVector>
  static const Instruction* run(const Instruction* i, Machine& m) {
    double* const out = m.vectors + i->out.index;
    const Chosen inner(m, i->x[0]);
    const Chosen outer(m, i->x[3]);
    const Pack a = Input<false>(m, i->x[4])[0];
    const Pack b = Input<false>(m, i->x[1])[0];
    const Pack c = Input<false>(m, i->x[2])[0];
    [&](const auto&... term) MCSIM_LAMBDA {
      for_strips(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
        const auto choose_inner = inner.strip(lane);
        const auto choose_outer = outer.strip(lane);
        for_packs([&](int k) MCSIM_LAMBDA {
          store(out + lane + k, (choose_outer(k, a, choose_inner(k, b, c)) + ... + term[lane + k]));
        });
      });
    }(Input<IsVector>(m, i->x[5])...);
    return i + 1;
  }
};

/// A scalar in the chosen lanes, and a product in the others. Most steps of a sweep backwards are such.
struct ProductUnlessChosen {
  template <bool B>
  static const Instruction* run(const Instruction* i, Machine& m) {
    double* const out = m.vectors + i->out.index;
    const Input<true> a(m, i->x[0]);
    const Input<B> b(m, i->x[1]);
    const Chosen chosen(m, i->x[2]);
    const Pack other = Input<false>(m, i->x[3])[0];
    for_strips(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
      const auto choose = chosen.strip(lane);
      for_packs([&](int k) MCSIM_LAMBDA { store(out + lane + k, choose(k, other, a[lane + k] * b[lane + k])); });
    });
    return i + 1;
  }
};

/// Every check that a number is finite is one.
struct SizeBelow {
  template <bool B>
  static const Instruction* run(const Instruction* i, Machine& m) {
    const Input<true> a(m, i->x[0]);
    const Input<B> b(m, i->x[1]);
    m.masks[i->out.index] = collect(
        m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA { return compare<Comparison::Less>(rng::abs(a[lane]), b[lane]); });
    return i + 1;
  }
};

inline Kernel fused_kernel(const Instruction& i) {
  if (i.outer == Outer::Below) return for_banks<SizeBelow, 1>(i.x + 1);
  if (i.outer == Outer::Choice) return i.op == Op::Select ? Choice::run<> : for_banks<ProductUnlessChosen, 1>(i.x + 1);
  if (i.outer == Outer::ChoiceAndSum) return for_banks<Choice, 1>(i.x + 5);
  if (i.op == Op::Select) return for_banks<SelectAndAdd, 3>(i.x + 1);
  if (i.op == Op::Abs) return map<2>(i, [](Pack a, Pack term) { return rng::abs(a) + term; });
  if (i.op == Op::Add) return fusion_kernel<Op::Add>(i);
  return i.op == Op::Subtract ? fusion_kernel<Op::Subtract>(i) : fusion_kernel<Op::Multiply>(i);
}

}  // namespace mcsim::cpu::MCSIM_ISA
