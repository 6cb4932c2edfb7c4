#include "engine/study/learning/refit_errors.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "engine/estimate/learning_errors.hpp"
#include "engine/estimate/summarise.hpp"
#include "engine/run/path_error.hpp"
#include "engine/run/simulation.hpp"
#include "engine/study/learning/mean_training.hpp"
#include "engine/study/steps/step_levels.hpp"
#include "rng/math.hpp"

namespace mcsim::learning {
namespace {

/// Gives every estimate, or none if a path fails. The first run leaves its pilots for the others, whose sketches then
/// have the same bins.
Task<std::vector<double>> estimates_of(const Course& course, const Model& model, std::vector<ColumnPilot>& pilots) {
  constexpr double kSteps = 4e6;
  const auto paths = static_cast<std::uint64_t>(std::clamp(kSteps / course.steps_a_path, 0x1p12, 0x1p17));
  const RunOptions options{.paths = paths, .seed = course.context.seed, .interrupt = &course.context.stop()};
  const RunContext context(model, options);
  if (pilots.empty()) pilots = pilot_columns_on(context, course.level);
  Simulation simulation(context, {.seed = context.seed, .paths = paths, .level = course.level}, pilots);
  std::vector<double> values;
  for (std::vector<Pass> passes = simulation.next(paths); !passes.empty(); passes = simulation.next(paths)) {
    for (Pass& pass : passes) pass.route = Pass::Route::Cores;
    std::vector<Outcome> outcomes = co_await course.runner.run(passes);
    try {
      simulation.accept(std::move(outcomes));
    } catch (const PathError&) {
      co_return values;
    }
  }
  Result result = summarise(model, simulation.plan(), simulation.totals(), [&] { return simulation.specimen(); });
  for_each_interval(result, [&](const IntervalView& x) { values.push_back(x.value); });
  co_return values;
}

/// The parts show the noise, which is scaled as Student's interval would be. Noise also spreads a fit, and that shifts
/// a quantile in inverse proportion to the paths. The richer basis and the stretched fit each show the bias.
double error_of_refits(const std::vector<std::vector<double>>& estimates, std::size_t place, double confidence) {
  const auto change = [&](std::size_t fit) {
    return place < estimates[fit].size() ? estimates[fit][place] - estimates[0][place] : kMissing;
  };
  Moments parts;
  for (std::size_t fit = 1; fit <= kRefitParts; ++fit) {
    if (std::isfinite(change(fit))) parts.add(change(fit));
  }
  const Estimate spread = Estimator(confidence)(parts);
  const double noise = spread.sd > 0 ? (spread.ci[1] - spread.ci[0]) / (-2 * rng::norm_ppf((1 - confidence) / 2)) : 0;
  const auto size = [](double x) { return std::isfinite(x) ? std::abs(x) : 0; };
  const double shift = size(spread.mean) / (kRefitParts - 1);
  return rng::hypot(rng::hypot(noise, shift), std::max(size(change(kRefitParts + 1)), size(change(kRefitParts + 2))));
}

}  // namespace

Task<std::vector<double>> measure_refits(const Course& course, Model model,
                                         const std::vector<std::vector<Regression>>& fits) {
  model.run.sampling = Sampling::Random;
  model.run.time_limit.reset();
  std::vector<ColumnPilot> pilots;
  std::vector<std::vector<double>> estimates;
  for (std::size_t fit = 0; fit < fits[0].size(); ++fit) {
    if (fit > 0 && std::ranges::all_of(fits, [&](const auto& own) { return own[fit] == own[0]; })) {
      estimates.push_back(estimates[0]);
      continue;
    }
    const auto learnt = std::make_shared<Learnt>(*model.learnt);
    for (std::size_t mean = 0; mean < fits.size(); ++mean) learnt->means[mean] = fits[mean][fit];
    model.learnt = learnt;
    std::vector<double> values = co_await estimates_of(course, model, pilots);
    estimates.push_back(std::move(values));
  }
  std::vector<double> errors(estimates[0].size());
  for (std::size_t i = 0; i < errors.size(); ++i)
    errors[i] = error_of_refits(estimates, i, course.context.plain.run.confidence);
  co_return errors;
}

}  // namespace mcsim::learning
