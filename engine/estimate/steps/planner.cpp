#include "engine/estimate/steps/planner.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "rng/math.hpp"

namespace mcsim {
namespace {

/// Even a grid that looks fine is checked, on one path in this many, which costs 7.5% of the run.
constexpr double kPathsToACheck = 40;
constexpr double kFewestPairs = 64;
/// A grid of fewer steps than this can hide its error from a comparison.
constexpr double kTellingSteps = 48;
/// The run and its levels together should cost no more than this many plain runs of at least 16 steps.
/// A pair's step takes a GPU about 1.4 times as long as a plain one, so that is about 10 of them in time.
constexpr double kBudget = 7, kLeastPlainSteps = 16;
/// An estimate with next to no noise aims at this relative error.
constexpr double kRelativeFloor = 1e-5;
/// Noise alone should seldom add a level, so a doubt counts only beyond two of its standard errors.
constexpr double kPlanningClearance = 4;

/// Rounds to whole rows of any sampling, and to few different sizes, so that a sweep's points can share launches.
std::uint64_t tidy(double paths) {
  const auto wanted = static_cast<std::uint64_t>(std::clamp(paths, kFewestPairs, 0x1p41));
  const std::uint64_t unit = std::max<std::uint64_t>(std::bit_floor(wanted) / 4, 64);
  return (wanted + unit / 2) / unit * unit;
}

/// Each shard repeats the pilot, so a level's part of it costs at most about three million plain paths.
std::uint64_t most_pilot_paths(int level) { return std::max((1U << 20U) >> level, 1U << 12U); }

class Planner {
 public:
  Planner(const StepGoal& goal, const PilotResults& known)
      : goal_(goal),
        known_(known),
        paths_(static_cast<double>(goal.paths)),
        order_(goal.plain.step_order),
        further_(weight_of_further_gaps(order_)) {}

  std::variant<StepPlan, PilotRequest> plan() {
    std::optional<PilotRequest> request = first_look_at(goal_.least_base);
    while (request) {
      const auto found = known_.find(*request);
      if (found == known_.end()) return *request;
      const auto place = static_cast<std::size_t>(request->level - goal_.least_base);
      levels_.resize(std::max(levels_.size(), place + 1));
      levels_[place] = &found->second;
      request = think();
    }
    plan_.base = goal_.least_base + static_cast<int>(base_);
    plan_.sample_level = goal_.least_base + sample_level();
    return plan_;
  }

 private:
  // Below, a level is a place in levels_.

  std::uint64_t pairs_for(double paths) const { return goal_.plain.has_equal_paths ? 2 : tidy(paths); }

  /// Deeper levels start with fewer paths, so that each first look costs less than the one before.
  PilotRequest first_look_at(int level) const {
    return {level, std::min(pairs_for(paths_ / kPathsToACheck / rng::pow(3.0, level)), most_pilot_paths(level))};
  }

  std::optional<PilotRequest> think() {
    // Sensitivities can be many, and their gaps may never grow quiet, so they have no say in the base, and may ask for
    // only a few levels more than the values need. What doubt that leaves is in their intervals.
    constexpr std::size_t kLevelsForSensitivities = 2;
    find_targets(false);
    choose_base();
    share_out();
    plan_.is_settled = can_tell() && is_doubt_small();
    if (levels_for_values_ == 0 && plan_.is_settled) levels_for_values_ = levels_.size();
    const bool has_enough = levels_.size() >= levels_for_values_ + kLevelsForSensitivities;
    find_targets(true);
    share_out();
    const int next = goal_.least_base + static_cast<int>(levels_.size());
    plan_.is_settled = plan_.is_settled && (has_enough || is_doubt_small());
    if (!plan_.is_settled && next <= most_level() && can_afford_next_level()) return first_look_at(next);
    for (std::size_t level = base_; level < levels_.size(); ++level) {
      const int number = goal_.least_base + static_cast<int>(level);
      const std::uint64_t has = levels_[level]->paths;
      std::uint64_t& wanted = plan_.pairs[level - base_];
      const std::uint64_t pilot = std::min(wanted, most_pilot_paths(number));
      if (2 * pilot > 3 * has) return PilotRequest{number, std::min(pilot, 8 * has)};
      wanted = pilot == wanted ? has : std::max(wanted, has);
    }
    return {};
  }

  double cost(std::size_t level) const { return std::max(levels_[level]->steps_per_path, 3.0); }
  /// A third of a pair's steps are on its coarser grid.
  double steps_on(std::size_t level) const { return cost(level) / 3; }
  double weight(std::size_t level) const { return level + 1 == levels_.size() ? 1 + further_ : 1; }
  /// An sde with no dates has no plain run to compare with.
  bool has_budget() const { return gives_dates(goal_.model) || goal_.model.sde.empty(); }
  double plain_steps() const {
    return std::max(steps_on(0) / static_cast<double>(1 << goal_.least_base), kLeastPlainSteps);
  }
  std::size_t estimates() const { return levels_[0]->gaps.size(); }

  /// Gives the level that best tells an estimate's spread: the one with the most paths among those that agree with the
  /// finest that has evidence, since coarse ones may be unstable.
  const LevelGaps& witness_of(std::size_t estimate) const {
    const LevelGaps* finest = levels_.back();
    for (std::size_t place = levels_.size(); place-- > 0;) {
      const LevelGaps* level = levels_[place];
      if (finest->gaps[estimate].has_evidence) break;
      if (level->gaps[estimate].has_evidence || level->gaps[estimate].spread > finest->gaps[estimate].spread)
        finest = level;
    }
    const LevelGaps* best = finest;
    for (const LevelGaps* level : levels_) {
      const Gap& gap = level->gaps[estimate];
      if (level->paths > best->paths && gap.has_evidence && gap.spread < 2 * finest->gaps[estimate].spread)
        best = level;
    }
    return *best;
  }

  void find_targets(bool with_sensitivities) {
    targets_.assign(estimates(), 0);
    double largest = 0;
    for (const Gap& gap : levels_.back()->gaps) largest = std::max(largest, rng::abs(gap.value));
    for (std::size_t i = 0; i < estimates(); ++i) {
      if (levels_[0]->gaps[i].is_sensitivity && !with_sensitivities) continue;
      const LevelGaps& witness = witness_of(i);
      // Sobol points and hypercubes gain more in a long run than in a pilot.
      const bool is_stratified = goal_.model.run.sampling >= Sampling::Sobol;
      const double gain = is_stratified ? rng::pow(paths_ / static_cast<double>(witness.paths), 0.25) : 1;
      const Gap& finest = levels_.back()->gaps[i];
      const double floor = kRelativeFloor * std::max(rng::abs(finest.value), kRelativeFloor * largest);
      targets_[i] = std::max(witness.gaps[i].spread / rng::sqrt(paths_) / gain, std::min(floor, finest.allowed / 2));
    }
  }

  /// Gives size(i)^2 over the squared target, for each estimate that has one. A tally's bins count as one estimate.
  template <class Size>
  std::vector<double> relative_squares(const Size& size) const {
    std::vector<double> ratios;
    double top = 0, bottom = 0;
    for (std::size_t i = 0; i < estimates(); ++i) {
      top += squared(size(i));
      bottom += squared(targets_[i]);
      if (i + 1 < estimates() && levels_[0]->gaps[i + 1].joins_last) continue;
      if (bottom > 0) ratios.push_back(top / bottom < 1e100 ? top / bottom : 1e100);
      top = bottom = 0;
    }
    if (ratios.empty()) ratios.push_back(0);
    return ratios;
  }

  /// Gives the variance that the level would add to each estimate with as many pairs as the run has paths, as a share
  /// of the run's own.
  std::vector<double> noises(std::size_t level) const {
    return relative_squares([&](std::size_t i) { return weight(level) * gap_spread(level, i) / rng::sqrt(paths_); });
  }

  /// Gives the error of a gap times the root of its paths. One that has too few of them is guessed from the level
  /// before.
  double gap_spread(std::size_t level, std::size_t estimate) const {
    const double error = levels_[level]->gaps[estimate].error;
    if (!rng::is_nan(error)) return error * rng::sqrt(static_cast<double>(levels_[level]->paths));
    return level > 0 ? 0.7 * gap_spread(level - 1, estimate) : targets_[estimate] * rng::sqrt(paths_) / 4;
  }

  double mean_noise(std::size_t level) const {
    double sum = 0;
    const std::vector<double> each = noises(level);
    for (const double noise : each) sum += noise;
    return sum / static_cast<double>(each.size());
  }

  /// Pairs shared out in proportion to sqrt(noise / cost) add the variance effort^2 / (their steps for each path of
  /// the run), which is the least for those steps (Giles, 2008).
  double effort_from(std::size_t base) const {
    double effort = 0;
    for (std::size_t level = base; level < levels_.size(); ++level)
      effort += rng::sqrt(mean_noise(level) * cost(level));
    return effort;
  }

  /// Tells whether a level is so unstable that its gap dwarfs the estimate. With no noise that gap would cost nothing,
  /// but adding it would cancel every digit.
  bool is_wild(std::size_t level) const {
    constexpr double kWildness = 100;
    double largest = 0, widest_gap = 0;
    for (const Gap& gap : levels_.back()->gaps) largest = std::max(largest, rng::abs(gap.value) + gap.spread);
    for (std::size_t i = 0; i < estimates(); ++i) {
      const Gap& finest = levels_.back()->gaps[i];
      const double size = rng::abs(finest.value) + witness_of(i).gaps[i].spread + kRelativeFloor * largest;
      if (size > 0) widest_gap = std::max(widest_gap, rng::abs(levels_[level]->gaps[i].change) / size);
    }
    return widest_gap > kWildness;
  }

  /// Takes the level on which the run has the least product of cost and variance, unless a lower one is nearly as good.
  void choose_base() {
    const auto work = [&](std::size_t base) { return squared(rng::sqrt(steps_on(base)) + effort_from(base)); };
    base_ = 0;
    for (std::size_t level = 0; level + 1 < levels_.size(); ++level) base_ = is_wild(level) ? level + 1 : base_;
    for (std::size_t base = base_ + 1; base + 2 <= levels_.size(); ++base) {
      const bool is_over_budget = has_budget() && 2 * steps_on(base) > kBudget * plain_steps();
      if (work(base) < (is_over_budget ? 0.4 : 0.8) * work(base_)) base_ = base;
    }
  }

  void share_out() {
    constexpr double kMostAddedVariance = 8;
    const double own = steps_on(base_), effort = effort_from(base_);
    std::vector<double> shares, added;
    for (std::size_t level = base_; level < levels_.size(); ++level) {
      const double share = shares.emplace_back(effort > 0 ? rng::sqrt(mean_noise(level) / cost(level)) / effort : 0);
      const std::vector<double> each = noises(level);
      added.resize(each.size());
      for (std::size_t i = 0; i < each.size(); ++i) added[i] += share > 0 ? each[i] / share : 0;
    }
    // Spend enough to add two thirds of the variance, or what is most efficient if that is less; and keep the worst
    // estimate within three times its sampling error.
    const double wanted =
        std::max(1.5 * effort * std::min(effort, rng::sqrt(own)), std::ranges::max(added) / kMostAddedVariance);
    const double spent = std::min(wanted, std::max(kBudget * (has_budget() ? plain_steps() : own) - own, own));
    plan_.pairs.clear();
    for (const double share : shares) plan_.pairs.push_back(pairs_for(paths_ * spent * share));
    // The pilot never runs all the pairs of a long run, which still checks its share of them.
    if (goal_.least_base == 0 && base_ == 0)
      plan_.pairs[0] = std::max(plan_.pairs[0], pairs_for(paths_ / kPathsToACheck));
  }

  /// Tells whether the finest pair of grids is one whose gap can be believed.
  bool can_tell() const {
    const std::size_t last = levels_.size() - 1;
    if (goal_.plain.uses_solver) return true;
    const bool needs_two = goal_.model.run.multilevel || goal_.plain.cuts_steps;
    if (needs_two && last == 0) return false;
    if (goal_.model.sde.empty() || levels_[last]->steps_per_path == 0) return true;
    // Where most pieces end at a jump or an event, halving the steps leaves most of them as they are.
    if (goal_.plain.cuts_steps && cost(last) < 1.4 * cost(last - 1)) return false;
    const auto is_unstable = [](const Gap& gap) {
      return gap.has_evidence && !gap.is_sensitivity &&
             !(gap.spread < 3 * gap.coarse_spread && gap.coarse_spread < 3 * gap.spread);
    };
    return 2 * steps_on(last) >= kTellingSteps && std::ranges::none_of(levels_[last]->gaps, is_unstable);
  }

  std::vector<Gap> gaps_of(std::size_t estimate, std::size_t from) const {
    std::vector<Gap> gaps;
    for (std::size_t level = from; level < levels_.size(); ++level) gaps.push_back(levels_[level]->gaps[estimate]);
    return gaps;
  }

  double doubt_of(std::size_t estimate) const {
    const std::vector<Gap> gaps = gaps_of(estimate, base_);
    const StepCorrection sum = add_up_gaps(gaps, order_, kPlanningClearance);
    // A further level cannot help an estimate for which some level still lacks the paths.
    if (!sum.is_measured || !gaps[0].may_ask_for_level) return 0;
    const int finest = goal_.least_base + static_cast<int>(levels_.size()) - 1;
    if (levels_.back()->paths < most_pilot_paths(finest)) return sum.unsettled;
    // A long run will see a doubt that the noise of its pilot hides, so that is foretold from the coarser levels.
    double foretold = 0;
    for (std::size_t count = 2; count < gaps.size(); ++count) {
      const double seen = add_up_gaps(std::span(gaps).first(count), order_, kPlanningClearance).unsettled;
      foretold = std::max(foretold, seen) * rng::pow(2.0, -order_ - 1);
    }
    return std::max(sum.unsettled, std::min(foretold, 4 * gaps.back().error));
  }

  /// The doubt should be small beside the sampling error, and the noise that the pairs will have in the end.
  bool is_doubt_small() const {
    const std::vector<double> doubts = relative_squares([&](std::size_t i) { return doubt_of(i); });
    std::vector<double> variances(doubts.size(), 1);
    for (std::size_t level = base_; level < levels_.size(); ++level) {
      const auto pairs = static_cast<double>(std::max(plan_.pairs[level - base_], levels_[level]->paths));
      const std::vector<double> each = noises(level);
      for (std::size_t i = 0; i < each.size(); ++i) variances[i] += std::min(each[i] * paths_ / pairs, 8.0);
    }
    return std::ranges::equal(doubts, variances, [](double doubt, double variance) { return doubt <= variance / 2; });
  }

  /// Beyond level 2 the solver's tolerance would be lost in rounding.
  int most_level() const { return goal_.plain.uses_solver ? std::min(goal_.most_level, 2) : goal_.most_level; }

  bool can_afford_next_level() const {
    constexpr double kAlwaysAffordable = 0x1p25;
    return 2 * cost(levels_.size() - 1) * kFewestPairs <= std::max(kAlwaysAffordable, paths_ * steps_on(base_));
  }

  int sample_level() const {
    constexpr std::size_t kMostBeyond = 8;
    const std::size_t last = levels_.size() - 1;
    for (std::size_t level = base_; level < last + kMostBeyond; ++level) {
      const double shrinking = rng::pow(2.0, -order_ * static_cast<double>(level - std::min(level, last)));
      const auto bias = [&](std::size_t i) {
        const StepCorrection rest = add_up_gaps(gaps_of(i, std::min(level, last)), order_, kPlanningClearance);
        return rng::abs(rest.change) > 3 * rest.noise ? shrinking * rest.change : 0;
      };
      if (std::ranges::max(relative_squares(bias)) <= 1) return static_cast<int>(level);
    }
    return std::min(static_cast<int>(last + kMostBeyond), most_level() - goal_.least_base);
  }

  const StepGoal& goal_;
  const PilotResults& known_;
  const double paths_, order_, further_;
  std::vector<const LevelGaps*> levels_;  // They start at the goal's least base.
  std::vector<double> targets_;           // Each is the standard error that the run's own paths will give.
  std::size_t base_ = 0;
  std::size_t levels_for_values_ = 0;  // With so many, all but the sensitivities were first settled.
  StepPlan plan_;
};

}  // namespace

const char* unsettled_warning(const LoweredModel& plain) {
  if (plain.uses_solver) {
    return "some estimates were still changing at the tightest tolerance that the run tried, so their intervals are "
           "wide and may not hold; a chaotic path, for one, is beyond any tolerance in the end";
  }
  return "some estimates were still changing on the shortest steps that the run could afford, so their intervals are "
         "wide and may not hold; a count of the times that noise crosses a level, for one, has no limit";
}

std::variant<StepPlan, PilotRequest> plan_steps(const StepGoal& goal, const PilotResults& known) {
  return Planner(goal, known).plan();
}

}  // namespace mcsim
