#include "engine/estimate/precision.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/estimate/tails.hpp"
#include "engine/estimate/warnings.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// About ten hits.
constexpr double kMostShareOfOnePath = 0.1;
/// An interval may be this many times as wide as the allowed standard error would make it.
constexpr double kWideInterval = 1.5;

std::string lack_of_evidence(const Estimate& e) {
  if (e.count == 0) return "no path was counted; a higher 'paths' searches further";
  if (!(e.sd > 0)) {
    return fmt::format(
        "it is {} on all {} paths, and a constant cannot be told from a rare event; a higher 'paths' searches further",
        e.mean, e.count);
  }
  return "its standard error rests on a handful of paths; a higher 'paths' searches further";
}

/// An interval that is this many times Student's, and not open, is so for a branch that no path took.
constexpr double kBranchInterval = 20;

/// More paths rule the branch out, at `to_rule_out`, or meet it. Each hit then adds to the error, so that only a
/// relative precision can come sooner, from about 1 / rel^2 hits. The run's `paths` had none, which bounds their rate.
double least_paths_beside_branch(const Requests& requests, double paths, double to_rule_out) {
  constexpr double kMostHitsMissed = 15;
  const double rel = requests.relative_precision.value_or(0);
  return std::min(to_rule_out / 2, rel > 0 ? paths / kMostHitsMissed / (rel * rel) : rng::infinity());
}

/// The gap to the dual bound widens the interval as much as this further standard error would.
double error_of_gap(const Estimate& own, const std::optional<Dual>& dual, double z) {
  return dual && !rng::is_nan(dual->mean) ? rng::abs(dual->mean - own.mean) / (2 * z) : 0;
}

std::string beyond_paths(const Estimate& own, const std::optional<Dual>& dual, double target) {
  const std::string cause = own.regression_error >= target || !dual
                                ? fmt::format("the conditional means leave an error of {:.3g}", own.regression_error)
                                : fmt::format("a better rule could gain up to {:.3g}", rng::abs(dual->mean - own.mean));
  return fmt::format("{}, so no number of paths reaches {:.3g}; more run.training_paths may", cause, target);
}

/// The standard error of a quantile or a tail mean is read off its interval.
void add_shortfall_of_tails(const OutputLayout& output, int column, const Details& details, double z, double paths,
                            Shortfall& shortfall) {
  for (const auto* list : {&details.quantiles, &details.tail_means, &details.lower_tail_means}) {
    for (const LevelEstimate& level : *list) {
      const double error = (level.ci[1] - level.ci[0]) / (2 * z), allowed = allowed_error(output.requests, level.value);
      const bool is_known = !rng::is_nan(error) && level.beyond >= kFewTailMeanSamples;
      if (is_known && error <= allowed) continue;
      const double factor = is_known && allowed > 0 ? error / allowed * (error / allowed) : 2;
      shortfall.is_searching = shortfall.is_searching || !is_known || allowed == 0;
      if (level.step_error >= allowed && error < 1.1 * level.step_error) shortfall.least_paths = rng::infinity();
      if (factor <= shortfall.factor) continue;
      shortfall.factor = factor;
      shortfall.warning = fmt::format(
          "{} did not reach its precision at the level {}: {}", column_label(output.name, output.times, column),
          level.p,
          is_known
              ? fmt::format("the standard error is {:.3g} and the target {:.3g}, which would need about {:.2g} paths",
                            error, allowed, factor * paths)
              : "too few paths lie in the tail");
    }
  }
}

}  // namespace

bool asks_for_precision(const Requests& requests) { return requests.absolute_precision || requests.relative_precision; }

double allowed_error(const Requests& requests, double mean) {
  return std::max(requests.absolute_precision.value_or(0), requests.relative_precision.value_or(0) * rng::abs(mean));
}

double least_precise_paths(const Totals& counts, std::uint64_t paths_per_unit) {
  constexpr double kEnoughSteps = 1e8;
  const auto paths = static_cast<double>(counts.paths * paths_per_unit);
  const double steps_a_path = std::max(static_cast<double>(counts.steps) / paths, 1.0);
  return std::min(static_cast<double>(RunNumbers().paths), rng::floor(kEnoughSteps / steps_a_path));
}

bool has_evidence(const Estimate& estimate) {
  return largest_share(estimate) <= kMostShareOfOnePath && estimate.degrees_of_freedom > 0;
}

Shortfall find_shortfall(const RunPlan& plan, const RunTotals& totals, const Result& result) {
  const double z = -rng::norm_ppf((1 - result.confidence) / 2);
  const auto paths = static_cast<double>(totals.counts().paths * plan.numbering.paths_per_unit);
  Means means(plan, totals);
  Shortfall shortfall;
  std::string on_evidence;
  double most_to_rule_out = 0;
  for (const OutputLayout& output : plan.experiment.model.outputs) {
    for (int i = 0; i < output.columns() && asks_for_precision(output.requests); ++i) {
      const Estimate e = means.of(output, i).estimate;
      const OutputResult& shown = result.outputs[&output - plan.experiment.model.outputs.data()];
      if (output.requests.is_precision_of_tails) {
        add_shortfall_of_tails(output, i, shown.details[i], z, paths, shortfall);
        continue;
      }
      const Estimate& whole = shown.estimates[i];
      const std::optional<Dual> dual = shown.details.empty() ? std::nullopt : shown.details[i].dual;
      const bool is_certain = plan.column_pilots[output.first_column + i].is_certain && paths > 0 && !(e.sd > 0);
      const auto missed = [&](const std::string& reason) {
        return fmt::format("{} did not reach its precision: {}", column_label(output.name, output.times, i), reason);
      };
      // More paths cannot narrow the allowance for those that failed.
      const double width = whole.ci[1] - whole.ci[0];
      const bool is_widened =
          result.failed_paths == 0 && e.sd > 0 && !dual && !(width <= kWideInterval * 2 * z * whole.standard_error);
      const double target = allowed_error(output.requests, whole.mean), taken = error_of_gap(whole, dual, z);
      if (target > 0 && (taken >= target || whole.regression_error >= target)) {
        return {missed(beyond_paths(whole, dual, target)), 1, false, false, rng::infinity()};
      }
      const double allowed = target - taken;
      const double allowed_width = kWideInterval * 2 * z * allowed;
      const bool is_too_wide = is_widened && !(width <= allowed_width);
      // The allowance for a branch falls as 1 / paths.
      const bool has_branch = is_too_wide && allowed > 0 && width > kBranchInterval * 2 * z * whole.standard_error;
      const double to_rule_out = has_branch ? paths * width / allowed_width : 0;
      if (has_branch && to_rule_out > most_to_rule_out) {
        most_to_rule_out = to_rule_out;
        on_evidence = missed(
            fmt::format("its interval of [{:.4g}, {:.4g}] allows for a rare branch that none of {:.0f} paths took; "
                        "ruling that out would need about {:.2g} paths",
                        whole.ci[0], whole.ci[1], paths, to_rule_out));
      }
      if (has_branch) {
        shortfall.least_paths =
            std::max(shortfall.least_paths, least_paths_beside_branch(output.requests, paths, to_rule_out));
      }
      if (!is_certain && (!has_evidence(e) || is_too_wide)) {
        shortfall.is_searching = true;
        if (on_evidence.empty())
          on_evidence = missed(
              has_evidence(e) ? "its interval is far wider than its standard error; a higher 'paths' searches further"
                              : lack_of_evidence(e));
      }
      // Clusters that agree exactly have an interval, though no standard error.
      const double error = whole.standard_error > 0 || !(e.sd > 0) ? whole.standard_error : (e.ci[1] - e.ci[0]) / 4;
      shortfall.is_up_to_steps = shortfall.is_up_to_steps || (error > allowed && e.standard_error <= allowed / 2);
      const double factor = error / allowed * (error / allowed);
      if (!(error > allowed) || factor <= shortfall.factor) continue;
      shortfall.factor = factor;
      shortfall.warning = missed(
          allowed == 0
              ? "its mean is 0, which no relative precision fits; give 'abs' too"
              : fmt::format("the standard error is {:.3g} and the target {:.3g}, which would need {} {:.2g} paths",
                            error, allowed, plan.numbering.replicates > 0 ? "up to" : "about", factor * paths));
    }
  }
  if (shortfall.warning.empty() || most_to_rule_out > shortfall.factor * paths) shortfall.warning = on_evidence;
  return shortfall;
}

double next_stage(std::uint64_t paths, const Shortfall& shortfall, Sampling sampling) {
  const double factor = shortfall.factor;
  // A forecast from far off is rough, so the stage after it aims short; the last one aims just beyond.
  double growth = std::clamp(factor > 2 ? 0.8 * factor : 1.02 * factor, 1.05, 8.0);
  // Sobol points are at their best at powers of two.
  if (sampling == Sampling::Sobol || shortfall.is_searching) growth = 2;
  return rng::ceil(growth * static_cast<double>(paths));
}

}  // namespace mcsim
