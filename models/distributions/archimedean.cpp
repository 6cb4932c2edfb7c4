// By Marshall and Olkin's method, a member is psi(E / V). The generator psi is the Laplace transform of a variable V
// that all share, and E is the member's own exponential variable.
#include "models/distributions/archimedean.hpp"

#include <cmath>
#include <functional>
#include <limits>

#include "models/distributions/gauss_rule.hpp"
#include "models/distributions/law.hpp"
#include "rng/math.hpp"

namespace mcsim::distributions {
namespace {

using Generator = std::function<Tails(Value exponential)>;

/// Tau is 1 - (4 / theta^2) times the integral of 1 - t / (e^t - 1) from 0 to theta.
double frank_tau(double theta) {
  if (theta < 0.03) return theta / 9 * (1 - theta * theta / 100);
  if (theta > 40) return 1 - 4 / theta * (1 - kPi * kPi / 6 / theta);
  double mean = 0;
  for_each_gauss_node(64, [&](double s, double weight) { mean += weight * (1 - theta * s / rng::expm1(theta * s)); });
  return 1 - 4 / theta * mean;
}

double frank_theta(double tau) {
  double low = 0;
  double high = 10 * tau / (1 - tau);
  for (int halving = 0; halving < 54; ++halving) (frank_tau((low + high) / 2) < tau ? low : high) = (low + high) / 2;
  return high;
}

Tails from_minus_log(Value minus_log) { return {exp(-minus_log), -expm1(-minus_log)}; }

/// V is gamma(1 / theta). It is kept as a logarithm, since it underflows at a large theta.
Generator clayton(Value theta, Draws& shared) {
  const Value boosted = shared.draw({.part = 1}, ir::Law::Gamma, {1.0 / theta + 1.0});
  const Value log_v = log(boosted) - theta * shared.draw({.part = 2}, ir::Law::Exponential);
  return [=](Value e) {
    const Value x = log(e) - log_v;
    return from_minus_log((pos(x) + log1p(exp(-abs(x)))) / theta);
  };
}

/// V is positive stable with the index 1 / theta, by Kanter's formula.
Generator gumbel(Value theta, Draws& shared) {
  const Value index = 1.0 / theta;
  const Value angle = kPi * shared.draw({.part = 1}, ir::Law::Uniform);
  const Value log_e = log(shared.draw({.part = 2}, ir::Law::Exponential));
  const auto log_sine = [&](Value share) { return log(max(compute(Op::Sin, {share * angle}), 1e-300)); };
  const Value power = index * log_sine(index) - log_sine(1.0) + (1.0 - index) * (log_sine(1.0 - index) - log_e);
  return [=](Value e) { return from_minus_log(exp(index * log(e) - power)); };
}

/// V is logarithmic, which is geometric with a random chance (Kemp).
Generator frank(Value theta, Draws& shared) {
  const Value rate = log1p(1.0 / expm1(theta * shared.draw({.part = 1}, ir::Law::Uniform)));
  const Value v = floor(1.0 + shared.draw({.part = 2}, ir::Law::Exponential) / rate);
  return [=](Value e) {
    const Tails t = from_minus_log(e / v);
    return Tails{log1p(-expm1(-theta) * t.p / fma(exp(-theta), t.p, t.q)) / theta, log1p(expm1(theta) * t.q) / theta};
  };
}

Value score_of(Tails at) {
  const double least = std::numeric_limits<double>::min();
  return standard_normal().quantile({max(at.p, least), max(at.q, least)});
}

/// A negative theta has no V, so the second member is drawn from its law given the first.
Tensor opposed_clayton(Value theta, const Tensor& e) {
  const Value minus_log = log1p(exp(theta * e[0.0]) * expm1(theta / (1.0 + theta) * e[1.0])) / theta;
  return {e.shape(), {score_of(from_minus_log(e[0.0])), score_of(from_minus_log(minus_log))}};
}

}  // namespace
}  // namespace mcsim::distributions

namespace mcsim {

double archimedean_theta(CopulaFamily family, double tau) {
  if (family == CopulaFamily::Clayton) return 2 * tau / (1 - tau);
  if (family == CopulaFamily::Gumbel) return 1 / (1 - tau);
  return std::copysign(distributions::frank_theta(std::abs(tau)), tau);
}

Tensor archimedean_scores(ir::Builder& builder, CopulaFamily family, double tau, const Tensor& exponentials,
                          Draws& shared) {
  namespace d = distributions;
  const bool is_clayton = family == CopulaFamily::Clayton;
  const ir::Value theta = builder.parameter(archimedean_theta(family, is_clayton ? tau : std::abs(tau)));
  if (is_clayton && tau < 0) return d::opposed_clayton(theta, exponentials);
  const d::Generator generator = (is_clayton                       ? d::clayton
                                  : family == CopulaFamily::Gumbel ? d::gumbel
                                                                   : d::frank)(theta, shared);
  const Tensor scores =
      elementwise(builder, {exponentials}, [=](const auto& x) { return d::score_of(generator(x[0])); });
  // Frank's copula at -tau is that at tau with one member turned round.
  return tau > 0 ? scores : Tensor(scores.shape(), {scores[0.0], -scores[1.0]});
}

}  // namespace mcsim
