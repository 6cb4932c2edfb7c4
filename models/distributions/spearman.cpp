#include "models/distributions/spearman.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "rng/math.hpp"

namespace mcsim {
namespace {

/// Two of the three independent copies of the t copula that define Spearman's rho share a mixing variable, which gives
///   rho = (6/pi) E[asin(parameter * V)],  V^2 = G1/(G0 + G1) * G2/(G0 + G2),  G ~ gamma(df/2).
/// Given G0 the two factors are independent, so each term of asin's series is a double integral. The trapezoid rule in
/// log G converges geometrically.
std::vector<double> spearman_series(double df) {
  constexpr int kNodes = 160;
  constexpr int kTerms = 2000;
  const double shape = df / 2;
  const double spread = 9 / std::sqrt(shape);
  const double low = -std::min(30 / shape + spread, 300.0);
  const double high = rng::log1p(spread + 30 / shape);
  std::vector<double> gamma(kNodes);  // Each node is G over its mean, exp(s).
  std::vector<double> weight(kNodes);
  double total = 0;
  for (int i = 0; i < kNodes; ++i) {
    const double s = low + (high - low) * i / (kNodes - 1);
    gamma[i] = rng::exp(s);
    total += weight[i] = rng::exp(shape * (s - rng::expm1(s)));
  }

  std::vector<double> series(kTerms);
  for (int i = 0; i < kNodes; ++i) {
    std::vector<double> moments(kTerms);
    for (int j = 0; j < kNodes; ++j) {
      const double ratio = gamma[j] / (gamma[i] + gamma[j]);
      double term = weight[j] / total * std::sqrt(ratio);
      for (int k = 0; k < kTerms && term > 1e-20; ++k, term *= ratio) moments[k] += term;
    }
    for (int k = 0; k < kTerms; ++k) series[k] += weight[i] / total * moments[k] * moments[k];
  }
  double coefficient = 6 / std::numbers::pi;
  for (int k = 0; k < kTerms; ++k) {
    series[k] *= coefficient / (2 * k + 1);
    coefficient *= (2 * k + 1.0) / (2 * k + 2);
  }
  return series;
}

}  // namespace

double SpearmanInverse::operator()(double spearman) {
  if (spearman == 0 || std::abs(spearman) == 1) return spearman;
  if (!df_) return 2 * rng::sin(std::numbers::pi / 6 * spearman);
  if (series_.empty()) series_ = spearman_series(*df_);
  // The series is convex on [0, 1], so Newton's method descends from 1 to the root.
  double parameter = 1;
  for (double change = 1; change > 1e-14; parameter -= std::max(change, 0.0)) {
    double value = 0;
    double slope = 0;
    double power = 1;
    for (std::size_t k = 0; k < series_.size() && power > 1e-20; ++k, power *= parameter * parameter) {
      value += series_[k] * power * parameter;
      slope += series_[k] * power * static_cast<double>(2 * k + 1);
    }
    change = (value - std::abs(spearman)) / slope;
  }
  return std::copysign(parameter, spearman);
}

}  // namespace mcsim
