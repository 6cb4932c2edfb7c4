#include "validation/own_estimators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "validation/derived.hpp"
#include "validation/differences.hpp"
#include "validation/levels.hpp"
#include "validation/reference/resolver.hpp"

namespace mcsim::validation {
namespace {

std::vector<double> probabilities_of(const std::vector<LevelEstimate>& levels) {
  std::vector<double> probabilities(levels.size());
  std::ranges::transform(levels, probabilities.begin(), &LevelEstimate::p);
  return probabilities;
}

void compare_levels(const OwnDraws& runs, const EngineColumn& column, CheckList& checks) {
  const Details& ours = column.details;
  if (ours.quantiles.empty()) return;
  const std::string name = base_name(column.layout), part = part_name(column.layout, column.index);
  const std::vector<double>&sample = runs.samples[column.place()], &shifts = runs.pilot.shifts[column.place()];
  const Summary our_values = summary_of(column.estimate);
  if (sample.size() < 2 || our_values.count < 2) {
    return checks.add_unjudged(name + ": quantiles", Verdict::Weak, "too few paths");
  }
  const Summary their_values = {
      .count = static_cast<double>(sample.size()), .min = sample.front(), .max = sample.back()};
  const double confidence = 1 - std::max(runs.alpha, 1e-15);
  const Details theirs = sample_levels(
      sample,
      {probabilities_of(ours.quantiles), probabilities_of(ours.tail_means), probabilities_of(ours.lower_tail_means)},
      confidence);
  const double rounding = shifts.empty() ? 0 : kRoundingFactor * shifts[shifts.size() * 99 / 100];
  const auto add = [&](const std::string& subject, double observed, double expected, const Margins& margins) {
    const double last_bits = 1e-12 * std::max(std::abs(expected), our_values.sd());
    checks.add(subject, part,
               {observed, expected, margins, rounding + last_bits, gross_level_bias(expected, our_values)});
  };

  for (std::size_t i = 0; i < ours.quantiles.size(); ++i) {
    const Margins a = quantile_margins(ours.quantiles[i]), b = quantile_margins(theirs.quantiles[i]);
    add(fmt::format("{}: quantile {}", name, ours.quantiles[i].p), ours.quantiles[i].value, theirs.quantiles[i].value,
        {a.below + b.above, a.above + b.below});
  }
  for (const bool is_upper : {true, false}) {
    const auto tails = is_upper ? &Details::tail_means : &Details::lower_tail_means;
    for (std::size_t i = 0; const LevelEstimate& tail : ours.*tails) {
      const std::string subject = fmt::format("{}: {}tail mean {}", name, is_upper ? "" : "lower ", tail.p);
      auto a = tail_summary(tail, is_upper, ours, our_values, runs.engine.result.confidence);
      auto b = tail_summary((theirs.*tails)[i++], is_upper, theirs, their_values, confidence);
      if (!a || !b) {
        checks.add_unjudged(subject, Verdict::Weak, "too few paths in the tail");
        continue;
      }
      const double degrees = std::max(mean_degrees(*a), mean_degrees(*b));
      share_range(*a, *b);
      add(subject, a->mean, b->mean,
          difference_margins(score_margins(*a, degrees, runs.alpha), score_margins(*b, degrees, runs.alpha)));
    }
  }
}

// A small sample of a skewed law tends to understate its error, so the engine's, scaled to that size, is a floor.
void compare_derived(const OwnDraws& runs, const DerivedResult& theirs, CheckList& checks) {
  const std::string subject = theirs.name + ": derived";
  const DerivedResult* ours = reference::find_entry(runs.engine.result.derived, theirs.name);
  if (!ours) return checks.add_unjudged(subject, Verdict::Failed, "the run does not give it");
  const Estimate &a = ours->estimate, &b = theirs.estimate;
  if (!std::isfinite(a.mean + b.mean + a.standard_error + b.standard_error)) {
    return checks.add_unjudged(subject, Verdict::Weak, "it has no value or no error bar");
  }
  const double paths = static_cast<double>(b.count), ratio = static_cast<double>(runs.engine.result.paths) / paths;
  const double error = std::max(b.standard_error, a.standard_error * std::sqrt(ratio));
  const double our_degrees = std::min(a.degrees_of_freedom, b.degrees_of_freedom * ratio);
  const double margin = std::hypot(critical_value(our_degrees, runs.alpha) * a.standard_error,
                                   critical_value(b.degrees_of_freedom, runs.alpha) * error);
  checks.add(subject, "", {a.mean, b.mean, {margin, margin}, 1e-9 * std::abs(b.mean), error * std::sqrt(paths)});
}

void compare_slope(const OwnDraws& runs, const EngineColumn& column, const SensitivityEstimate& sensitivity,
                   const Slope& slope, double paths, CheckList& checks) {
  const std::string subject = base_name(column.layout) + ": sensitivity to " + sensitivity.key;
  Summary ours = summary_of(sensitivity.estimate), theirs = slope.values;
  if (std::isinf(slope.bias)) return checks.add_unjudged(subject, Verdict::Weak, "the differences do not settle");
  if (theirs.count < paths) return checks.add_unjudged(subject, Verdict::Skipped, "the output has a 'given'");
  if (ours.count < 2 || paths < 2) return checks.add_unjudged(subject, Verdict::Weak, "too few paths");
  const double degrees = std::max(mean_degrees(ours), mean_degrees(theirs)),
               scale = gross_slope_bias(ours, theirs.mean);
  // A difference of large values leaves their rounding.
  const double rounding = 1e-13 * slope.gain * std::max(std::abs(column.estimate.min), std::abs(column.estimate.max));
  const double error = (sensitivity.method == "pathwise" ? 1e-6 : kDifferenceError) * std::abs(theirs.mean);
  const bool is_constant = ours.max - ours.min <= error + rounding && theirs.max - theirs.min <= rounding;
  share_range(ours, theirs);
  const Margins margins = is_constant
                              ? Margins{}
                              : difference_margins(reported_margins(sensitivity.estimate, ours, degrees, runs.alpha),
                                                   score_margins(theirs, degrees, runs.alpha));
  checks.add(subject, part_name(column.layout, column.index),
             {ours.mean, theirs.mean, widened(margins, slope.bias), error + rounding, scale});
}

void compare_sensitivities(const OwnDraws& runs, CheckList& checks) {
  constexpr double kRestartWork = 500, kCopyWork = 20;
  const std::vector<EngineColumn> columns = runs.engine.columns();
  std::map<std::string, std::vector<std::pair<const EngineColumn*, const SensitivityEstimate*>>> by_key;
  for (const EngineColumn& column : columns) {
    for (const SensitivityEstimate& ours : column.details.sensitivities) by_key[ours.key].emplace_back(&column, &ours);
  }
  for (const auto& [key, all] : by_key) {
    const double work_per_path = runs_per_path(key) * (runs.pilot.work_per_path + kCopyWork) + kRestartWork;
    const double affordable = runs.work / static_cast<double>(by_key.size()) / work_per_path;
    const auto paths = std::min(runs.engine.result.paths, static_cast<std::uint64_t>(affordable));
    try {
      const std::vector<Slope> slopes =
          central_differences(runs.model, runs.engine.lowered, key, {.paths = paths, .seed = runs.engine.result.seed});
      for (const auto& [column, ours] : all) {
        compare_slope(runs, *column, *ours, slopes[column->place()], static_cast<double>(paths), checks);
      }
    } catch (const InputError& error) {
      checks.add_unjudged("sensitivities to " + key, Verdict::Skipped, first_line(error.what()));
    }
  }
}

}  // namespace

double count_estimators(const EngineRun& engine) {
  std::size_t count = engine.result.derived.size();
  for (const EngineColumn& column : engine.columns()) {
    const Details& details = column.details;
    count += details.quantiles.size() + details.tail_means.size() + details.lower_tail_means.size() +
             details.sensitivities.size();
  }
  return static_cast<double>(count);
}

void compare_estimators(const OwnDraws& runs, CheckList& checks) {
  for (const EngineColumn& column : runs.engine.columns()) compare_levels(runs, column, checks);
  for (const Derived& entry : runs.model.derived) {
    try {
      for (const DerivedResult& theirs :
           jackknife_derived(runs.model, runs.engine.lowered, entry, runs.reference.rows)) {
        compare_derived(runs, theirs, checks);
      }
    } catch (const InputError& error) {
      checks.add_unjudged(entry.name + ": derived", Verdict::Skipped, first_line(error.what()));
    }
  }
  compare_sensitivities(runs, checks);
}

}  // namespace mcsim::validation
