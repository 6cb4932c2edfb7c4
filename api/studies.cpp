// Running a scenario: once, as a sweep, to validate it, or for its Sobol indices.
#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <thread>

#include "api/boundary.hpp"
#include "api/internals.hpp"
#include "api/scenario_state.hpp"
#include "base/stopwatch.hpp"
#include "engine/report/text/text.hpp"
#include "engine/schedule/scheduler.hpp"
#include "engine/study/sobol_indices/sobol_indices.hpp"
#include "engine/study/sweep/sweep.hpp"
#include "models/read/mentions.hpp"
#include "validation/reference.hpp"
#include "validation/report.hpp"
#include "validation/validate.hpp"

namespace mcsim::v1 {
namespace {

constexpr int kMostWorkers = 4096;

/// A run does not wait for a GPU that is still starting, but the static destructors must. Those of the exiting thread's
/// thread_local objects come before them.
class GpuStartGuard {
 public:
  static void arm() {
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { lost_in_fork_ = has_abandoned_workers(); });
    thread_local const GpuStartGuard guard;
  }
  ~GpuStartGuard() {
    while (has_abandoned_workers() && !lost_in_fork_) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

 private:
  static inline bool lost_in_fork_ = false;  // a child has the count of such GPUs, and not their threads
};

class SampleColumns final : public SampleSink {
 public:
  void begin(const std::vector<std::string>& names) override {
    open_ = {.columns = std::vector<std::vector<double>>(names.size())};
    std::set<std::string> taken = {"path"};
    for (std::string name : names) {
      while (!taken.insert(name).second) name += "_";
      open_.names.push_back(std::move(name));
    }
  }
  void add(std::uint64_t path, std::span<const double> values) override {
    open_.paths.push_back(path);
    // Back ends need not agree on the bits of a NaN, or the sign of a zero.
    for (std::size_t i = 0; i < values.size(); ++i) {
      open_.columns[i].push_back(std::isnan(values[i]) ? kMissing : values[i] + 0.0);
    }
  }
  void finish() override { finished = std::move(open_); }

  Samples finished;

 private:
  Samples open_;
};

RunOptions engine_options(const Options& options) {
  GpuStartGuard::arm();
  if (const int threads = options.threads.value_or(0); threads < 0 || threads > kMostWorkers) {
    throw InputError(fmt::format("threads is {}; it must be from 0 to {}", threads, kMostWorkers));
  }
  if (std::ranges::any_of(options.devices, [](int device) { return device < 0 || device >= kMostWorkers; })) {
    throw InputError("devices must list GPUs by number, from 0; 'mcsim devices' shows their numbers");
  }
  if (options.paths == 0U) throw InputError("paths is 0; it must be at least 1");
  RunOptions result{.paths = options.paths,
                    .seed = options.seed,
                    .threads = options.threads,
                    .devices = options.devices,
                    .interrupt = options.interrupt,
                    .step_bias = options.step_bias};
  if (options.backend) result.backend = static_cast<mcsim::Backend>(*options.backend);
  if (options.on_progress) {
    result.on_progress = [&](const mcsim::Progress& now) { options.on_progress({now.done, now.total, now.seconds}); };
  }
  return result;
}

mcsim::Result on_reference(const Model& model, const RunOptions& options) {
  return validation::run_reference(model, options);
}

SweepResult run_whole_sweep(const Model& model, const RunOptions& options, bool is_reference) {
  SweepOptions how{options};
  if (is_reference) how.run_point = on_reference;
  SweepResult sweep{.name = model.name, .warnings = sweep_warnings(model, false)};
  run_points(SweepPoints(model, options.seed), how, sweep);
  keep_prefix(sweep, how);
  return sweep;
}

Model base_of(Model model, const Options& options, std::string_view study) {
  if (options.samples || options.step_bias) {
    throw InputError(fmt::format("{} takes neither samples nor step_bias", study));
  }
  model.sweep.reset();
  return model;
}

Estimate index_at(double time, const mcsim::Estimate& e) {
  return {time, e.count, e.mean, e.standard_error, e.ci[0], e.ci[1], kMissing, kMissing, kMissing};
}

std::vector<SobolIndex> indices_of(const SobolIndices& importance) {
  std::vector<SobolIndex> indices;
  for (const OutputIndices& output : importance.outputs) {
    for (std::size_t i = 0; i < output.columns.size(); ++i) {
      const double time = output.times.empty() ? kMissing : output.times[i];
      for (std::size_t j = 0; j < importance.factors.size(); ++j) {
        indices.push_back({output.name, importance.factors[j], index_at(time, output.columns[i].first_order[j]),
                           index_at(time, output.columns[i].total[j])});
      }
    }
  }
  return indices;
}

}  // namespace

std::string version() { return mcsim::version(); }

bool Internals::is_gpu_starting() { return has_abandoned_workers(); }

Result Scenario::run(const Options& options) const {
  return in_engine([&] {
    const Model& model = state_->model;
    RunOptions how = engine_options(options);
    const bool is_reference = how.backend.value_or(model.run.backend) == mcsim::Backend::Reference;
    if (is_reference && (options.samples || options.step_bias)) {
      throw InputError("the reference back end takes neither samples nor step_bias");
    }
    if (model.sweep && options.samples) {
      throw InputError("samples cannot go with a sweep\n  hint: run one point, by setting each swept parameter");
    }
    if (model.sweep) return Internals::result(run_whole_sweep(model, how, is_reference));
    SampleColumns samples;
    if (options.samples) how.samples = &samples;
    mcsim::Result result = is_reference ? on_reference(model, how) : mcsim::run(model, how);
    return Internals::result(std::move(result), std::move(samples.finished));
  });
}

Validation Scenario::validate(const Options& options, double alpha) const {
  return in_engine([&] {
    if (std::isnan(alpha) || alpha < 1e-30 || alpha >= 1) {
      throw InputError(fmt::format("alpha is {}; it must be from 1e-30 to below 1, such as 0.001", alpha));
    }
    const Stopwatch stopwatch;
    const Model model = base_of(state_->model, options, "validate");
    validation::ScenarioReport report{to_string(model.at), model.name,
                                      validation::validate(model, {engine_options(options), alpha})};
    if (options.interrupt != nullptr && *options.interrupt) throw Error("the validation was interrupted");
    report.seconds = stopwatch.seconds();
    return Validation{!any_failed(report.checks), validation::to_json({report}, alpha),
                      to_table(report) + validation::to_summary({report}, alpha)};
  });
}

Result Internals::sobol_indices(const Scenario& scenario, const Options& options) {
  return in_engine([&] {
    return result(
        estimate_sobol_indices(base_of(scenario.state_->model, options, "importance"), engine_options(options)));
  });
}

Importance Scenario::importance(const Options& options) const {
  const Result result = Internals::sobol_indices(*this, options);
  return in_engine([&] {
    const auto& found = std::get<SobolIndices>(Internals::findings(result));
    return Importance{indices_of(found), found.run.warnings, to_json(found), to_csv(found), to_table(found)};
  });
}

}  // namespace mcsim::v1
