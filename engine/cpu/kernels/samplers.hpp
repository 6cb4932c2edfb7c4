// The samplers that reject. Most draws are settled by the first try, which is made here on packs, with the same
// operations as in rng/laws/. A lane that it does not settle starts again in the sampler itself.
#pragma once

#include "engine/cpu/kernels/draws.hpp"
#include "rng/laws.hpp"

namespace mcsim::cpu::MCSIM_ISA {

/// As rng::Attempts, for a pack of draws.
class FirstTry {
 public:
  MCSIM_INLINE FirstTry(const Instruction* i, const Machine& m, std::ptrdiff_t lane, u32 active)
      : i_(i), m_(m), lane_(lane), good_(active & kWholePack) {}

  /// The lanes that are active and have met every condition so far.
  MCSIM_INLINE u32 good() const { return good_; }
  MCSIM_INLINE void require(Condition condition) { good_ &= lanes_where(condition); }
  MCSIM_INLINE bool any(Condition condition) const { return (good_ & lanes_where(condition)) != 0; }

  MCSIM_INLINE Pack argument(int k) const { return input(2 + k); }

  /// The next block of the lanes that `take` one.
  MCSIM_INLINE Words next(Condition take = ~Condition{}) {
    attempt_ -= WordPack(take);
    Blocks<1> block;
    block.set(0, paths_at(m_, lane_), m_.base_path >> 32, to_words(input(0)), to_words(input(1)), attempt_);
    block.encrypt(m_.sites[i_->target]);
    return {block.first(0), block.second(0)};
  }

  /// Of a word that falls in a layer, which is required of the lanes that `take` it.
  template <Law L>
  MCSIM_INLINE Pack ziggurat(WordPack word, Condition take = ~Condition{}) {
    const auto& tables = *static_cast<const rng::Ziggurats*>(m_.ziggurats);
    const rng::Ziggurat& table = L == Law::Normal ? tables.normal : tables.exponential;
    require((rng::ziggurat_slot(word) < table.layers) | ~take);
    return in_layer<L>(word, edges_at(table.edge, slots_of(word, word)));
  }

  /// Likewise, of an ordinary argument.
  MCSIM_INLINE Pack exp(Pack x, Condition take) {
    require(rng::exp_is_ordinary(x) | ~take);
    return rng::exp_core(x);
  }

 private:
  MCSIM_INLINE Pack input(int k) const {
    const Register r = i_->x[k];
    return r.bank == Bank::Vectors ? Input<true>(m_, r)[lane_] : Input<false>(m_, r)[lane_];
  }

  const Instruction* i_;
  const Machine& m_;
  std::ptrdiff_t lane_;
  u32 good_;
  WordPack attempt_ = {};
};

/// As rng::laws::GammaParts.
struct GammaPacks {
  Pack body, fall;
};

MCSIM_INLINE GammaPacks try_gamma_parts(FirstTry& draw, Pack shape) {
  const Pack one = rng::splat<Pack>(1);
  const Condition small = shape < 1;
  const Pack d = (small ? shape + 1 : shape) - 1.0 / 3;
  const Pack c = 1 / (3 * rng::sqrt(d));
  const auto [first, second] = draw.next();
  const Pack t = c * draw.ziggurat<Law::Normal>(first);
  const Pack root = 1 + t;
  const Condition squeezed = (1 - rng::uniform(second)) * (t < 0 ? root : one) > 0.75 * (d * t * t) * (t * t);
  draw.require((shape > 0) & (shape < rng::infinity()) & (root > 0) & squeezed);
  const Pack body = t > -0.25 ? rng::fma(d, t * rng::fma(t, t + 3, 3 * one), d) : d * root * root * root;
  if (!draw.any(small)) return {body, Pack{}};
  return {body, small ? draw.ziggurat<Law::Exponential>(draw.next(small).first, small) : Pack{}};
}

/// As rng::laws::count_by_inversion, in the lanes that `take` it.
template <class LogZeroMass>
MCSIM_INLINE Pack try_inversion(FirstTry& draw, Condition take, WordPack word, Pack mean, Pack rate, Pack decline,
                                const LogZeroMass& log_zero_mass) {
  Pack left = rng::uniform(word);
  take &= left >= 1 - mean;
  Pack count = {};
  if (!draw.any(take)) return count;
  Pack mass = rng::exp_core(log_zero_mass());
  take &= left >= mass;
  for (double k = 0; k < 150 && draw.any(take); k += 1) {
    left = (left - mass) * (k + 1);
    mass *= rng::fma(rng::splat<Pack>(-k), decline, rate);
    count = take ? count + 1 : count;
    take &= ~(left < mass);
  }
  draw.require(~take);
  return count;
}

/// The draws of the lanes that are still good afterwards. A law with no first try leaves none.
template <Law L>
MCSIM_INLINE Pack first_try(FirstTry& draw) {
  draw.require(Condition{});
  return Pack{};
}

template <>
MCSIM_INLINE Pack first_try<Law::Gamma>(FirstTry& draw) {
  const Pack shape = draw.argument(0);
  const auto [body, fall] = try_gamma_parts(draw, shape);
  if (!draw.any(shape < 1)) return body;
  return shape < 1 ? body * draw.exp(-fall / shape, shape < 1) : body;
}

template <>
MCSIM_INLINE Pack first_try<Law::Beta>(FirstTry& draw) {
  const Pack a = draw.argument(0);
  const Pack b = draw.argument(1);
  const GammaPacks x = try_gamma_parts(draw, a);
  const GammaPacks y = try_gamma_parts(draw, b);
  Pack odds = x.body / y.body;
  if (const Pack least = rng::min(a, b); draw.any(least < 1)) {
    odds = least < 1 ? odds * draw.exp((y.fall * (least / b) - x.fall * (least / a)) / least, least < 1) : odds;
  }
  const Pack nearer = rng::min(odds, rng::splat<Pack>(1)) / (1 + odds);
  return odds < 1 ? nearer : 1 - nearer;
}

template <>
MCSIM_INLINE Pack first_try<Law::StudentScale>(FirstTry& draw) {
  const Pack df = draw.argument(0);
  const auto [body, fall] = try_gamma_parts(draw, 0.5 * df);
  const Pack scale = rng::sqrt(0.5 * df / body);
  if (!draw.any(df < 2)) return scale;
  return df < 2 ? scale * draw.exp(fall / df, df < 2) : scale;
}

/// As the squeeze of rng::laws::count_by_rejection, with the hat's a, b and centre, in the lanes that `take` it.
MCSIM_INLINE Pack try_squeeze(FirstTry& draw, Condition take, Words words, Pack a, Pack b, Pack centre, Pack squeeze) {
  const Pack u = rng::uniform(words.first) - 0.5;
  draw.require(~take | ((rng::abs(u) <= 0.43) & (rng::uniform(words.second) <= squeeze)));
  return floor(rng::fma(2 * a / (0.5 - rng::abs(u)) + b, u, centre));
}

template <>
MCSIM_INLINE Pack first_try<Law::Poisson>(FirstTry& draw) {
  const Pack mean = draw.argument(0);
  draw.require((mean >= 0) & (mean < rng::infinity()));
  const Words words = draw.next();
  const Condition large = mean >= rng::laws::kInversionLimit;
  const Pack count = try_inversion(draw, ~large, words.first, mean, mean, Pack{}, [&] { return -mean; });
  if (!draw.any(large)) return count;
  const Pack b = 0.931 + 2.53 * rng::sqrt(mean);
  const Pack offset =
      try_squeeze(draw, large, words, 0.02483 * b - 0.059, b, mean - floor(mean) + 0.445, 0.9277 - 3.6224 / (b - 2));
  return large ? floor(mean) + offset : count;
}

template <>
MCSIM_INLINE Pack first_try<Law::Binomial>(FirstTry& draw) {
  const Pack n = draw.argument(0);
  const Pack chance = draw.argument(1);
  draw.require((n >= 0) & (n < rng::infinity()) & (floor(n) == n) & (chance >= 0) & (chance <= 1));
  const Words words = draw.next();
  const Pack p = chance > 0.5 ? 1 - chance : chance;
  const Pack mean = n * p;
  const Pack odds = p / (1 - p);
  const Condition large = mean >= rng::laws::kInversionLimit;
  Pack rarer = try_inversion(draw, ~large, words.first, mean, n * odds, odds, [&] { return n * rng::log1p_core(-p); });
  draw.require(rarer <= n);
  if (draw.any(large)) {
    const Pack b = 1.15 + 2.53 * rng::sqrt(mean * (1 - p));
    const Pack offset =
        try_squeeze(draw, large, words, 0.0248 * b + 0.01 * p - 0.0873, b, mean - floor(mean) + 0.5, 0.92 - 4.2 / b);
    rarer = large ? floor(mean) + offset : rarer;
  }
  return chance > 0.5 ? n - rarer : rarer;
}

template <>
MCSIM_INLINE Pack first_try<Law::WholeBetween>(FirstTry& draw) {
  const Pack least = draw.argument(0);
  const Pack most = draw.argument(1);
  draw.require((least > -0x1p50) & (least <= most) & (most < 0x1p50) & (floor(least) == least) & (floor(most) == most));
  const WordPack span = to_integers(most - least);
  WordPack mask = span;
  for (int shift = 1; shift < 64; shift *= 2) mask |= mask >> shift;
  const auto [first, second] = draw.next();
  const WordPack offset = ((first & mask) <= span ? first : second) & mask;
  draw.require(offset <= span);
  return least + from_integers(offset);
}

/// Sample(attempts, ziggurats, x) in each active lane. The result may take an argument's register.
template <Law L, class Sample>
const Instruction* draw_rejecting(const Instruction* i, Machine& m) {
  constexpr int kMostArguments = ir::kMaxArity - 2;
  Pack values[kMaxLanes / kPackWidth];
  Mask unsettled = 0;
  for (std::ptrdiff_t lane = m.begin; lane < m.end; lane += kPackWidth) {
    FirstTry draw(i, m, lane, strip_of(m.active, lane));
    const u32 active = draw.good();
    values[lane / kPackWidth] = active != 0 ? first_try<L>(draw) : Pack{};
    unsettled |= Mask{active & ~draw.good()} << lane;
  }
  const rng::Key key = key_of(i, m);
  for_lanes_of(unsettled, [&](int lane) {
    double x[kMostArguments];
    for (int k = 0; k < kMostArguments; ++k) x[k] = LaneInput(m, i->x[2 + k])[lane];
    rng::Attempts attempts(key, address_of(i, m, lane));
    values[lane / kPackWidth][lane % kPackWidth] =
        Sample{}(attempts, *static_cast<const rng::Ziggurats*>(m.ziggurats), x);
  });
  double* const out = m.vectors + i->out.index;
  for (std::ptrdiff_t lane = m.begin; lane < m.end; lane += kPackWidth) store(out + lane, values[lane / kPackWidth]);
  return i + 1;
}

inline Kernel draw_kernel(const Instruction& i) {
  // clang-format off
#define MCSIM_LAW_KERNEL(id, name, arity)                                                                         \
  case Law::id:                                                                                                   \
    return draw_rejecting<Law::id,                                                                                \
                          decltype([](rng::Attempts& attempts, const rng::Ziggurats& tables, const double* x) {   \
                            return rng::name(attempts, tables, MCSIM_ARGUMENTS_##arity(x));                       \
                          })>;
  switch (i.law) {
    case Law::Uniform: return draw_word<Law::Uniform>;
    case Law::Normal: return draw_word<Law::Normal>;
    case Law::Exponential: return draw_word<Law::Exponential>;
    MCSIM_REJECTION_LAWS(MCSIM_LAW_KERNEL)
  }
  // clang-format on
  return nullptr;
}

}  // namespace mcsim::cpu::MCSIM_ISA
