// The operations of the IR: on packs where that pays, else lane by lane.
#pragma once

#include "engine/cpu/kernels/control.hpp"
#include "engine/cpu/kernels/newton.hpp"
#include "rng/arithmetic.hpp"
#include "rng/laws.hpp"
#include "rng/math.hpp"

namespace mcsim::cpu::MCSIM_ISA {

using ir::Op;

/// ir::evaluate would do for all, but it is built without this instruction set's fma and rounding.
inline ScalarFunction scalar_function(Op op) {
  // clang-format off
#define MCSIM_SCALAR(value) return [](const double* x) -> double { return value; };
#define MCSIM_SCALAR_CASE(id, name, arity) case Op::id: MCSIM_SCALAR(rng::name(MCSIM_ARGUMENTS_##arity(x)))
#define MCSIM_TABLED_CASE(id, name, arity) case Op::id: MCSIM_SCALAR(ir::evaluate(Op::id, x))
  switch (op) {
    case Op::Add: case Op::WholeAdd: MCSIM_SCALAR(x[0] + x[1])
    case Op::Subtract: case Op::WholeSubtract: MCSIM_SCALAR(x[0] - x[1])
    case Op::Multiply: case Op::WholeMultiply: MCSIM_SCALAR(x[0] * x[1])
    case Op::Divide: MCSIM_SCALAR(x[0] / x[1])
    case Op::Negate: MCSIM_SCALAR(-x[0])
    case Op::Less: MCSIM_SCALAR(x[0] < x[1])
    case Op::LessEqual: MCSIM_SCALAR(x[0] <= x[1])
    case Op::Equal: MCSIM_SCALAR(x[0] == x[1])
    case Op::NotEqual: MCSIM_SCALAR(x[0] != x[1])
    case Op::Unordered: MCSIM_SCALAR(rng::is_nan(x[0]) || rng::is_nan(x[1]))
    case Op::And: MCSIM_SCALAR(x[0] != 0 && x[1] != 0)
    case Op::Or: MCSIM_SCALAR(x[0] != 0 || x[1] != 0)
    case Op::Not: MCSIM_SCALAR(x[0] == 0)
    case Op::Select: MCSIM_SCALAR(x[0] != 0 ? x[1] : x[2])
    case Op::Index: MCSIM_SCALAR(rng::safe_index(x[0], x[1]))
    case Op::Parameter: MCSIM_SCALAR(x[0])
    MCSIM_FUNCTIONS(MCSIM_SCALAR_CASE)
    MCSIM_TABLED_FUNCTIONS(MCSIM_TABLED_CASE)
  }
  // clang-format on
  return nullptr;
}

inline const Instruction* compute_scalar(const Instruction* i, Machine& m) {
  double x[ir::kMaxArity];
  for (int k = 0; k < i->arity; ++k) x[k] = m.scalars[i->x[k].index];
  m.scalars[i->out.index] = i->function(x);
  return i + 1;
}

inline const Instruction* compute_lanes(const Instruction* i, Machine& m) {
  LaneInput inputs[ir::kMaxArity];
  const int arity = i->arity;
  for (int k = 0; k < arity; ++k) inputs[k] = {m, i->x[k]};
  double* const out = m.vectors + i->out.index;
  for_active_lanes(m, [&](int lane) {
    double x[ir::kMaxArity];
    for (int k = 0; k < arity; ++k) x[k] = inputs[k][lane];
    out[lane] = i->function(x);
  });
  return i + 1;
}

template <Comparison C>
struct Compare {
  template <bool A, bool B>
  static const Instruction* run(const Instruction* i, Machine& m) {
    const Input<A> a(m, i->x[0]);
    const Input<B> b(m, i->x[1]);
    m.masks[i->out.index] = collect(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA { return compare<C>(a[lane], b[lane]); });
    return i + 1;
  }
};

struct Select {
  template <bool A, bool B>
  static const Instruction* run(const Instruction* i, Machine& m) {
    double* const out = m.vectors + i->out.index;
    const Chosen chosen(m, i->x[0]);
    const Input<A> a(m, i->x[1]);
    const Input<B> b(m, i->x[2]);
    for_strips(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
      const auto choose = chosen.strip(lane);
      for_packs([&](int k) MCSIM_LAMBDA { store(out + lane + k, choose(k, a[lane + k], b[lane + k])); });
    });
    return i + 1;
  }
};

/// out = x in the active lanes.
template <bool A>
MCSIM_INLINE void merge_strips(const Machine& m, double* out, const Input<A>& x) {
  for_strips(m, [&](std::ptrdiff_t lane)
                    MCSIM_LAMBDA { store_active(m, out, lane, [&](int k) MCSIM_LAMBDA { return x[lane + k]; }); });
}

struct Merge {
  template <bool A>
  static const Instruction* run(const Instruction* i, Machine& m) {
    merge_strips(m, m.vectors + i->out.index, Input<A>(m, i->x[0]));
    return i + 1;
  }
};

inline const Instruction* merge_flags(const Instruction* i, Machine& m) {
  Mask& out = m.masks[i->out.index];
  out = (flag(m, i->x[0]) & m.active) | (out & ~m.active);
  return i + 1;
}

inline const Instruction* copy_scalar(const Instruction* i, Machine& m) {
  m.scalars[i->out.index] = m.scalars[i->x[0].index];
  return i + 1;
}

template <Op O>
const Instruction* logic(const Instruction* i, Machine& m) {
  const Mask a = flag(m, i->x[0]);
  Mask& out = m.masks[i->out.index];
  if constexpr (O == Op::Not) out = ~a;
  if constexpr (O == Op::And) out = a & flag(m, i->x[1]);
  if constexpr (O == Op::Or) out = a | flag(m, i->x[1]);
  if constexpr (O == Op::Select) out = (a & flag(m, i->x[1])) | (~a & flag(m, i->x[2]));
  return i + 1;
}

inline Kernel copy_kernel(const Instruction& i) {
  if (i.out.bank == Bank::Scalars) return copy_scalar;
  if (i.out.bank == Bank::Masks) return merge_flags;
  if (i.opcode == Opcode::Merge) return for_banks<Merge, 1>(i.x);
  return for_banks<Map<decltype([](Pack x) { return x; })>, 1>(i.x);
}

/// rng::divide_by. The operation is so cheap that its test must be too, so it looks only at the quotients' exponents.
struct DivideBy {
  template <bool... IsVector>
  static const Instruction* run(const Instruction* i, Machine& m) {
    double* const out = m.vectors + i->out.index;
    with_inputs<IsVector...>(m, i->x, [&](const auto& x, const auto& d, const auto& inverse) MCSIM_LAMBDA {
      for_active_strips(m, [&](std::ptrdiff_t lane, u32 active) MCSIM_LAMBDA {
        Pack y[kStripPacks];
        WordPack outside = {};  // bit 61 or 62 is set by a size that is not from 2^-256 up to 2^256
        for_packs([&](int k) MCSIM_LAMBDA {
          outside |= bits(x[lane + k] * inverse[lane + k]) - bits(0x1p-256);
          y[k / kPackWidth] = rng::math::corrected_quotient(x[lane + k], d[lane + k], inverse[lane + k]);
        });
        if (lanes_with_sign(outside << 1 | outside << 2) != 0 &&
            has_rare_lane(active, [&](int k) MCSIM_LAMBDA { return x[lane + k] * inverse[lane + k]; })) {
          return MapOrdinary<Core, IsOrdinary>::with_rare_lanes(i, out, lane, active, x, d, inverse);
        }
        for_packs([&](int k) MCSIM_LAMBDA { store(out + lane + k, y[k / kPackWidth]); });
      });
    });
    return i + 1;
  }

  /// Idle lanes often hold zeros, which must not send their strip the slow way.
  template <class F>
  MCSIM_INLINE static bool has_rare_lane(u32 active, const F& quotient) {
    u32 rare = 0;
    for_packs([&](int k) MCSIM_LAMBDA {
      const WordPack outside = bits(quotient(k)) - bits(0x1p-256);
      rare |= lanes_with_sign(outside << 1 | outside << 2) << k;
    });
    return (rare & active) != 0;
  }

  struct Core {
    MCSIM_INLINE Pack operator()(Pack x, Pack d, Pack inverse) const { return rng::divide_by_core(x, d, inverse); }
  };
  struct IsOrdinary {
    MCSIM_INLINE Condition operator()(Pack x, Pack d, Pack inverse) const {
      return rng::divide_by_is_ordinary(x, d, inverse);
    }
  };
};

/// As rng::min and rng::max, with no blend: a word of ones is a NaN too.
MCSIM_INLINE Pack min(Pack a, Pack b) { return real(bits(b < a ? b : a) | WordPack(b != b)); }
MCSIM_INLINE Pack max(Pack a, Pack b) { return real(bits(b > a ? b : a) | WordPack(b != b)); }

/// As rng::modulo, where one turn of its long division is enough.
MCSIM_INLINE Condition modulo_is_ordinary(Pack x, Pack y) {
  return (rng::abs(x) < rng::abs(y) * 0x1p50) & (rng::abs(y) < rng::infinity());
}
MCSIM_INLINE Pack modulo_core(Pack x, Pack y) {
  const Pack rest = rng::fma(-floor(rng::abs(x) / rng::abs(y)), rng::abs(y), rng::abs(x));
  const Pack size = rest < 0 ? rest + rng::abs(y) : rest;
  const Pack left = x < 0 ? -size : size;
  return size == 0 ? rng::math::times_sign(Pack{}, y) : (x < 0) == (y < 0) ? left : left + y;
}

/// As rng::floor_divide.
MCSIM_INLINE Pack floor_divide(Pack x, Pack y) {
  const Pack quotient = x / y;
  const Pack left = quotient == 0 ? x : rng::fma(-quotient, y, x);
  const Condition is_whole = (floor(quotient) == quotient) & (rng::abs(quotient) < 0x1p53);
  return is_whole & (left != 0) & ((left < 0) != (y < 0)) ? quotient - 1 : floor(quotient);
}

inline Kernel compute_kernel(const Instruction& i) {
  if (i.out.bank == Bank::Scalars) return compute_scalar;
    // clang-format off
#define MCSIM_PACKED(function) [](auto... x) MCSIM_LAMBDA { return function(x...); }
#define MCSIM_ORDINARY(id, name, arity) \
  case Op::id: return map_ordinary<arity>(i, MCSIM_PACKED(rng::name##_core), MCSIM_PACKED(rng::name##_is_ordinary));
  switch (i.op) {
    case Op::Add: case Op::WholeAdd: return map<2>(i, [](Pack a, Pack b) { return a + b; });
    case Op::Subtract: case Op::WholeSubtract: return map<2>(i, [](Pack a, Pack b) { return a - b; });
    case Op::Multiply: case Op::WholeMultiply: return map<2>(i, [](Pack a, Pack b) { return a * b; });
    case Op::Divide: case Op::Sqrt: return divider_kernel(i);
    case Op::Negate: return map<1>(i, [](Pack a) { return -a; });
    case Op::Index: return map<2>(i, [](Pack a, Pack n) { return (a > 0) & (a < n) & (floor(a) == a) ? a : Pack{}; });
    case Op::Abs: return map<1>(i, MCSIM_PACKED(rng::abs));
    case Op::Min: return map<2>(i, MCSIM_PACKED(min));
    case Op::Max: return map<2>(i, MCSIM_PACKED(max));
    case Op::Pos: return map<1>(i, MCSIM_PACKED(rng::pos));
    case Op::Sign: return map<1>(i, MCSIM_PACKED(rng::sign));
    case Op::Floor: return map<1>(i, MCSIM_PACKED(floor));
    case Op::Ceil: return map<1>(i, MCSIM_PACKED(ceil));
    case Op::Round: return map<1>(i, MCSIM_PACKED(round));
    case Op::CosTurns: return map<1>(i, MCSIM_PACKED(rng::cos_turns));
    case Op::WholePart: return map<1>(i, [](Pack a) { return a > 0 ? floor(a < 0x1p30 ? a : Pack{} + 0x1p30) : Pack{}; });
    case Op::Modulo: return map_ordinary<2>(i, MCSIM_PACKED(modulo_core), MCSIM_PACKED(modulo_is_ordinary));
    case Op::FloorDivide: return map<2>(i, MCSIM_PACKED(floor_divide));
    case Op::Fma: return map<3>(i, MCSIM_PACKED(rng::fma));
    case Op::Less: return for_banks<Compare<Comparison::Less>, 2>(i.x);
    case Op::LessEqual: return for_banks<Compare<Comparison::LessEqual>, 2>(i.x);
    case Op::Equal: return for_banks<Compare<Comparison::Equal>, 2>(i.x);
    case Op::NotEqual: return for_banks<Compare<Comparison::NotEqual>, 2>(i.x);
    case Op::Unordered: return for_banks<Compare<Comparison::Unordered>, 2>(i.x);
    case Op::And: return logic<Op::And>;
    case Op::Or: return logic<Op::Or>;
    case Op::Not: return logic<Op::Not>;
    case Op::Select: return i.out.bank == Bank::Masks ? logic<Op::Select> : for_banks<Select, 2>(i.x + 1);
    MCSIM_ORDINARY(Exp, exp, 1) MCSIM_ORDINARY(Expm1, expm1, 1) MCSIM_ORDINARY(Log, log, 1)
    MCSIM_ORDINARY(Log1p, log1p, 1) MCSIM_ORDINARY(Pow, pow, 2) MCSIM_ORDINARY(Sin, sin, 1) MCSIM_ORDINARY(Cos, cos, 1)
    MCSIM_ORDINARY(NormCdf, norm_cdf, 1) MCSIM_ORDINARY(NormPpf, norm_ppf, 1)
    case Op::DivideBy: return for_banks<DivideBy, 3>(i.x);
    default: return compute_lanes;
  }
  // clang-format on
}

}  // namespace mcsim::cpu::MCSIM_ISA
