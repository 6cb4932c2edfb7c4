// The laws of whole numbers.
#include "models/distributions/forms.hpp"

namespace mcsim::distributions {
namespace {

/// In a range of up to this many values, one uniform draw gives each value its chance with a relative error of at most
/// 2^-30.
constexpr double kSmallRange = 0x1p22;

ScalarLaw randint_law(const Call& c) {
  const Value least = c["min"];
  const Value most = c["max"];
  const Value count = most - least + 1.0;
  c.require((least <= most) & (count < kInfinity), "min must be at most max, and their distance finite",
            {"min", "max"});
  const auto tails = [=](Value k) { return Tails{(k - least + 1.0) / count, (most - k) / count}; };
  const auto quantile = [=](Tails at) {
    return select(at.p <= at.q, least + (ceil(at.p * count) - 1.0), most - floor(at.q * count));
  };
  const auto sample = [=, &builder = c.builder](Draws& draws) {
    const Value scaled = least + floor(draws.draw({}, ir::Law::Uniform) * count);
    const Value needs_exact = (count > kSmallRange) & (max(-least, most) < 0x1p62);
    if (needs_exact.is(0)) return scaled;
    const auto exact = [&] {
      return draws.draw({.part = 1, .conditional = true}, ir::Law::WholeBetween, {least, most});
    };
    return builder.choose(needs_exact, exact, [&] { return scaled; });
  };
  return {.least = least,
          .most = most,
          .tails = tails,
          .quantile = quantile,
          .sample = sample,
          .log_density = [=](Value) { return -log(count); },
          .is_whole = true};
}

ScalarLaw bernoulli_law(const Call& c) {
  const Value p = c["p"];
  const auto tails = [=](Value) { return Tails{1.0 - p, p}; };
  const auto quantile = [=](Tails at) { return select(p < 0.5, (at.q < p), (at.p > 1.0 - p)); };
  const auto sample = [=](Draws& draws) { return draws.draw({}, ir::Law::Uniform) < p; };
  const auto log_density = [=](Value k) { return select(k > 0.0, log(p), log1p(-p)); };
  return {.least = 0.0,
          .most = 1.0,
          .tails = tails,
          .quantile = quantile,
          .sample = sample,
          .log_density = log_density,
          .is_whole = true};
}

ScalarLaw binomial_law(const Call& c) {
  const Value n = c["n"];
  const Value p = c["p"];
  const auto tails = [=](Value k) {
    return Tails{compute(Op::BetaCdf, {1.0 - p, p, n - k, k + 1.0}),
                 compute(Op::BetaCdf, {p, 1.0 - p, k + 1.0, n - k})};
  };
  const auto quantile = [=](Tails at) { return compute(Op::BinomialQuantile, {at.p, at.q, n, p}); };
  const auto sample = [=](Draws& draws) { return draws.draw({}, ir::Law::Binomial, {n, p}); };
  const auto log_density = [=](Value k) {
    const Value ways = log_gamma(n + 1.0) - log_gamma(k + 1.0) - log_gamma(n - k + 1.0);
    return ways + log_power(p, k) + select(k < n, (n - k) * log1p(-p), 0.0);
  };
  return {.least = 0.0,
          .most = n,
          .tails = tails,
          .quantile = quantile,
          .sample = sample,
          .log_density = log_density,
          .is_whole = true};
}

ScalarLaw poisson_law(const Call& c) {
  const Value mean = c["mean"];
  const auto tails = [=](Value k) {
    return Tails{compute(Op::GammaSurvival, {mean, k + 1.0}), compute(Op::GammaCdf, {mean, k + 1.0})};
  };
  const auto quantile = [=](Tails at) { return compute(Op::PoissonQuantile, {at.p, at.q, mean}); };
  const auto sample = [=](Draws& draws) { return draws.draw({}, ir::Law::Poisson, {mean}); };
  const auto log_density = [=](Value k) { return log_power(mean, k) - mean - log_gamma(k + 1.0); };
  return {.least = 0.0,
          .tails = tails,
          .quantile = quantile,
          .sample = sample,
          .log_density = log_density,
          .is_whole = true};
}

Value checked_success(const Call& c) {
  const Value p = snapped_probability(c["p"]);
  c.require((p > 0.0) & (p <= 1.0), "p must be above 0 and at most 1", {"p"});
  return p;
}

/// A geometric count is the whole part of an exponential variable with the rate -ln(1 - p).
ScalarLaw geometric_law(const Call& c) {
  const Value p = checked_success(c);
  const Value rate = -log1p(-p);
  const auto to = [=](Value e) { return pos(ceil(e * (1.0 / rate)) - 1.0); };
  const auto from = [=](Value k) { return (k + 1.0) * rate; };
  // This turns the exponential's density at from(k) into the count's probability, p exp(-k rate).
  const auto log_slope = [=](Value k) { return select(k < 0.0, -kInfinity, rate + log(p)); };
  ScalarLaw law = mapped(standard_exponential(), to, from, log_slope, equal(p, 1.0));
  law.is_whole = true;
  return law;
}

/// A negative binomial count is a Poisson count whose mean is a gamma variable, with the shape n and the odds of a
/// failure as its scale.
ScalarLaw negative_binomial_law(Value n, Value odds) {
  const auto tails = [=](Value k) {
    const Value success = 1.0 / (1.0 + odds);
    const Value failure = odds / (1.0 + odds);
    return Tails{compute(Op::BetaCdf, {success, failure, n, k + 1.0}),
                 compute(Op::BetaCdf, {failure, success, k + 1.0, n})};
  };
  const auto quantile = [=](Tails at) { return compute(Op::NegativeBinomialQuantile, {at.p, at.q, n, odds}); };
  const auto sample = [=](Draws& draws) {
    return draws.draw({.part = 1}, ir::Law::Poisson, {odds * draws.draw({}, ir::Law::Gamma, {n})});
  };
  const auto log_density = [=](Value k) {
    return (log_gamma(k + n) - log_gamma(n) - log_gamma(k + 1.0)) + log_power(odds, k) - (k + n) * log1p(odds);
  };
  return {.least = 0.0,
          .tails = tails,
          .quantile = quantile,
          .sample = sample,
          .log_density = log_density,
          .is_whole = true};
}

}  // namespace

std::vector<Form> count_forms() {
  using enum Domain;
  using enum Form::Passing;
  // clang-format off
  return {
    {"randint", Positional, {{"min", Whole}, {"max", Whole}}, randint_law},
    {"bernoulli", Positional, {{"p", Probability}}, bernoulli_law},
    {"binomial", Positional, {{"n", Count}, {"p", Probability}}, binomial_law},
    {"poisson", Positional, {{"mean", NotNegative}}, poisson_law},
    {"geometric", Positional, {{"p"}}, geometric_law},
    {"negative_binomial", Positional, {{"n", Positive}, {"p"}},
     [](const Call& c) {
       const Value p = checked_success(c);
       return negative_binomial_law(c["n"], (1.0 - p) / p);
     }},
    {"negative_binomial", Named, {{"mean", NotNegative}, {"dispersion", Positive}},
     [](const Call& c) { return negative_binomial_law(c["dispersion"], c["mean"] / c["dispersion"]); }},
  };
  // clang-format on
}

}  // namespace mcsim::distributions
