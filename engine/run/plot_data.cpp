#include "engine/run/plot_data.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "base/stopwatch.hpp"
#include "engine/estimate/means.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kMostScenarioBytes = 100'000;
constexpr std::size_t kMostIllustrated = 12;
constexpr std::size_t kMostReplayedTimes = 400;
constexpr std::uint64_t kReplayedPaths = 5;
/// Of the run's time. No path starts after that and kReplaySeconds, and one is dropped after kReplayGraceSeconds.
constexpr double kReplayShare = 0.01;
constexpr double kReplaySeconds = 0.001, kReplayGraceSeconds = 0.02;

}  // namespace

Provenance provenance_of(const Model& model, const RunOptions& options) {
  Provenance provenance{.description = model.description, .paths = options.paths, .step_bias = options.step_bias};
  if (const auto& file = model.at.file) {
    provenance.file = file->path;
    if (file->text.size() <= kMostScenarioBytes) provenance.text = file->text;
  }
  for (const Parameter& parameter : model.parameters) {
    const auto& source = parameter.value.expr.at.file;
    if (source && source->path == "--set") provenance.settings.push_back(source->text);
  }
  return provenance;
}

void add_convergence_point(const RunPlan& plan, const RunTotals& totals, std::vector<Convergence>& convergence) {
  const std::vector<OutputLayout>& outputs = plan.experiment.model.outputs;
  const std::uint64_t paths = totals.counts().paths * plan.numbering.paths_per_unit;
  Means means(plan, totals);
  convergence.resize(std::min(outputs.size(), kMostIllustrated));
  for (std::size_t i = 0; i < convergence.size(); ++i) {
    const Estimate estimate = means.of(outputs[i], outputs[i].columns() - 1).estimate;
    convergence[i].output = outputs[i].name;
    convergence[i].points.push_back({paths, estimate.mean, estimate.ci});
  }
}

void move_to_result(std::vector<Convergence>& convergence, const RunPlan& plan, const RunTotals& totals,
                    const Result& result) {
  Means means(plan, totals);
  for (std::size_t i = 0; i < convergence.size(); ++i) {
    const OutputLayout& output = plan.experiment.model.outputs[i];
    const double shift = result.outputs[i].estimates.back().mean - means.of(output, output.columns() - 1).estimate.mean;
    for (Convergence::Point& point : convergence[i].points) {
      point = {point.paths, point.mean + shift, {point.ci[0] + shift, point.ci[1] + shift}};
    }
  }
}

std::vector<ReplayedSeries> replay_series(const RunPlan& plan, const Optimised& code, std::uint64_t seed,
                                          std::uint64_t paths, double run_seconds) {
  // Paths that have weights do not follow the law that the figure shows.
  if (!plan.experiment.weight.empty()) return {};
  std::vector<const OutputLayout*> layouts;
  std::vector<ReplayedSeries> replayed;
  for (const OutputLayout& layout : plan.experiment.model.outputs) {
    if (layout.times.size() < 2 || layouts.size() == kMostIllustrated) continue;
    layouts.push_back(&layout);
    replayed.push_back({layout.name, (layout.times.size() + kMostReplayedTimes - 1) / kMostReplayedTimes});
  }
  if (layouts.empty()) return {};

  const double seconds = std::min(kReplaySeconds + kReplayShare * run_seconds, 0.25);
  std::atomic<bool> abort = false;
  std::promise<void> done;
  const std::jthread watchdog([&, end = done.get_future()] {
    end.wait_for(std::chrono::duration<double>(seconds + kReplayGraceSeconds));
    abort = true;
  });
  const Stopwatch stopwatch;
  ir::Evaluator evaluator = code.setup;
  const std::uint64_t units = std::min(kReplayedPaths, paths / plan.numbering.paths_per_unit);
  for (std::uint64_t unit = 0; unit < units && (unit == 0 || stopwatch.seconds() < seconds); ++unit) {
    const std::uint64_t path = unit * plan.numbering.paths_per_unit;
    const ir::PathResult result = evaluator.run_path(seed, plan.numbering.program_path(path), {.abort = &abort});
    if (result.aborted || result.failure) continue;
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      ReplayedSeries::Path& kept = replayed[i].paths.emplace_back(ReplayedSeries::Path{path});
      for (std::size_t time = 0; time < layouts[i]->times.size(); time += replayed[i].stride) {
        kept.values.push_back(result.columns[plan.experiment.columns[layouts[i]->first_column + time].value[0]]);
      }
    }
  }
  done.set_value();
  if (replayed[0].paths.empty()) replayed.clear();
  return replayed;
}

}  // namespace mcsim
