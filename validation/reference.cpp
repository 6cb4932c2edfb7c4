#include "validation/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/stopwatch.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/estimate/learning_errors.hpp"
#include "engine/result/statistics.hpp"
#include "engine/run/plot_data.hpp"
#include "validation/derived.hpp"
#include "validation/differences.hpp"
#include "validation/levels.hpp"
#include "validation/reference_totals.hpp"
#include "validation/statistic_slopes.hpp"
#include "validation/weighted_sample.hpp"

namespace mcsim::validation {
namespace {

Estimate estimate_from(const Summary& values, double confidence) {
  const double sd = values.sd(), error = sd / std::sqrt(values.count);
  Margins margins = {std::nan(""), std::nan("")};
  if (values.count > 1) {
    const double half =
        error * reference::student_quantile(values.count - 1, (1 - confidence) / 2, reference::Side::Above);
    margins = exact_margins(values, 1 - confidence).value_or(Margins{half, half});
  }
  return {static_cast<std::uint64_t>(values.count),
          values.mean,
          error,
          {values.mean - margins.below, values.mean + margins.above},
          sd,
          values.min,
          values.max,
          values.count - 1};
}

Estimate weighted_estimate(const WeightedSample& sample, double confidence) {
  Estimate estimate = estimate_from(sample.mean(), confidence);
  const Summary values = sample.values();
  estimate.sd = std::sqrt(std::max(sample.variance().mean, 0.0));
  estimate.min = values.min;
  estimate.max = values.max;
  return estimate;
}

Details weighted_levels(const WeightedSample& sample, const Requests& requests, double confidence) {
  const auto tail_mean = [&](double p, bool is_upper) {
    const Estimate e = estimate_from(sample.tail_mean(p, is_upper), confidence);
    return LevelEstimate{p, e.mean, e.ci};
  };
  Details details;
  for (const double p : requests.quantiles) details.quantiles.push_back(sample.quantile(p, 1 - confidence));
  for (const double p : requests.tail_means) details.tail_means.push_back(tail_mean(p, true));
  for (const double p : requests.lower_tail_means) details.lower_tail_means.push_back(tail_mean(p, false));
  return details;
}

void add_contributions(const WeightedSample& sample, double confidence, Details& details) {
  for (LevelEstimate& tail : details.tail_means) {
    for (const Summary& terms : sample.contributions(tail.p)) {
      const Estimate e = estimate_from(terms, confidence);
      tail.contributions.push_back({e.mean, e.ci});
    }
  }
}

std::vector<std::string> warnings_on_requests(const Model& model, const reference::Script& script) {
  std::vector<std::string> warnings;
  const auto leave_out = [&](const std::string& what) {
    warnings.push_back(fmt::format("the reference back end does not do {}; use the back end cpu for that", what));
  };
  if (script.splits > 1) {
    warnings.push_back(
        fmt::format("the reference back end splits each step in {} and leaves the step error that "
                    "remains, so its error bars cover sampling only",
                    script.splits));
  }
  if (model.rare) {
    warnings.push_back(fmt::format(
        "the reference back end leaves out 'rare' and runs plain paths, which may never reach '{}'; use the back end "
        "cpu for that",
        model.rare->output.name));
  }
  if (model.run.multilevel) leave_out("the levels of 'multilevel'");
  if (model.run.sampling != Sampling::Random) leave_out("'sampling' other than random");
  for (const Output& output : model.outputs) {
    if (!output.controls.empty()) leave_out(fmt::format("the 'control' of '{}'", output.name));
    if (output.histogram) leave_out(fmt::format("the 'histogram' of '{}'", output.name));
    if (output.precision) leave_out(fmt::format("an early stop at the 'precision' of '{}'", output.name));
  }
  return warnings;
}

bool has_levels(const OutputLayout& layout) {
  const Requests& requests = layout.requests;
  return !requests.quantiles.empty() || !requests.tail_means.empty() || !requests.lower_tail_means.empty();
}

/// Quantiles, tail means, derived values and weighted means come from all the paths' values, held in memory.
std::uint64_t paths_to_keep(const Model& model, const LoweredModel& lowered, std::uint64_t paths) {
  constexpr std::uint64_t kMostValues = 100'000'000;
  if (model.derived.empty() && !model.weight && std::ranges::none_of(lowered.outputs, has_levels)) return 0;
  const std::uint64_t most = kMostValues / lowered.program.columns;
  if (paths <= most) return paths;
  throw InputError(model.at,
                   "the reference back end keeps every path for 'quantiles', 'tail_means', 'derived' and 'weight', and "
                   "these would not fit",
                   fmt::format("use at most {} paths, or the back end cpu", most));
}

/// Judges the last column that the output has so far.
bool misses(const Requests& requests, const OutputResult& output, double confidence) {
  if (!requests.absolute_precision && !requests.relative_precision) return false;
  const auto target = [&](double value) {
    return std::max(requests.absolute_precision.value_or(0), requests.relative_precision.value_or(0) * std::abs(value));
  };
  const Estimate& e = output.estimates.back();
  if (!requests.is_precision_of_tails) return !(e.standard_error > 0 && e.standard_error <= target(e.mean));
  const double z = critical_value(reference::kInfinity, 1 - confidence);
  const auto is_loose = [&](const LevelEstimate& x) { return !(x.ci[1] - x.ci[0] <= 2 * z * target(x.value)); };
  const Details& details = output.details.back();
  return std::ranges::any_of(details.quantiles, is_loose) || std::ranges::any_of(details.tail_means, is_loose) ||
         std::ranges::any_of(details.lower_tail_means, is_loose);
}

void add_column(const Model& model, const LoweredModel& lowered, const ReferenceTotals& totals,
                const OutputLayout& layout, OutputResult& output) {
  const int column = layout.first_column + static_cast<int>(output.estimates.size());
  const double confidence = lowered.run.confidence;
  std::optional<WeightedSample> sample;
  if (model.weight || layout.parts > 0) sample.emplace(model, lowered, totals.rows, column);
  const bool has_weights = sample && model.weight;
  output.estimates.push_back(has_weights ? weighted_estimate(*sample, confidence)
                                         : estimate_from(totals.columns[column].summary(), confidence));
  // As in the engine, a rare event that no path had has no estimate.
  if (Estimate& e = output.estimates.back();
      model.rare && model.rare->output.name == layout.name && e.min == 0 && e.max == 0) {
    e.standard_error = e.ci[1] = kMissing;
  }
  if (!has_levels(layout)) return;
  output.details.push_back(has_weights ? weighted_levels(*sample, layout.requests, confidence)
                                       : sample_levels(totals.sample(column), layout.requests, confidence));
  if (sample) add_contributions(*sample, confidence, output.details.back());
}

void add_derived(const Model& model, const LoweredModel& lowered, const ReferenceTotals& totals, Result& result) {
  for (const Derived& entry : model.derived) {
    for (DerivedResult& derived : jackknife_derived(model, lowered, entry, totals.rows)) {
      Estimate& estimate = derived.estimate;
      const double half = critical_value(estimate.degrees_of_freedom, 1 - result.confidence) * estimate.standard_error;
      estimate.ci = {estimate.mean - half, estimate.mean + half};
      result.derived.push_back(std::move(derived));
    }
  }
}

void add_sensitivities(const Model& model, const LoweredModel& lowered, const RunOptions& options, Result& result) {
  constexpr std::uint64_t kMostPaths = 100'000;
  const ReferenceJob job = {
      .paths = std::min(result.paths, kMostPaths), .seed = result.seed, .interrupt = options.interrupt};
  if (model.sensitivities.empty()) return;
  const MovedModels models(model, {});
  for (const Request& request : models.requests()) {
    const std::string& key = request.key;
    const std::vector<Slope> slopes = central_differences(models, lowered, request, job);
    for (std::size_t i = 0; const OutputLayout& layout : lowered.outputs) {
      std::vector<Details>& details = result.outputs[i++].details;
      details.resize(layout.columns());
      for (int k = 0; k < layout.columns(); ++k) {
        const Summary& values = slopes[layout.first_column + k].values;
        if (result.outputs[i - 1].estimates[k].count + result.failed_paths < result.paths) {
          throw InputError(layout.at, "the reference back end does not do 'sensitivities' of an output with a 'given'");
        }
        details[k].sensitivities.push_back({key, "finite_difference", estimate_from(values, result.confidence)});
      }
    }
    const std::vector<StatisticView<Result>> statistics = statistics_of(result);
    if (statistics.empty()) continue;
    const std::vector<Slope> further = differences_of_statistics(models, lowered, request, result, job);
    for (std::size_t i = 0; i < statistics.size(); ++i) {
      Estimate e = estimate_from(further[i].values, result.confidence);
      e = {statistics[i].count, e.mean, e.standard_error, e.ci, kMissing, kMissing, kMissing, e.degrees_of_freedom};
      statistics[i].sensitivities.push_back({key, "finite_difference", e});
    }
  }
  if (job.paths < result.paths) {
    result.warnings.push_back(fmt::format("the reference back end takes 'sensitivities' from {} paths", job.paths));
  }
}

}  // namespace

Result run_reference(const Model& model, const RunOptions& options) {
  const Stopwatch total;
  if (model.weight && !model.sensitivities.empty())
    throw InputError(model.weight->at, "'weight' cannot go with sensitivities", "leave out one of the two");
  const LoweredModel lowered = lower(model);
  const ReferenceModel reference(model, lowered);
  const std::vector<std::string> left_out = warnings_on_requests(model, *reference.script);
  // Under a precision target, the default number of paths is a cap that is not meant to be reached.
  const std::uint64_t paths = options.paths.value_or(model.run.paths ? lowered.run.paths : RunNumbers().paths);
  std::atomic<bool> must_end = false;
  const auto is_interrupted = [&] { return options.interrupt && *options.interrupt; };
  const auto on_progress = [&](const Progress& progress) {
    if (options.on_progress) options.on_progress(progress);
    must_end = is_interrupted() || progress.seconds >= model.run.time_limit.value_or(reference::kInfinity);
  };
  const ReferenceJob job = {.paths = paths,
                            .seed = options.seed.value_or(lowered.run.seed),
                            .threads = options.threads.value_or(lowered.run.threads),
                            .skip_failures = model.run.skip_failures,
                            .sampled_paths = paths_to_keep(model, lowered, paths),
                            .interrupt = &must_end,
                            .on_progress = on_progress};
  const double compile_seconds = total.seconds();
  const ReferenceTotals totals = simulate(reference, job);

  Result result = {.name = model.name,
                   .seed = job.seed,
                   .paths = totals.paths,
                   .failed_paths = totals.failed_paths,
                   .confidence = lowered.run.confidence,
                   .parameters = lowered.parameters,
                   .warnings = lowered.warnings};
  result.is_refined = model.run.refines() || model.run.multilevel || !has_scheme(model);
  for (const OutputLayout& layout : lowered.outputs) {
    OutputResult& output = result.outputs.emplace_back(OutputResult{layout.name, layout.times});
    for (int i = 0; i < layout.columns(); ++i) {
      add_column(model, lowered, totals, layout, output);
      result.missed_precision |= misses(layout.requests, output, result.confidence);
    }
    if (std::ranges::any_of(output.estimates, [](const Estimate& estimate) { return estimate.count < 2; })) {
      result.warnings.push_back(fmt::format("too few paths were counted for '{}' to have an error bar", layout.name));
    }
  }
  for (std::size_t i = 0; i < lowered.tallies.size(); ++i) {
    TallyResult& tally = result.tallies.emplace_back(TallyResult{lowered.tallies[i]});
    for (const RunningSums& bin : totals.tallies[i]) {
      const Summary scores = bin.summary_among(totals.paths - totals.failed_paths);
      tally.mean.push_back(scores.mean);
      tally.standard_error.push_back(scores.sd() / std::sqrt(scores.count));
    }
  }
  if (totals.failed_paths > 0) {
    result.warnings.push_back(fmt::format("{} of {} paths failed and were left out, so the estimates may be biased",
                                          totals.failed_paths, totals.paths));
  }
  add_derived(model, lowered, totals, result);
  add_sensitivities(model, lowered, options, result);
  allow_for_learning(result, model);
  result.warnings.insert(result.warnings.end(), left_out.begin(), left_out.end());
  if (totals.paths < paths) {
    result.status = is_interrupted() ? Status::Interrupted : Status::TimeLimit;
  } else if (result.missed_precision) {
    result.status = Status::NotConverged;
  }
  const double seconds = total.seconds();
  result.execution = {"reference",     cpu::processor_name(),     totals.steps,
                      compile_seconds, seconds - compile_seconds, seconds};
  if (options.keeps_plot_data) result.execution.scenario = provenance_of(model, options);
  return result;
}

}  // namespace mcsim::validation
