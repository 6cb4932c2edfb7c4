#include "engine/estimate/intervals/curved.hpp"

#include <algorithm>

#include "engine/stats/estimate.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// It says by how many standard errors each mean is moved.
using Move = std::vector<double>;

class Region {
 public:
  Region(const DerivedPlan& derived, const JointMeans& joint, double reach)
      : derived_(derived), joint_(joint), reach_(reach) {}

  double value_at(const Move& move, double share = 1) const {
    std::vector<double> means = joint_.means;
    for (std::size_t i = 0; i < means.size(); ++i) means[i] += share * move[i] * joint_.errors[i];
    return derived_.value(means);
  }

  /// Gives the point of the region's edge at which a linear function with the slopes at `from` is the highest.
  Move uphill_edge(const Move& from, double sign) const {
    constexpr double kStep = 1.0 / 64;
    Move slopes(from.size()), edge(from.size());
    double largest = 0;
    for (std::size_t i = 0; i < from.size(); ++i) {
      Move low = from, high = from;
      low[i] -= kStep;
      high[i] += kStep;
      slopes[i] = sign * (value_at(high) - value_at(low));
      largest = std::max(largest, rng::abs(slopes[i]));
    }
    double variance = 0;
    for (std::size_t i = 0; i < from.size(); ++i) {
      for (std::size_t j = 0; j < from.size(); ++j) edge[i] += joint_.correlations[i][j] * (slopes[j] / largest);
      variance += edge[i] * (slopes[i] / largest);
    }
    for (double& x : edge) x *= reach_ / rng::sqrt(variance);
    return edge;
  }

  /// Tells whether the function changes its sign through infinity, on the line from one edge to the opposite one.
  bool has_pole_along(const Move& edge) const {
    constexpr int kParts = 8, kHalvings = 30;
    constexpr double kGrowth = 1e3;
    for (int part = -kParts; part < kParts; ++part) {
      double low = 1.0 * part / kParts, high = (part + 1.0) / kParts;
      const double first = value_at(edge, low), last = value_at(edge, high);
      if (!(first * last < 0)) continue;
      for (int i = 0; i < kHalvings; ++i) {
        const double middle = (low + high) / 2;
        (value_at(edge, middle) * first > 0 ? low : high) = middle;
      }
      if (rng::abs(value_at(edge, low)) > kGrowth * std::min(rng::abs(first), rng::abs(last))) return true;
    }
    return false;
  }

  /// Gives the edge at which this mean is the highest.
  Move edge_of(std::size_t mean) const {
    Move edge = joint_.correlations[mean];
    for (double& x : edge) x *= reach_;
    return edge;
  }

 private:
  const DerivedPlan& derived_;
  const JointMeans& joint_;
  const double reach_;
};

}  // namespace

std::array<double, 2> curved_interval(const DerivedPlan& derived, const JointMeans& joint, double reach,
                                      const std::array<double, 2>& linear) {
  constexpr int kMostMoves = 30;
  constexpr double kVisibleShare = 0.05, kSettledShare = 1e-4;
  const Region region(derived, joint, reach);
  const Move centre(joint.means.size());
  const double value = region.value_at(centre), half = (linear[1] - linear[0]) / 2;
  for (std::size_t i = 0; i < centre.size(); ++i) {
    const bool may_be_zero = rng::abs(joint.means[i]) < reach * joint.errors[i];
    if (may_be_zero && region.has_pole_along(region.edge_of(i))) return {kMissing, kMissing};
  }
  std::array<double, 2> ends = linear;
  for (const double sign : {-1.0, 1.0}) {
    double& end = ends[sign > 0 ? 1 : 0];
    double furthest = value;
    Move point = centre;
    for (int move = 0; move < kMostMoves; ++move) {
      point = region.uphill_edge(point, sign);
      const double found = region.value_at(point);
      const bool is_bent = rng::abs(found - end) > kVisibleShare * half;
      if (is_bent && region.has_pole_along(point)) return {kMissing, kMissing};
      // A function that turns, or has no value at the edge, keeps the linear end unless it goes beyond it.
      if (!(sign * (found - value) > 0)) furthest = sign * std::max(sign * furthest, sign * end);
      if (!(sign * (found - furthest) > kSettledShare * half)) break;
      furthest = found;
    }
    if (rng::abs(furthest - end) > kVisibleShare * half) end = furthest;
  }
  return ends;
}

}  // namespace mcsim
