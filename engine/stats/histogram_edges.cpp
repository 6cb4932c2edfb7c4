#include "engine/stats/histogram_edges.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim {
namespace {

constexpr int kBinsOfGivenRange = 50;
constexpr int kMostAutomaticBins = 80;
constexpr double kFarthestEdge = 1.797e308;  // a little under the largest double
// Beyond these sizes the arithmetic on edges would underflow or overflow, so it is done in another unit.
constexpr double kTiny = 1e-270, kHuge = 1e300;
constexpr double kExtremeUnit = 1e100;
constexpr double kLeastWidth = 1e-222;  // in the unit for tiny values: 1e-322, or 20 steps between doubles

std::vector<double> even_edges(double low, double high, int bins) {
  std::vector<double> edges = {low};
  for (int i = 1; i < bins; ++i) {
    // One rounding where the ends are round, so that the edge 0.3 is the number that a user writes as 0.3.
    double edge = (low * (bins - i) + high * i) / bins;
    if (!std::isfinite(edge)) edge = low / bins * (bins - i) + high / bins * i;
    edges.push_back(std::clamp(edge, edges.back(), high));
  }
  edges.push_back(high);
  return edges;
}

/// Over [low, high], in bins as wide as the least digit times a power of ten that needs no more than `most` of them.
std::vector<double> round_edges(double low, double high, int most, bool exactly, bool whole, double finest) {
  const double least = std::max({whole ? 1.0 : finest, (high - low) / most, std::max(-low, high) * 0x1p-50});
  int exponent = 0;
  while (times_power_of_ten(1, exponent) > least) --exponent;
  for (;; ++exponent) {
    for (int digit = 1; digit <= 9; ++digit) {
      const double width = times_power_of_ten(digit, exponent);
      if (width < least || (!exactly && 10 % digit != 0)) continue;
      const double first = rng::floor(low / width);
      const int needed = static_cast<int>(rng::floor(high / width) - first) + 1;
      if (needed > most) continue;
      std::vector<double> edges;
      for (int i = 0; i <= (exactly ? most : needed); ++i) {
        edges.push_back(times_power_of_ten((first + i) * digit, exponent) - (whole ? 0.5 : 0.0));
      }
      return edges;
    }
  }
}

/// Bins that cover [low, high], none of them narrower than `finest`.
std::vector<double> edges_over(double low, double high, std::optional<int> bins, bool whole, double finest = 0) {
  const double margin = whole ? 0.5 : std::max(std::max(-low, high) / 16, finest);
  if (bins == 1 || (low == high && !whole)) return even_edges(low - margin, high + margin, bins.value_or(1));
  return round_edges(low, high, bins.value_or(kMostAutomaticBins), bins.has_value(), whole, finest);
}

}  // namespace

double times_power_of_ten(double x, int exponent) {
  double power = 1;
  for (int i = 0; i < std::max(exponent, -exponent); ++i) power *= 10;
  return exponent < 0 ? x / power : x * power;
}

std::vector<double> histogram_edges(const HistogramShape& shape, std::vector<double> pilot, bool whole) {
  if (shape.low && shape.high) return even_edges(*shape.low, *shape.high, shape.bins.value_or(kBinsOfGivenRange));
  // The deciles of the distinct values show the bulk, however heavy an atom or a tail is.
  for (double& x : pilot) x = std::clamp(x, -kFarthestEdge, kFarthestEdge);
  pilot.erase(std::unique(pilot.begin(), pilot.end()), pilot.end());
  const double lower = pilot[pilot.size() / 10];
  const double upper = pilot[pilot.size() - 1 - pilot.size() / 10];
  const double low = std::max(pilot.front(), lower - 3 * (upper - lower));
  const double high = std::min(pilot.back(), upper + 3 * (upper - lower));
  const double size = std::max(-low, high);
  if (size == 0 || (size >= kTiny && size <= kHuge)) return edges_over(low, high, shape.bins, whole);

  const double unit = size > kHuge ? kExtremeUnit : 1 / kExtremeUnit;
  std::vector<double> edges = edges_over(low / unit, high / unit, shape.bins, false, kLeastWidth);
  for (double& edge : edges) edge = std::clamp(edge * unit, -kFarthestEdge, kFarthestEdge);
  // Rounding must not put a value at either end outside.
  edges.front() = std::min(edges.front(), low);
  edges.back() = std::max(edges.back(), high);
  return edges;
}

}  // namespace mcsim
