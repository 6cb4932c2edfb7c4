#include "validation/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/run/stopwatch.hpp"
#include "validation/reference_totals.hpp"

namespace mcsim::validation {
namespace {

Estimate estimate_from(const Summary& values, double confidence) {
  const double sd = std::sqrt(values.variance), error = sd / std::sqrt(values.count);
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
          values.max};
}

}  // namespace

Result run_reference(const Model& model, const RunOptions& options) {
  const Stopwatch total;
  const LoweredModel lowered = lower(model);
  const ReferenceModel reference(model, lowered);
  const ReferenceJob job = {.paths = options.paths.value_or(lowered.run.paths),
                            .seed = options.seed.value_or(lowered.run.seed),
                            .threads = options.threads.value_or(lowered.run.threads),
                            .skip_failures = model.run.skip_failures,
                            .interrupt = options.interrupt,
                            .on_progress = options.on_progress};
  const double compile_seconds = total.seconds();
  const ReferenceTotals totals = simulate(reference, job);

  Result result = {.name = model.name,
                   .status = totals.paths < job.paths ? Status::Interrupted : Status::Complete,
                   .seed = job.seed,
                   .paths = totals.paths,
                   .failed_paths = totals.failed_paths,
                   .confidence = lowered.run.confidence,
                   .parameters = lowered.parameters,
                   .warnings = lowered.warnings};
  for (const OutputLayout& layout : lowered.outputs) {
    auto& estimates = result.outputs.emplace_back(OutputResult{layout.name, layout.times}).estimates;
    for (int i = 0; i < layout.columns(); ++i) {
      estimates.push_back(estimate_from(totals.columns[layout.first_column + i].summary(), result.confidence));
    }
    if (std::ranges::any_of(estimates, [](const Estimate& estimate) { return estimate.count < 2; })) {
      result.warnings.push_back(fmt::format("too few paths were counted for '{}' to have an error bar", layout.name));
    }
  }
  for (std::size_t i = 0; i < lowered.tallies.size(); ++i) {
    TallyResult& tally = result.tallies.emplace_back(TallyResult{lowered.tallies[i]});
    for (const RunningSums& bin : totals.tallies[i]) {
      const Summary scores = bin.summary_among(totals.paths - totals.failed_paths);
      tally.mean.push_back(scores.mean);
      tally.standard_error.push_back(std::sqrt(scores.variance / scores.count));
    }
  }
  if (totals.failed_paths > 0) {
    result.warnings.push_back(fmt::format("{} of {} paths failed and were left out, so the estimates may be biased",
                                          totals.failed_paths, totals.paths));
  }
  const double seconds = total.seconds();
  result.execution = {"reference",     cpu::processor_name(),     totals.steps,
                      compile_seconds, seconds - compile_seconds, seconds};
  return result;
}

}  // namespace mcsim::validation
