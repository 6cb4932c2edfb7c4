#include "engine/study/rare/mixture_learning.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/study/rare/search.hpp"
#include "models/estimators/experiment.hpp"
#include "rng/math.hpp"

namespace mcsim::rare {
namespace {

/// The mixture starts with a spike, a pooled law, the plain law and two wide ones. They keep at least these shares. The
/// plain law bounds the weights, and the others go on looking for regions that the search has missed.
constexpr std::array kGuardShares = {0.05, 0.06, 0.1, 0.03, 0.04};
constexpr std::size_t kGuards = kGuardShares.size();
/// The fitted components share this part equally, so that one of little weight is still measured.
constexpr double kEvenShare = 0.08;
constexpr int kLeastRefits = 2, kMostRefits = 8;

/// Turns each component's share of the event into its share of the draws.
Mixture with_least_shares(Mixture mixture) {
  const double rest = 1 - kEvenShare - std::accumulate(kGuardShares.begin(), kGuardShares.end(), 0.0);
  double sum = 0;
  for (const Component& component : mixture) sum += component.share;
  for (std::size_t c = 0; c < mixture.size(); ++c) {
    mixture[c].share = rest * mixture[c].share / sum +
                       (c < kGuards ? kGuardShares[c] : kEvenShare / static_cast<double>(mixture.size() - kGuards));
  }
  return mixture;
}

/// Gives the progress beyond which the weighted points have a little more than this chance.
double threshold_for(std::vector<Point>& points, double chance) {
  constexpr double kRoom = 1.5;
  std::ranges::stable_sort(points, std::greater(), &Point::progress);
  double wanted = kRoom * chance * static_cast<double>(points.size());
  const auto last =
      std::find_if(points.begin(), points.end() - 1, [&](const Point& point) { return (wanted -= point.weight) <= 0; });
  return last->progress;
}

/// A fit to a few points of great weight would be worse than the last, so the greatest weights are made equal.
void clip_weights(std::vector<Point>& points) {
  constexpr std::size_t kEqualWeights = 30;
  std::ranges::stable_sort(points, std::greater(), &Point::weight);
  const double most = points[std::min(kEqualWeights, points.size() / 4)].weight;
  for (Point& point : points) point.weight = std::min(point.weight, most);
}

/// The elements of a vector often play one part, so that a region has many twins, as when any five of eight must fail.
/// The pooled law reaches them all, since it treats the elements of each vector alike, and all lone numbers too.
void pool(const std::vector<Point>& points, const std::vector<DrawBlock>& blocks, Mixture& mixture) {
  std::vector<std::size_t> groups;
  for (std::size_t b = 0; b < blocks.size(); ++b)
    groups.insert(groups.end(), blocks[b].size(), blocks[b].size() > 1 ? b + 1 : 0);
  fit_pooled(points, groups, mixture[1]);
}

/// The laws are fitted to clipped weights. The shares come from the full ones and from the laws as they were, which
/// have not seen these points. In few dimensions, a point of great weight starts a component of its own.
void improve_on(std::vector<Point> points, const std::vector<DrawBlock>& blocks, Mixture& mixture) {
  constexpr double kGreatWeight = 0.15;
  constexpr std::size_t kFewDimensions = 10;
  const std::vector<Point> unclipped = points;
  Mixture before = mixture = with_least_shares(std::move(mixture));
  refit(before, before.size(), unclipped);
  clip_weights(points);
  pool(points, blocks, mixture);
  refit(mixture, kGuards, points);
  for (std::size_t c = 0; c < mixture.size(); ++c) mixture[c].share = 0.2 * mixture[c].share + 0.8 * before[c].share;
  const Point& heaviest = *std::ranges::max_element(unclipped, {}, &Point::weight);
  double total = 0;
  for (const Point& point : unclipped) total += point.weight;
  if (heaviest.weight > kGreatWeight * total && heaviest.z.size() <= kFewDimensions)
    mixture.push_back({0.01, heaviest.z, std::vector<double>(heaviest.z.size(), 1)});
}

/// Components that lie in about the same direction from the origin are parts of one region.
std::uint64_t count_regions(const Mixture& mixture) {
  constexpr double kLeastShare = 1e-3, kSameDirection = 0.8;
  const auto dot = [&](std::size_t a, std::size_t b) {
    return std::inner_product(mixture[a].mean.begin(), mixture[a].mean.end(), mixture[b].mean.begin(), 0.0);
  };
  std::vector<std::size_t> region(mixture.size());
  std::iota(region.begin(), region.end(), 0);
  std::vector<double> shares(mixture.size());
  for (std::size_t a = kGuards; a < mixture.size(); ++a) {
    for (std::size_t b = kGuards; b < a; ++b) {
      const std::size_t from = region[a], to = region[b];
      if (dot(a, b) > kSameDirection * rng::sqrt(dot(a, a) * dot(b, b)))
        std::replace(region.begin(), region.end(), from, to);
    }
  }
  for (std::size_t c = kGuards; c < mixture.size(); ++c) shares[region[c]] += mixture[c].share;
  return std::max<std::uint64_t>(std::ranges::count_if(shares, [](double share) { return share > kLeastShare; }), 1);
}

/// Paths on the way to a tail serve the nearer quantiles.
void add_half_way(Mixture& mixture) {
  constexpr double kShare = 0.1;
  Component half = *std::max_element(mixture.begin() + kGuards, mixture.end(),
                                     [](const Component& a, const Component& b) { return a.share < b.share; });
  for (double& mean : half.mean) mean /= 2;
  for (Component& component : mixture) component.share *= 1 - kShare;
  half.share = kShare;
  mixture.push_back(std::move(half));
}

}  // namespace

Task<Way> learn_mixture(Errand& errand, const RareTarget& target, Steering steering) {
  Way way;
  way.steering.level = steering.level;
  if (steering.blocks.empty()) co_return way;
  Search search(errand, lower_for_steering(errand.context.model, steering.method, steering.level), steering.blocks,
                target);
  const std::vector<Point> found = co_await search.find_hits(way);
  if (found.empty()) co_return way;

  const int dimensions = search.dimensions();
  Mixture mixture(2, spike(dimensions, 0));
  for (const double sd : {1.0, 2.0, 4.0}) mixture.push_back(centred_component(dimensions, 0, sd));
  for (Component& component : fit_mixture(found, search.dice())) mixture.push_back(std::move(component));
  pool(found, steering.blocks, mixture);
  const int count = std::clamp(100 * dimensions, 3000, 15'000);
  for (int round = 1; round <= kMostRefits; ++round) {
    const Mixture drawn = with_least_shares(mixture);
    std::vector<Point> points = co_await search.sample(drawn, count);
    weigh_by(drawn, points);
    if (target.is_tail()) search.threshold = threshold_for(points, target.tail_chance);
    std::erase_if(points, [&](const Point& point) { return !search.is_hit(point); });
    steering.chance = 0;
    for (Point& point : points) {
      steering.chance += point.weight / count;
      if (!target.is_tail()) point.weight *= point.size;
    }
    const double size = effective_size(points);
    if (size > 0) improve_on(std::move(points), steering.blocks, mixture);
    if (round >= kLeastRefits && size >= std::clamp(3.0 * dimensions, 100.0, 400.0)) break;
  }
  way.regions = count_regions(mixture);
  steering.mixture = with_least_shares(std::move(mixture));
  if (target.is_tail()) add_half_way(steering.mixture);
  way.steering = std::move(steering);
  co_return way;
}

}  // namespace mcsim::rare
