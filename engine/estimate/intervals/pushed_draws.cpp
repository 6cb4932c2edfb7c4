#include "engine/estimate/intervals/pushed_draws.hpp"

#include <algorithm>

#include "rng/laws.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

constexpr double kLeastShare = 0x1p-50;

double share_below(double score) { return std::clamp(rng::norm_cdf(score), kLeastShare, 1 - kLeastShare); }

double score_at(std::uint64_t address) {
  const rng::Counter counter{static_cast<rng::u32>(address), static_cast<rng::u32>(address >> 32), 0, 0};
  return rng::norm_ppf(rng::uniform(rng::philox(counter, rng::expand_key(0)).first));
}

/// Gives the quantile of the successes in `trials`, which are infinite for a Poisson count, at a normal score.
double count_at(double score, double mean, double trials) {
  constexpr double kNearlyNormal = 100;
  if (!(mean > 0)) return 0;
  if (mean > trials / 2) return trials - count_at(-score, trials - mean, trials);
  const double p = mean / trials;
  if (mean > kNearlyNormal) return std::clamp(rng::round(mean + score * rng::sqrt(mean * (1 - p))), 0.0, trials);
  double count = 0;
  double mass = rng::exp(p > 0 ? trials * rng::log1p(-p) : -mean);
  for (double left = share_below(score) - mass; left > 0 && count < trials && (count < mean || mass > kLeastShare);) {
    mass *= (mean - count * p) / (1 - p) / (count + 1);
    count += 1;
    left -= mass;
  }
  return count;
}

/// The cube root of a gamma variable is nearly normal (Wilson and Hilferty, 1931).
double shifted_gamma(double x, double shape, double shift) {
  const double root = rng::cbrt(x);
  const double moved = std::max(root + shift / (3 * rng::pow(std::max(shape, 1.0), 1.0 / 6)), root / 16);
  return moved * moved * moved;
}

}  // namespace

double pushed_draw(const ir::Statement& draw, double x, Push push, std::uint64_t address,
                   const ir::Evaluator& evaluator) {
  const auto argument = [&](std::size_t i) { return evaluator.value(draw.operands[2 + i]); };
  switch (draw.law) {
    case ir::Law::Normal:
      return push(x);
    case ir::Law::Uniform:
      return share_below(push(rng::norm_ppf(x)));
    case ir::Law::Exponential:
      return -rng::log(share_below(push(rng::norm_ppf(std::min(rng::exp(-x), 1 - kLeastShare)))));
    case ir::Law::Gamma:
      return push.shift != 0 ? shifted_gamma(x, argument(0), push.shift)
                             : argument(0) * rng::pow(x / argument(0), push.factor);
    case ir::Law::Poisson:
      return count_at(push(score_at(address)), argument(0), rng::infinity());
    case ir::Law::Binomial:
      return count_at(push(score_at(address)), argument(0) * argument(1), argument(0));
    default:
      return x;
  }
}

}  // namespace mcsim
