#include "validation/own_estimators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/result/statistics.hpp"
#include "validation/derived.hpp"
#include "validation/differences.hpp"
#include "validation/levels.hpp"
#include "validation/reference/resolver.hpp"
#include "validation/statistic_slopes.hpp"
#include "validation/weighted_draws.hpp"

namespace mcsim::validation {
namespace {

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
  const Details theirs = sample_levels(sample, requests_of(ours), confidence);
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
  checks.add(
      subject, "",
      {a.mean, b.mean, {margin, margin}, (1e-9 + runs.pilot.leeway) * std::abs(b.mean), error * std::sqrt(paths)});
}

/// The elements of one vector or table make one check.
bool is_element(const std::string& key) { return key.ends_with(']') && key.find('[') == key.rfind('['); }

std::string subject_of(const std::string& name, const std::string& key) {
  return name + ": sensitivity to " + (is_element(key) ? key.substr(0, key.find('[')) : key);
}

std::string part_of(const std::string& part, const std::string& key) {
  return !is_element(key) ? part : part.empty() ? key : part + ", " + key;
}

void compare_slope(const OwnDraws& runs, const EngineColumn& column, const SensitivityEstimate& sensitivity,
                   const Slope& slope, double paths, CheckList& checks) {
  const std::string subject = subject_of(base_name(column.layout), sensitivity.key);
  Summary ours = summary_of(sensitivity.estimate), theirs = slope.values;
  if (std::isinf(slope.bias)) return checks.add_unjudged(subject, Verdict::Weak, "the differences do not settle");
  if (theirs.count < paths) return checks.add_unjudged(subject, Verdict::Skipped, "the output has a 'given'");
  if (ours.count < 2 || paths < 2) return checks.add_unjudged(subject, Verdict::Weak, "too few paths");
  const double degrees = std::max(mean_degrees(ours), mean_degrees(theirs)),
               scale = gross_slope_bias(ours, theirs.mean);
  // A difference of large values leaves their rounding.
  const double rounding = (1e-13 + runs.pilot.leeway / 100) * slope.gain *
                          std::max(std::abs(column.estimate.min), std::abs(column.estimate.max));
  const double error = (sensitivity.method == "pathwise" ? 1e-6 : kDifferenceError) * std::abs(theirs.mean);
  const bool is_constant = ours.max - ours.min <= error + rounding && theirs.max - theirs.min <= rounding;
  share_range(ours, theirs);
  const Margins margins = is_constant
                              ? Margins{}
                              : difference_margins(reported_margins(sensitivity.estimate, ours, degrees, runs.alpha),
                                                   score_margins(theirs, degrees, runs.alpha));
  checks.add(subject, part_of(part_name(column.layout, column.index), sensitivity.key),
             {ours.mean, theirs.mean, widened(margins, slope.bias), error + rounding, scale});
}

// Where few paths change, the batches tend to understate the error, so the engine's, scaled to their size, is a floor.
void compare_slope(const OwnDraws& runs, const StatisticView<const Result>& of, const SensitivityEstimate& sensitivity,
                   const Slope& slope, double paths, CheckList& checks) {
  const std::string subject = subject_of(of.label(), sensitivity.key);
  const Estimate& ours = sensitivity.estimate;
  const Summary& theirs = slope.values;
  const double batch_error = theirs.sd() / std::sqrt(theirs.count), half = (ours.ci[1] - ours.ci[0]) / 2;
  if (!std::isfinite(ours.mean + half + theirs.mean + batch_error + slope.bias))
    return checks.add_unjudged(subject, Verdict::Weak, "it has no value or no error bar");
  const double error = std::max(batch_error, ours.standard_error * std::sqrt(static_cast<double>(of.count) / paths));
  const double margin =
      critical_value(theirs.count - 1, runs.alpha) * std::hypot(ours.standard_error, error) + slope.bias;
  const double rounding =
      (1e-12 + runs.pilot.leeway / 100) * slope.gain * std::max(std::abs(of.ci[0]), std::abs(of.ci[1]));
  checks.add(subject, part_of("", sensitivity.key),
             {ours.mean,
              theirs.mean,
              {margin, margin},
              kDifferenceError * std::abs(theirs.mean) + rounding,
              std::max(std::abs(theirs.mean), batch_error * std::sqrt(paths))});
}

void compare_sensitivities(const OwnDraws& runs, CheckList& checks) {
  constexpr double kRestartWork = 500, kCopyWork = 20, kFewestPaths = 2048;
  if (runs.engine.sensitivities.empty()) return;
  Model asked = runs.model;
  asked.sensitivities = runs.engine.sensitivities;
  const MovedModels models(std::move(asked), {});
  const Result& result = runs.engine.result;
  const std::vector<StatisticView<const Result>> statistics = statistics_of(result);
  for (std::size_t key = 0; key < models.requests().size(); ++key) {
    const Request& request = models.requests()[key];
    const double work_per_path = runs_per_path(request) * (runs.pilot.work_per_path + kCopyWork) + kRestartWork;
    const double affordable = runs.work / static_cast<double>(models.requests().size()) / work_per_path;
    const ReferenceJob job = {.paths = std::min(result.paths, static_cast<std::uint64_t>(affordable)),
                              .seed = result.seed};
    const auto paths = static_cast<double>(job.paths);
    try {
      const std::vector<Slope> slopes = central_differences(models, runs.engine.lowered, request, job);
      for (const EngineColumn& column : runs.engine.columns())
        compare_slope(runs, column, column.details.sensitivities.at(key), slopes[column.place()], paths, checks);
      if (statistics.empty()) continue;
      if (paths < kFewestPaths) {
        checks.add_unjudged(subject_of("quantiles and derived values", request.key), Verdict::Weak, "too few paths");
        continue;
      }
      const std::vector<Slope> further = differences_of_statistics(models, runs.engine.lowered, request, result, job);
      for (std::size_t i = 0; i < statistics.size(); ++i)
        compare_slope(runs, statistics[i], statistics[i].sensitivities.at(key), further[i], paths, checks);
    } catch (const InputError& error) {
      checks.add_unjudged("sensitivities to " + request.key, Verdict::Skipped, first_line(error.what()));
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
    count += details.tail_means.size() * column.layout.parts;
  }
  for (const StatisticView<const Result>& statistic : statistics_of(engine.result))
    count += statistic.sensitivities.size();
  return static_cast<double>(count);
}

void compare_estimators(const OwnDraws& runs, CheckList& checks) {
  for (const EngineColumn& column : runs.engine.columns()) {
    compare_levels(runs, column, checks);
    if (column.layout.parts == 0) continue;
    const WeightedSample sample(runs.model, runs.engine.lowered, runs.reference.rows, column.place());
    compare_contributions(runs.engine, column, sample, runs.alpha, checks);
  }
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
