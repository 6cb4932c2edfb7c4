#include "engine/study/rare/knot_learning.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "models/estimators/experiment.hpp"
#include "models/estimators/rare/splitting.hpp"
#include "models/lower/rare/progress.hpp"
#include "rng/math.hpp"

namespace mcsim::rare {
namespace {

/// The search gives up after this many steps, or at a progress where plain paths spend this share of their steps.
constexpr double kMostSteps = 5e8, kLeastShare = 1e-25;
constexpr double kLeastTrees = 256, kMostTrees = 1 << 22, kStepsARound = 2e5;
/// So many trees must have passed a new knot, and so many must have hit before the search ends.
constexpr std::size_t kTreesAKnot = 8;
constexpr int kTreesThatHit = 20;

/// It is what one round has seen. A plain path is expected to end `steps[i]` of its steps past at least i knots, and
/// the last entry is for the frontier.
struct Sighting {
  struct Step {
    double progress = 0, weight = 0;
    std::size_t tree = 0;
  };
  std::vector<double> steps;
  std::vector<Step> frontier;  ///< The furthest come first.
  double chance = 0, mean_size = 0;
  int trees_that_hit = 0;
};

Sighting sighting_of(const Totals& totals) {
  const auto trees = static_cast<double>(totals.paths);
  const auto mean = [&](std::size_t column) { return totals.columns[column].sum.value() / trees; };
  Sighting seen{.steps = std::vector<double>(totals.columns.size() - estimators::kStepsByKnots + 1),
                .chance = mean(estimators::kScoutHits),
                .mean_size = mean(estimators::kScoutSize)};
  for (std::size_t i = seen.steps.size() - 1; i-- > 0;)
    seen.steps[i] = seen.steps[i + 1] + mean(estimators::kStepsByKnots + i);
  seen.steps.back() = mean(estimators::kFrontierWeight);

  const learning::Recorded& columns = totals.samples.columns;
  constexpr double kSamples = (estimators::kFrontierWeight - estimators::kFrontierSamples) / 2.0;
  for (std::size_t tree = 0; tree < totals.paths; ++tree) {
    seen.trees_that_hit += columns[estimators::kScoutHits][tree] > 0 ? 1 : 0;
    const double each = std::max(columns[estimators::kFrontierSteps][tree] / kSamples, 1.0) / trees;
    for (int i = estimators::kFrontierSamples; i < estimators::kFrontierWeight && !rng::is_nan(columns[i][tree]);
         i += 2)
      seen.frontier.push_back({columns[i][tree], each * columns[i + 1][tree], tree});
  }
  std::ranges::stable_sort(seen.frontier, std::greater(), &Sighting::Step::progress);
  return seen;
}

/// Puts a knot wherever the steps beyond have about halved, as far as enough trees have come and `least` allows.
bool add_knots(Sighting& seen, double least, std::vector<double>& knots) {
  constexpr double kHalf = 0.55;
  struct Candidate {
    double progress, at_or_beyond, beyond;
  };
  std::vector<Candidate> candidates;
  std::set<std::size_t> trees;
  double sum = 0, beyond = 0;
  for (std::size_t i = 0; i < seen.frontier.size(); ++i) {
    const Sighting::Step& step = seen.frontier[i];
    sum += step.weight;
    if (trees.size() < kTreesAKnot) trees.insert(step.tree);
    if (i + 1 < seen.frontier.size() && seen.frontier[i + 1].progress == step.progress) continue;
    if (trees.size() >= kTreesAKnot && step.progress < kFullProgress)
      candidates.push_back({step.progress, sum, beyond});
    beyond = sum;
  }
  const std::size_t before = knots.size();
  std::reverse(candidates.begin(), candidates.end());
  for (const Candidate& next : candidates) {
    const double last = seen.steps[knots.size()];
    if (next.at_or_beyond > kHalf * last || last <= least) continue;
    knots.push_back(next.progress);
    seen.steps.back() = next.at_or_beyond;
    seen.steps.push_back(next.beyond);
  }
  return knots.size() > before;
}

/// Copies between two knots cost in proportion to the steps there, and lower the variance of reaching the next knot in
/// inverse proportion to the steps beyond that. The best number is so the inverse of the geometric mean of the two.
/// More copies than the event is rare would be wasted.
std::vector<double> depths_for(const Sighting& seen, double chance) {
  const std::vector<double>& steps = seen.steps;
  const double most = chance > 0 ? rng::ceil(2 - rng::log2(std::min(chance, 1.0))) : rng::infinity();
  std::vector<double> depths = {0};
  for (std::size_t i = 1; i + 1 < steps.size(); ++i) {
    const double depth = rng::round(rng::log2((steps[0] / steps[i]) * (steps[1] / steps[i + 1])) / 2);
    depths.push_back(depth < rng::infinity() ? std::clamp(depth, depths.back(), std::max(most, depths.back()))
                                             : depths.back());
  }
  return depths;
}

}  // namespace

Task<Way> learn_knots(Errand& errand, const RareTarget& target, Steering steering) {
  const LoweredModel lowered = lower_for_steering(errand.context.model, steering.method, steering.level);
  std::vector<int> sampled(estimators::kFrontierWeight);
  std::iota(sampled.begin(), sampled.end(), 0);
  Splitting& plan = steering.splitting;
  Way way;
  way.steering.level = steering.level;
  double trees = kLeastTrees, spent = 0;
  for (bool is_last = false; !is_last;) {
    const learning::Trial trial(estimators::scout(lowered, target, steering), way.steps_a_unit, sampled);
    const Totals totals = co_await errand.run(trial, static_cast<std::uint64_t>(trees), std::vector<double>());
    if (totals.failed_paths == totals.paths) co_return way;
    Sighting seen = sighting_of(totals);
    if (!(seen.steps[0] > 0)) co_return way;
    spent += static_cast<double>(totals.steps);
    way.steps_a_path = seen.steps[0];
    way.steps_a_unit = static_cast<double>(totals.steps) / trees;

    const bool has_hits = !target.is_tail() && seen.trees_that_hit >= kTreesThatHit;
    steering.chance = target.is_tail() ? target.tail_chance : seen.chance;
    steering.mean_size = seen.mean_size;
    const double least = seen.steps[0] * (target.is_tail() ? steering.chance / 4
                                          : has_hits       ? 2 * seen.chance
                                                           : kLeastShare);
    const bool has_grown = add_knots(seen, least, plan.knots);
    // If no step has passed the last knot, less than one of all those there would have.
    seen.steps.back() =
        std::max(seen.steps.back(),
                 seen.steps[plan.knots.size()] /
                     std::max(seen.steps[plan.knots.size()] * rng::pow(2.0, plan.depths.back()) * trees, 1.0));
    plan.depths = depths_for(seen, has_hits || target.is_tail() ? steering.chance : 0);
    way.best_progress = plan.knots.empty() ? -kFullProgress : plan.knots.back();
    way.chance_of_best = std::min(seen.steps[plan.knots.size()], 1.0);

    const bool is_far_enough = seen.steps[plan.knots.size()] <= least;
    const double next = has_grown ? std::max(kLeastTrees, kStepsARound / way.steps_a_unit) : 4 * trees;
    const bool gives_up = next > kMostTrees || spent + next * way.steps_a_unit > kMostSteps;
    is_last = gives_up || (!has_grown && (has_hits || is_far_enough));
    if (is_last && !target.is_tail() && seen.trees_that_hit == 0) co_return way;
    trees = rng::ceil(next);
  }
  way.regions = 1;
  way.steering = std::move(steering);
  co_return way;
}

}  // namespace mcsim::rare
