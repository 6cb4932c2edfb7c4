#include "engine/estimate/precision.hpp"

#include <fmt/core.h>

#include <algorithm>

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
  for (const OutputLayout& output : plan.experiment.model.outputs) {
    for (int i = 0; i < output.columns() && asks_for_precision(output.requests); ++i) {
      const Estimate e = means.of(output, i).estimate;
      const Estimate& whole = result.outputs[&output - plan.experiment.model.outputs.data()].estimates[i];
      const bool is_certain = plan.column_pilots[output.first_column + i].is_certain && paths > 0 && !(e.sd > 0);
      const auto missed = [&](const std::string& reason) {
        return fmt::format("{} did not reach its precision: {}", column_label(output.name, output.times, i), reason);
      };
      // More paths cannot narrow the allowance for those that failed.
      const double width = whole.ci[1] - whole.ci[0];
      const bool is_widened =
          result.failed_paths == 0 && e.sd > 0 && !(width <= kWideInterval * 2 * z * whole.standard_error);
      if (!is_certain &&
          (!has_evidence(e) ||
           (is_widened && !(width <= kWideInterval * 2 * z * allowed_error(output.requests, whole.mean)))) &&
          !shortfall.is_searching) {
        shortfall.is_searching = true;
        on_evidence = missed(
            has_evidence(e) ? "its interval is far wider than its standard error; a higher 'paths' searches further"
                            : lack_of_evidence(e));
      }
      // Clusters that agree exactly have an interval, though no standard error.
      const double error = whole.standard_error > 0 || !(e.sd > 0) ? whole.standard_error : (e.ci[1] - e.ci[0]) / 4;
      const double allowed = allowed_error(output.requests, whole.mean);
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
  if (shortfall.warning.empty()) shortfall.warning = on_evidence;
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
