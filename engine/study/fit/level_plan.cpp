#include "engine/study/fit/level_plan.hpp"

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

/// A pair whose finer grid has fewer steps than 48 can hide its error.
constexpr double kTellingPairSteps = 72;
/// The levels are chosen before their noise is known, so a doubt counts only beyond three of its standard errors.
constexpr double kSureClearance = 9;

struct PairLevel {
  double noise = 0;  ///< It is the variance of one pair over that of one path on the base, averaged over the unknowns.
  double cost = 0;
  Vector doubts;  ///< They would remain if this level were the finest.
};

class LevelPlanner {
 public:
  LevelPlanner(const Sample& sample, const std::vector<LevelShift>& levels, double order)
      : sample_(sample), levels_(levels), order_(order), unknowns_(levels[0].error.size()) {}

  LevelPlan plan(Vector doubts, double growth) {
    doubts.resize(unknowns_);
    for (std::size_t i = 1; i < levels_.size(); ++i) add_measured(i, i == 1 ? doubts : foretold());
    choose_finest(growth);
    std::size_t base = 0;
    for (std::size_t other = 1; other + 2 <= pairs_.size(); ++other) base = effort(other) < effort(base) ? other : base;

    // Pairs in proportion to sqrt(noise / cost) give the least variance for the work (Giles, 2008).
    const double own = pairs_[base].cost / 3;
    LevelPlan plan{sample_.base + static_cast<int>(base), {}, pairs_[base].doubts, own};
    double before = 1;
    for (std::size_t i = base; i < pairs_.size(); ++i) {
      const double least = own / pairs_[i].cost / 16;
      const double share = std::clamp(weight(i) * rng::sqrt(pairs_[i].noise * own / pairs_[i].cost), least, 2.0);
      plan.shares.push_back(share);
      plan.steps_per_path += share * pairs_[i].cost;
      plan.variance += squared(weight(i)) * pairs_[i].noise / share;
    }
    for (std::size_t i = 1; i < levels_.size(); ++i)
      before += relative_variance(i) * (i + 1 == levels_.size() ? squared(1 + weight_of_further_gaps(order_)) : 1);
    plan.variance /= before * growth;
    return plan;
  }

 private:
  double relative_variance(std::size_t level) const {
    double sum = 0, count = 0;
    for (std::size_t j = 0; j < unknowns_; ++j) {
      if (!(levels_[0].error[j] > 0)) continue;
      sum += squared(levels_[level].error[j] / levels_[0].error[j]);
      ++count;
    }
    return sum / std::max(count, 1.0);
  }

  /// What extrapolation leaves is of a higher order than the error itself.
  Vector foretold() const {
    Vector doubts;
    add_scaled(doubts, rng::pow(2.0, -order_ - 1), pairs_.back().doubts);
    return doubts;
  }

  void add_measured(std::size_t level, Vector doubts) {
    for (std::size_t j = 0; j < unknowns_; ++j) {
      // Noise hides a doubt sooner than it hides the gap itself, so half of the gap stands in for it.
      const double gap = doubt_of(std::span(levels_).subspan(level - 1, 2), j, order_, kSureClearance);
      const double seen = level > 1 ? doubt_of(std::span(levels_).first(level + 1), j, order_, kSureClearance) : 0;
      doubts[j] = std::max({doubts[j], gap / 2, seen});
    }
    const double share = static_cast<double>(sample_.pairs[level - 1]) / static_cast<double>(sample_.paths);
    pairs_.push_back(
        {relative_variance(level) * share, std::max(levels_[level].steps_per_path, 3.0), std::move(doubts)});
  }

  /// The pairs will about triple the base's variance, and the doubt should stay under the error that results.
  bool is_fine_enough(const PairLevel& level, double growth) const {
    for (std::size_t j = 0; j < unknowns_; ++j) {
      if (levels_[0].error[j] > 0 && squared(level.doubts[j]) > 3 * squared(levels_[0].error[j]) / growth) return false;
    }
    return true;
  }

  void choose_finest(double growth) {
    const auto may_end = [&](const PairLevel& level) {
      return level.cost >= kTellingPairSteps && level.noise < 1 && is_fine_enough(level, growth);
    };
    while (pairs_.size() > 2 && may_end(pairs_.back()) && may_end(pairs_[pairs_.size() - 2])) pairs_.pop_back();
    for (int added = 0; added < 3 && sample_.base + std::ssize(pairs_) < kMostHalvings - 2; ++added) {
      if (pairs_.size() > 1 && is_fine_enough(pairs_.back(), growth)) break;
      pairs_.push_back({pairs_.back().noise / 2, 2 * pairs_.back().cost, foretold()});
    }
  }

  double weight(std::size_t level) const { return level + 1 == pairs_.size() ? 1 + weight_of_further_gaps(order_) : 1; }

  /// Gives the root of the product of work and variance.
  double effort(std::size_t base) const {
    double sum = rng::sqrt(pairs_[base].cost / 3);
    for (std::size_t i = base; i < pairs_.size(); ++i) sum += weight(i) * rng::sqrt(pairs_[i].noise * pairs_[i].cost);
    return sum;
  }

  const Sample& sample_;
  const std::vector<LevelShift>& levels_;
  const double order_;
  const std::size_t unknowns_;
  std::vector<PairLevel> pairs_;
};

}  // namespace

LevelPlan plan_levels(const Sample& sample, const std::vector<LevelShift>& levels, Vector doubts, double growth,
                      double step_order) {
  if (levels.size() == 1)
    return {.base = sample.base, .steps_per_path = levels[0].steps_per_path, .variance = 1 / growth};
  return LevelPlanner(sample, levels, step_order).plan(std::move(doubts), growth);
}

}  // namespace mcsim::fitting
