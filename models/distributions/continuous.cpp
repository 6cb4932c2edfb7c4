// The continuous laws.
#include <utility>

#include "models/distributions/forms.hpp"

namespace mcsim::distributions {
namespace {

constexpr double kNormalP95 = 1.6448536269514729;
constexpr double kEulerGamma = 0.5772156649015329;
constexpr double kGumbelSd = 1.282549830161864;  // This is pi / sqrt(6).

// The standard variables.

Value gamma_log_density(Value x, Value shape) { return log_power(x, shape - 1.0) - x - log_gamma(shape); }

ScalarLaw standard_gamma(Value shape) {
  const auto tails = [=](Value x) {
    return Tails{compute(Op::GammaCdf, {x, shape}), compute(Op::GammaSurvival, {x, shape})};
  };
  const auto quantile = [=](Tails at) { return compute(Op::GammaQuantile, {at.p, at.q, shape}); };
  const auto sample = [=](Draws& draws) { return draws.draw({}, ir::Law::Gamma, {shape}); };
  return {0.0, kInfinity, tails, quantile, sample, [=](Value x) { return gamma_log_density(x, shape); }};
}

ScalarLaw standard_beta(Value a, Value b) {
  const auto tails = [=](Value x) {
    return Tails{compute(Op::BetaCdf, {x, 1.0 - x, a, b}), compute(Op::BetaCdf, {1.0 - x, x, b, a})};
  };
  const auto quantile = [=](Tails at) { return compute(Op::BetaQuantile, {at.p, at.q, a, b}); };
  const auto sample = [=](Draws& draws) { return draws.draw({}, ir::Law::Beta, {a, b}); };
  const auto log_density = [=](Value x) {
    return log_power(x, a - 1.0) + log_power(1.0 - x, b - 1.0) + (log_gamma(a + b) - log_gamma(a) - log_gamma(b));
  };
  return {0.0, 1.0, tails, quantile, sample, log_density};
}

/// This law lies on [0, 1], and its mode is `rise` from the left end and `fall` from the right.
ScalarLaw standard_triangular(Value rise, Value fall) {
  const auto tails = [=](Value x) {
    const Value y = 1.0 - x;
    const Value is_left = x < rise;
    return Tails{select(is_left, x * x / rise, rise + (x - rise) * (fall + y) / fall),
                 select(is_left, fall + (rise - x) * (rise + x) / rise, y * y / fall)};
  };
  const auto quantile = [=](Tails at) {
    const Value is_left = at.p <= rise;
    const Value root = sqrt(select(is_left, at.p * rise, at.q * fall));
    // The last is 1 - root, in a form that does not cancel.
    return select(is_left, root, fma(at.p, fall, rise) / (1.0 + root));
  };
  const auto log_density = [=](Value x) {
    return log(2.0 * select((x < rise) | equal(fall, 0.0), x / rise, (1.0 - x) / fall));
  };
  return {0.0, 1.0, tails, quantile, {}, log_density};
}

ScalarLaw standard_student(Value df) {
  const auto cdf = [=](Value t) { return compute(Op::StudentTCdf, {t, df}); };
  const auto tails = [=](Value t) { return Tails{cdf(t), cdf(-t)}; };
  const auto quantile = [=](Tails at) { return compute(Op::StudentTQuantile, {at.p, at.q, df}); };
  const auto sample = [=](Draws& draws) {
    const Value z = draws.draw({}, ir::Law::Normal);
    return z * draws.draw({.part = 1}, ir::Law::StudentScale, {df});
  };
  const auto log_density = [=](Value t) {
    const Value power = 0.5 * df + 0.5;
    return (log_gamma(power) - log_gamma(0.5 * df) - 0.5 * log(kPi * df)) - power * log1p(t * t / df);
  };
  return {.tails = tails, .quantile = quantile, .sample = sample, .log_density = log_density};
}

/// Half of a noncentral chi-squared variable is a gamma variable with the shape a + Poisson(mean).
ScalarLaw noncentral_gamma(ir::Builder& builder, Value a, Value mean) {
  const auto tails = [=](Value x) {
    return Tails{compute(Op::NoncentralGammaCdf, {x, a, mean}), compute(Op::NoncentralGammaSurvival, {x, a, mean})};
  };
  const auto quantile = [=](Tails at) { return compute(Op::NoncentralGammaQuantile, {at.p, at.q, a, mean}); };
  const auto sample = [=, &builder](Draws& draws) {
    // From df = 1 on, one squared normal can carry all of the noncentrality, which is cheaper than the count.
    const auto with_normal = [&] {
      const Value root =
          fma(draws.draw({.part = 1, .conditional = true}, ir::Law::Normal), sqrt(Value(0.5)), sqrt(mean));
      return std::vector{a - 0.5, root * root};
    };
    const auto with_count = [&] {
      return std::vector<Value>{a + draws.draw({.part = 2, .conditional = true}, ir::Law::Poisson, {mean}), 0.0};
    };
    const std::vector<Value> shape_and_rest = builder.choose_all(a >= 0.5, with_normal, with_count);
    return draws.draw({}, ir::Law::Gamma, {shape_and_rest[0]}) + shape_and_rest[1];
  };
  // The mixture's terms are summed for nine of their sds to each side of the largest.
  const auto log_density = [=, &builder](Value x) {
    const auto term = [=](Value k) { return gamma_log_density(x, a + k) + gamma_log_density(mean, k + 1.0); };
    const Value peak =
        floor(pos(0.5 * (sqrt((a - 1.0) * (a - 1.0) + 4.0 * mean * pos(x)) + 1.0 - a))) * (mean * x > 0.0);
    const Value reach = ceil(9.0 * sqrt(peak)) + 20.0, first = pos(peak - reach),
                largest = max(term(peak), term(peak + 1.0));
    const ir::Variable sum = builder.variable();
    builder.set(sum, 0.0);
    builder.loop(safe_index(min(peak + reach - first, 1e6), 1e6 + 1), [&](Value turn, ir::Label) {
      builder.set(sum, builder.get(sum) + exp(term(first + turn) - largest));
    });
    return select(is_finite(largest), largest + log(builder.get(sum)), largest);
  };
  return {0.0, kInfinity, tails, quantile, sample, log_density};
}

/// The standard form has the mean 1.
ScalarLaw standard_inverse_gaussian(Value shape) {
  const auto tails = [=](Value x) {
    return Tails{compute(Op::InverseGaussianCdf, {x, shape}), compute(Op::InverseGaussianSurvival, {x, shape})};
  };
  const auto quantile = [=](Tails at) { return compute(Op::InverseGaussianQuantile, {at.p, at.q, shape}); };
  // A draw is one of the two roots of shape (x - 1)^2 / x = z^2, whose product is 1 (Michael, Schucany and Haas 1976).
  const auto sample = [=](Draws& draws) {
    const Value z = draws.draw({}, ir::Law::Normal);
    const Value w = z * z * (0.5 / shape);
    const Value larger = 1.0 + fma(sqrt(w), sqrt(w + 2.0), w);
    return select(draws.draw({.part = 1}, ir::Law::Uniform) * (1.0 + larger) < 1.0, larger, 1.0 / larger);
  };
  const auto log_density = [=](Value x) {
    return select(x > 0.0, 0.5 * (log(shape) - 3.0 * log(x) - shape * (x - 1.0) * (x - 1.0) / x) - kLogRootOfTwoPi,
                  -kInfinity);
  };
  return {0.0, kInfinity, tails, quantile, sample, log_density};
}

ScalarLaw standard_gumbel() {
  const auto tails = [](Value x) { return Tails{exp(-exp(-x)), -expm1(-exp(-x))}; };
  const auto quantile = [](Tails at) { return -log(hazard({at.q, at.p})); };
  const auto sample = [](Draws& draws) { return -log(draws.draw({}, ir::Law::Exponential)); };
  return {.tails = tails, .quantile = quantile, .sample = sample, .log_density = [](Value x) { return -x - exp(-x); }};
}

/// Builds a law that is symmetric about 0 from its distribution function, its quantile and its density below 0.
ScalarLaw symmetric(const Map& lower_cdf, const Map& lower_quantile, const Map& lower_log_density) {
  const auto tails = [=](Value x) {
    const Value beyond = lower_cdf(-abs(x));
    return Tails{select(x < 0.0, beyond, 1.0 - beyond), select(x < 0.0, 1.0 - beyond, beyond)};
  };
  const auto quantile = [=](Tails at) {
    const Value x = lower_quantile(min(at.p, at.q));
    return select(at.p <= at.q, x, -x);
  };
  return {.tails = tails, .quantile = quantile, .log_density = [=](Value x) { return lower_log_density(-abs(x)); }};
}

ScalarLaw standard_logistic() {
  return symmetric([](Value x) { return 1.0 / (1.0 + exp(-x)); }, [](Value p) { return log(p / (1.0 - p)); },
                   [](Value x) { return x - 2.0 * log1p(exp(x)); });
}

ScalarLaw standard_laplace() {
  return symmetric([](Value x) { return 0.5 * exp(x); }, [](Value p) { return log(2.0 * p); },
                   [](Value x) { return x - log(Value(2.0)); });
}

ScalarLaw standard_cauchy() {
  const auto cdf = [](Value x) { return compute(Op::Atan2, {1.0, -x}) / kPi; };
  return symmetric(
      cdf, [](Value p) { return -1.0 / compute(Op::Tan, {kPi * p}); },
      [](Value x) { return -log(kPi * fma(x, x, 1.0)); });
}

// The maps.

ScalarLaw exponentiated(ScalarLaw law) {
  return mapped(
      std::move(law), ir::exp, [](Value x) { return log(pos(x)); }, [](Value x) { return -log(x); });
}

/// Maps X to (exp(shape X) - 1) / shape, which turns a Gumbel variable into a GEV and an exponential into a GPD. Near 0
/// the series is used.
ScalarLaw with_tail_shape(ScalarLaw law, Value shape) {
  const auto to = [=](Value s) {
    const Value t = shape * s;
    return select(abs(t) < 1e-8, fma(0.5 * t, s, s), expm1(t) / shape);
  };
  const auto from = [=](Value x) {
    const Value t = shape * x;
    return select(abs(t) < 1e-8, fma(-0.5 * t, x, x), log1p(max(t, -1.0)) / shape);
  };
  return shape.is(0) ? law : mapped(std::move(law), to, from, [=](Value x) { return -log1p(shape * x); });
}

/// Caps the value at `most`, so that rounding cannot carry it past the end of its law.
ScalarLaw at_most(ScalarLaw law, Value most) {
  return mapped(
      std::move(law), [=](Value x) { return min(x, most); }, std::identity());
}

// The distributions.

Value checked_width(const Call& c) {
  const Value width = c.value_or("max", 1.0) - c.value_or("min", 0.0);
  c.require((width >= 0.0) & (width < kInfinity), "min must be at most max, and their distance finite", {"min", "max"});
  return width;
}

ScalarLaw loguniform_law(const Call& c) {
  checked_width(c);
  const Value least = c["min"];
  const Value most = c["max"];
  const ScalarLaw law = exponentiated(located(standard_uniform(), log(least), log(most) - log(least)));
  return mapped(
      law, [=](Value x) { return clamp(x, least, most); }, std::identity());
}

ScalarLaw normal_by_percentiles(const Call& c) {
  c.require(c["p5"] <= c["p95"], "p5 must be at most p95", {"p5", "p95"});
  return located(standard_normal(), 0.5 * c["p5"] + 0.5 * c["p95"], (c["p95"] - c["p5"]) / (2 * kNormalP95));
}

/// The value is factor * exp(mu + sigma Z). With the factor outside the exponential, a law with no spread gives exactly
/// the value that was typed.
ScalarLaw lognormal_law(Value factor, Value mu, Value sigma) {
  return located(exponentiated(located(standard_normal(), mu, sigma)), 0.0, factor);
}

ScalarLaw lognormal_by_moments(const Call& c) {
  const Value ratio = c["sd"] / c["mean"];
  const Value variance = log1p(ratio * ratio);
  return lognormal_law(c["mean"], -0.5 * variance, sqrt(variance));
}

ScalarLaw lognormal_by_percentiles(const Call& c) {
  c.require(c["p5"] <= c["p95"], "p5 must be at most p95", {"p5", "p95"});
  const Value half = 0.5 * log(c["p95"] / c["p5"]);
  return lognormal_law(c["p5"], half, half / kNormalP95);
}

ScalarLaw gamma_by_moments(const Call& c) {
  const Value ratio = c["mean"] / c["sd"];
  const Value is_point = ratio > 1e100;
  return located(standard_gamma(select(is_point, 1.0, ratio * ratio)), select(is_point, c["mean"], 0.0),
                 select(is_point, 0.0, c["sd"] / ratio));
}

ScalarLaw beta_law(const Call& c) {
  ScalarLaw law = standard_beta(c["a"], c["b"]);
  if (!c.has("min") && !c.has("max")) return law;
  return at_most(located(law, c.value_or("min", 0.0), checked_width(c)), c.value_or("max", 1.0));
}

/// Builds a law from min to max. `standard` is given the shares of that range on each side of the mode.
ScalarLaw three_point_law(const Call& c, ScalarLaw (*standard)(Value rise, Value fall)) {
  const Value width = checked_width(c);
  c.require((c["min"] <= c["mode"]) & (c["mode"] <= c["max"]), "mode must lie between min and max",
            {"min", "mode", "max"});
  const Value divisor = select(width > 0.0, width, 1.0);
  const ScalarLaw law = standard((c["mode"] - c["min"]) / divisor, (c["max"] - c["mode"]) / divisor);
  return at_most(located(law, c["min"], width), c["max"]);
}

ScalarLaw standard_pert(Value rise, Value fall) { return standard_beta(fma(4.0, rise, 1.0), fma(4.0, fall, 1.0)); }

ScalarLaw weibull_law(const Call& c) {
  const Value shape = c["shape"];
  const auto to = [=](Value e) { return compute(Op::Pow, {e, 1.0 / shape}); };
  const auto from = [=](Value x) { return compute(Op::Pow, {pos(x), shape}); };
  const auto log_slope = [=](Value x) { return select(x < 0.0, -kInfinity, log(shape) + log_power(x, shape - 1.0)); };
  return located(mapped(standard_exponential(), to, from, log_slope), 0.0, c["scale"]);
}

ScalarLaw pareto_law(const Call& c) {
  return located(exponentiated(located(standard_exponential(), 0.0, 1.0 / c["shape"])), 0.0, c["scale"]);
}

ScalarLaw gumbel_by_moments(const Call& c) {
  const Value scale = c["sd"] / kGumbelSd;
  return located(standard_gumbel(), fma(-kEulerGamma, scale, c["mean"]), scale);
}

ScalarLaw at_loc_and_scale(const Call& c, ScalarLaw law) {
  return located(std::move(law), c.value_or("loc", 0.0), c.value_or("scale", 1.0));
}

}  // namespace

std::vector<Form> continuous_forms() {
  using enum Domain;
  using enum Form::Passing;
  using C = const Call&;
  const Parameter loc = {"loc"};
  const Parameter scale = {"scale", NotNegative};
  const Parameter sd = {"sd", NotNegative};
  const Parameter shape = {"shape", Positive};
  // clang-format off
  return {
    {"uniform", Positional, {{"min"}, {"max"}},
     [](C c) { return located(standard_uniform(), c["min"], checked_width(c)); }},
    {"uniform", Positional, {}, [](C) { return standard_uniform(); }},
    {"loguniform", Positional, {{"min", Positive}, {"max", Positive}}, loguniform_law},
    {"normal", Positional, {{"mean"}, sd}, [](C c) { return located(standard_normal(), c["mean"], c["sd"]); }},
    {"normal", Named, {{"p5"}, {"p95"}}, normal_by_percentiles},
    {"normal", Positional, {}, [](C) { return standard_normal(); }},
    {"lognormal", Named, {{"mu"}, {"sigma", NotNegative}}, [](C c) { return lognormal_law(1.0, c["mu"], c["sigma"]); }},
    {"lognormal", Named, {{"mean", Positive}, sd}, lognormal_by_moments},
    {"lognormal", Named, {{"p5", Positive}, {"p95", Positive}}, lognormal_by_percentiles},
    {"exponential", Named, {{"rate", Positive}},
     [](C c) { return located(standard_exponential(), 0.0, 1.0 / c["rate"]); }},
    {"exponential", Named, {{"mean", NotNegative}},
     [](C c) { return located(standard_exponential(), 0.0, c["mean"]); }},
    {"gamma", Named, {shape, scale}, [](C c) { return located(standard_gamma(c["shape"]), 0.0, c["scale"]); }},
    {"gamma", Named, {shape, {"rate", Positive}},
     [](C c) { return located(standard_gamma(c["shape"]), 0.0, 1.0 / c["rate"]); }},
    {"gamma", Named, {{"mean", Positive}, sd}, gamma_by_moments},
    {"beta", Positional, {{"a", Positive}, {"b", Positive}, {"min", Real, true}, {"max", Real, true}}, beta_law},
    {"triangular", Positional, {{"min"}, {"mode"}, {"max"}},
     [](C c) { return three_point_law(c, standard_triangular); }},
    {"pert", Positional, {{"min"}, {"mode"}, {"max"}}, [](C c) { return three_point_law(c, standard_pert); }},
    {"student_t", Positional, {{"df", Positive}, {"loc", Real, true}, {"scale", NotNegative, true}},
     [](C c) { return at_loc_and_scale(c, standard_student(c["df"])); }},
    {"chi_squared", Positional, {{"df", Positive}},
     [](C c) { return located(standard_gamma(0.5 * c["df"]), 0.0, 2.0); }},
    {"noncentral_chi_squared", Positional, {{"df", NotNegative}, {"nc", NotNegative}},
     [](C c) { return located(noncentral_gamma(c.builder, 0.5 * c["df"], 0.5 * c["nc"]), 0.0, 2.0); }},
    {"weibull", Positional, {shape, scale}, weibull_law},
    {"pareto", Positional, {shape, {"scale", Positive}}, pareto_law},
    {"inverse_gaussian", Positional, {{"mean", Positive}, shape},
     [](C c) { return located(standard_inverse_gaussian(c["shape"] / c["mean"]), 0.0, c["mean"]); }},
    {"gumbel", Positional, {loc, scale}, [](C c) { return at_loc_and_scale(c, standard_gumbel()); }},
    {"gumbel", Named, {{"mean"}, sd}, gumbel_by_moments},
    {"logistic", Positional, {loc, scale}, [](C c) { return at_loc_and_scale(c, standard_logistic()); }},
    {"laplace", Positional, {loc, scale}, [](C c) { return at_loc_and_scale(c, standard_laplace()); }},
    {"cauchy", Positional, {loc, scale}, [](C c) { return at_loc_and_scale(c, standard_cauchy()); }},
    {"gev", Positional, {loc, scale, {"shape"}},
     [](C c) { return at_loc_and_scale(c, with_tail_shape(standard_gumbel(), c["shape"])); }},
    {"gpd", Positional, {loc, scale, {"shape"}},
     [](C c) { return at_loc_and_scale(c, with_tail_shape(standard_exponential(), c["shape"])); }},
  };
  // clang-format on
}

}  // namespace mcsim::distributions
