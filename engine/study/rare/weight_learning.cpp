#include "engine/study/rare/weight_learning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "engine/estimate/learning_errors.hpp"
#include "engine/estimate/precision.hpp"
#include "engine/estimate/summarise.hpp"
#include "engine/estimate/weighted_results.hpp"
#include "engine/run/path_error.hpp"
#include "engine/run/simulation.hpp"
#include "engine/study/rare/column_plans.hpp"
#include "engine/study/rare/knot_learning.hpp"
#include "engine/study/rare/mixture_learning.hpp"
#include "engine/study/rare/survey.hpp"
#include "models/estimators/draw_counts.hpp"
#include "models/lower/rare/progress.hpp"
#include "rng/math.hpp"

namespace mcsim::rare {
namespace {

/// With no `paths` and no `precision`, a run takes the usual paths if they need no more steps than this.
constexpr double kDefaultSteps = 3e8, kLeastDefaultPaths = 4096;

Model with(const Model& written, const Learnt& learnt) {
  Model model = written;
  model.learnt = std::make_shared<const Learnt>(learnt);
  model.run.time_limit.reset();
  return model;
}

double default_paths_at(double steps_a_unit) {
  const double affordable =
      std::clamp(kDefaultSteps / steps_a_unit, kLeastDefaultPaths, static_cast<double>(RunNumbers().paths));
  const double unit = rng::pow(10.0, rng::floor(rng::log10(affordable + 0.5)));
  return rng::round(rng::ceil(affordable / unit - 0.01) * unit);
}

/// It is one grid, with what has been learnt on it.
struct Rung {
  Way way;
  Learnt learnt;
  std::optional<Result> result;  ///< It is set if the grid has been run, and no path has failed.
  Estimate estimate;
  double allowed_error = 0;
  bool has_failed = false;
};

class Ladder {
 public:
  Ladder(const RunContext& context, TaskRunner& runner)
      : errand_(context, runner),
        model_(context.model),
        target_(rare_target(model_, context.plain.outputs)),
        order_(model_.run.refines() ? context.plain.step_order : 0),
        first_(first_steering(model_)) {}

  /// Under a scheme, the grid is halved until one halving changes the estimate by little. The run then takes a much
  /// finer one, whose bias is a small and known share of its difference from that grid.
  Task<Learnt> climb() {
    constexpr int kMostRungs = 12, kMostBlindRungs = 3;
    const int finer = order_ >= 1.5 ? 2 : order_ >= 1 ? 3 : 4;
    Rung coarse = co_await learn_on(first_.level);
    if (order_ == 0) co_return finished(coarse, 0);
    for (int rungs = 1, blind = 0;; ++rungs) {
      Rung next = co_await learn_on(first_.level + rungs);
      const bool is_dear = next.way.steps_a_unit * (1 << finer) * kLeastDefaultPaths > kMostSteps;
      const bool is_last = rungs == kMostRungs || is_dear;
      // The learning's own rough chances spare the runs on grids that are plainly too coarse.
      const double ratio = next.way.steering.chance / coarse.way.steering.chance;
      if (is_last || (ratio > 0.5 && ratio < 2)) {
        const std::uint64_t before = errand_.steps;
        co_await run(next, finer - 1, kMostSteps);
        // A grid on which one step passes many knots is dearer than a finer one, and then is of no use.
        if (!coarse.result && next.result) co_await run(coarse, finer, 4 * static_cast<double>(errand_.steps - before));
      }
      if (coarse.result && next.result && (is_last || is_settled(coarse, next, finer)))
        co_return corrected(coarse, next, finer);
      // With no hits, or with paths that fail, the run itself will say so.
      blind = next.way.steering.method == RareMethod::None || next.has_failed ? blind + 1 : 0;
      if (is_last || blind == kMostBlindRungs) co_return finished(next, 0);
      coarse = std::move(next);
    }
  }

 private:
  static constexpr double kMostSteps = 2e10;

  Task<Rung> learn_on(int level) {
    Steering steering = first_;
    steering.level = level;
    const auto learn = steering.method == RareMethod::Splitting ? learn_knots : learn_mixture;
    Rung rung;
    rung.way = co_await learn(errand_, target_, std::move(steering));
    rung.learnt.steering = rung.way.steering;
    const Model model = with(model_, rung.learnt);
    rung.learnt.columns = co_await plan_columns(errand_, model, rung.way.steps_a_unit);
    if (!target_.is_tail()) rung.learnt.columns[target_.column].centre = 0;
    co_return rung;
  }

  /// Runs the grid to the output's precision, or else for as many paths as the run would take so many halvings on.
  Task<bool> run(Rung& rung, int halvings, double most_steps) {
    if (rung.way.steering.method == RareMethod::None || rung.has_failed) co_return false;
    const Requests& requests = errand_.context.plain.outputs[target_.output].requests;
    const bool has_precision = asks_for_precision(requests) && requests.is_precision_of_tails == target_.is_tail();
    const double steps_a_unit = rung.way.steps_a_unit * (1 << halvings);
    const double most =
        has_precision ? std::max(kMostSteps / steps_a_unit, kLeastDefaultPaths) : default_paths_at(steps_a_unit) / 2;
    const Model model = with(model_, rung.learnt);
    const RunOptions options{.seed = errand_.next_seed(), .interrupt = &errand_.context.stop()};
    const RunContext context(model, options);
    Simulation simulation(context, {.seed = context.seed},
                          pilot_columns(model, context.plain, context.seed, context.stop()));
    for (double paths = has_precision ? kFirstStagePaths : most;;) {
      const auto end = static_cast<std::uint64_t>(paths);
      for (std::vector<Pass> passes = simulation.next(end); !passes.empty(); passes = simulation.next(end)) {
        std::vector<Outcome> outcomes = co_await errand_.runner.run(passes);
        try {
          simulation.accept(std::move(outcomes));
        } catch (const PathError&) {
          rung.result.reset();  // The steps may be too long to be stable.
          rung.has_failed = true;
          co_return false;
        }
      }
      rung.result = summarise(model, simulation.plan(), simulation.totals(), [&] { return simulation.specimen(); });
      rung.estimate = rare_estimate(*rung.result, target_);
      rung.allowed_error = has_precision ? allowed_error(requests, rung.estimate.mean) : rung.estimate.standard_error;
      const double excess = rung.estimate.standard_error / rung.allowed_error;
      const double affordable = paths * most_steps / static_cast<double>(simulation.totals().counts().steps);
      if (paths >= most || affordable < 1.2 * paths || (excess <= 1 && rare_complaint(*rung.result).empty())) break;
      paths = std::min(paths * (excess > 1 ? std::clamp(excess * excess, 1.2, 8.0) : 2), std::min(most, affordable));
    }
    errand_.steps += simulation.totals().counts().steps;
    co_return true;
  }

  /// The bias of the coarser grid is its gap to the next, over 1 - 2^-order. The run keeps 2^(-order * finer) of that,
  /// removes it, and doubts half. That doubt should be about a third of the allowed error.
  bool is_settled(const Rung& coarse, const Rung& next, int finer) const {
    constexpr double kGreatestChange = 0.5;
    const double gap = rng::abs(next.estimate.mean - coarse.estimate.mean);
    const double doubt = gap / (1 - rng::pow(2.0, -order_)) * rng::pow(2.0, -order_ * finer) / 2;
    const double noise = rng::hypot(coarse.estimate.standard_error, next.estimate.standard_error);
    if (!(coarse.estimate.standard_error <= 3 * std::max(next.allowed_error, next.estimate.standard_error)))
      return false;
    return gap <= 2 * noise ||
           (doubt <= next.allowed_error / 3 && gap <= kGreatestChange * rng::abs(next.estimate.mean));
  }

  Learnt corrected(Rung& coarse, const Rung& next, int finer) const {
    Learnt learnt = finished(next, finer - 1);
    const double z = -rng::norm_ppf((1 - coarse.result->confidence) / 2);
    for_each_interval(*coarse.result, [&](const IntervalView& x) {
      learnt.rare.coarse_values.push_back(x.value);
      learnt.rare.coarse_errors.push_back(x.standard_error != nullptr ? *x.standard_error
                                                                      : ((*x.ci)[1] - (*x.ci)[0]) / (2 * z));
    });
    learnt.rare.further = 1 / (rng::pow(2.0, order_ * finer) - 1);
    return learnt;
  }

  Learnt finished(const Rung& rung, int halvings) const {
    const Way& way = rung.way;
    Learnt learnt = rung.learnt;
    learnt.steering.level += halvings;
    learnt.default_paths = static_cast<std::uint64_t>(default_paths_at(way.steps_a_unit * (1 << halvings)));
    learnt.rare = {way.regions, errand_.steps, way.steps_a_path * (1 << halvings)};
    if (way.steering.method != RareMethod::None) return learnt;
    const bool has_moved = way.chance_of_best < 1 && rng::abs(way.best_progress) < kFullProgress;
    learnt.warnings.push_back(
        fmt::format("the search for '{}' found no path with a hit; {}", model_.rare->output.name,
                    has_moved ? fmt::format("it came to a progress of {:.4g}, which has a chance of about {:.1g}",
                                            way.best_progress, way.chance_of_best)
                              : "its progress never rose, so give 'rare' a 'progress' that does"));
    return learnt;
  }

  Errand errand_;
  const Model& model_;
  const RareTarget target_;
  const double order_;
  const Steering first_;
};

}  // namespace

Task<std::shared_ptr<const Learnt>> learn_weights(const RunContext& context, TaskRunner& runner, Learnt learnt) {
  if (context.model.rare) {
    Ladder ladder(context, runner);
    learnt = co_await ladder.climb();
  } else {
    // A path with no end has the limit for its steps, which says nothing.
    const estimators::DrawCounts counts = estimators::count_draws(context.plain.program);
    Errand errand(context, runner);
    const Model model = with(context.model, learnt);
    learnt.columns = co_await plan_columns(errand, model, std::clamp(counts.steps, 1.0, 1000.0));
  }
  co_return std::make_shared<const Learnt>(std::move(learnt));
}

}  // namespace mcsim::rare
