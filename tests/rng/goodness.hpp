// Tests of fit, each with a false-alarm rate of at most 1e-6.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace mcsim::testing {

using Cdf = std::function<double(double)>;

/// ln(1 / the false-alarm rate).
inline constexpr double kSurprise = 13.82;

/// The largest gap between the sample's distribution function and `cdf`, on both sides of 100 of its points, over the
/// Dvoretzky-Kiefer-Wolfowitz bound. Below 1 is a fit, for discrete laws too.
inline double dkw_ratio(std::vector<double> sample, const Cdf& cdf) {
  if (std::ranges::any_of(sample, [](double x) { return std::isnan(x); })) return INFINITY;
  std::ranges::sort(sample);
  const auto n = static_cast<double>(sample.size());
  double gap = 0;
  for (std::size_t i = 0; i < 100; ++i) {
    const double point = sample[(2 * i + 1) * sample.size() / 200];
    for (const double x : {std::nextafter(point, -INFINITY), point}) {
      const double miss =
          std::abs(static_cast<double>(std::ranges::upper_bound(sample, x) - sample.begin()) / n - cdf(x));
      if (!(miss <= gap)) gap = std::isnan(miss) ? INFINITY : miss;
    }
  }
  return gap / std::sqrt((kSurprise + std::log(2.0)) / (2 * n));
}

/// Pearson's statistic for the cells that the ascending `edges` close, and a last open one, over the bound of Laurent
/// and Massart (2000) on chi-squared. Below 1 is a fit.
inline double chi_squared_ratio(int draws, const std::function<double(int)>& draw, const std::vector<double>& edges,
                                const Cdf& cdf) {
  std::vector<double> counts(edges.size() + 1);
  for (int i = 0; i < draws; ++i) counts[std::ranges::lower_bound(edges, draw(i)) - edges.begin()] += 1;
  double statistic = 0;
  double before = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double so_far = i < edges.size() ? cdf(edges[i]) : 1;
    const double expected = draws * (so_far - before);
    statistic += (counts[i] - expected) * (counts[i] - expected) / std::abs(expected);
    before = so_far;
  }
  const auto df = static_cast<double>(edges.size());
  return statistic / (df + 2 * std::sqrt(df * kSurprise) + 2 * kSurprise);
}

inline double normal_cdf(double z) { return 0.5 * std::erfc(-z / std::sqrt(2.0)); }

}  // namespace mcsim::testing
