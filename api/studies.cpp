// Running a scenario: once, as a sweep, to fit it, to validate it, or for its Sobol indices.
#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "api/boundary.hpp"
#include "api/internals.hpp"
#include "base/stopwatch.hpp"
#include "driver/execute.hpp"
#include "driver/request_checks.hpp"
#include "engine/schedule/backends.hpp"
#include "engine/schedule/scheduler.hpp"
#include "validation/report.hpp"
#include "validation/validate.hpp"

namespace mcsim::v1 {
namespace {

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
  static inline bool lost_in_fork_ = false;  // A child has the count of such GPUs, and not their threads.
};

class SampleColumns final : public SampleSink {
 public:
  void begin(const std::vector<std::string>& names) override {
    open_ = {.names = names, .columns = std::vector<std::vector<double>>(names.size())};
  }
  void add(std::uint64_t path, std::span<const double> values) override {
    open_.paths.push_back(path);
    for (std::size_t i = 0; i < values.size(); ++i) open_.columns[i].push_back(values[i]);
  }
  void finish() override { finished = std::move(open_); }

  Samples finished;

 private:
  Samples open_;
};

RunOptions engine_options(const Options& options) {
  GpuStartGuard::arm();
  RunOptions result{.paths = options.paths,
                    .seed = options.seed,
                    .threads = options.threads,
                    .devices = options.devices,
                    .interrupt = options.interrupt,
                    .step_bias = options.step_bias};
  if (options.backend) result.backend = backend_names().at(static_cast<std::size_t>(*options.backend));
  if (options.on_progress) {
    result.on_progress = [&](const mcsim::Progress& now) { options.on_progress({now.done, now.total, now.seconds}); };
  }
  if (options.checkpoint) result.checkpoint = options.checkpoint->string();
  result.checkpoint_seconds = options.checkpoint_seconds;
  if (const auto& shard = options.shard) {
    result.shard =
        checked_shard({shard->number, shard->count}, fmt::format("the shard is {}/{}", shard->number, shard->count));
  }
  check_options(result);
  return result;
}

Result answer(std::string command, Model model, const Options& options) {
  Request request{std::move(command), std::move(model), engine_options(options)};
  if (options.shard) request.shard_file = options.shard->file.string();
  SampleColumns samples;
  if (options.samples) request.options.samples = &samples;
  Response response = execute(std::move(request));
  if (!response.checkpoint_error.empty()) {
    change_header(response.findings, [&](auto& header) { header.warnings.push_back(response.checkpoint_error); });
  }
  return Internals::result(std::move(response.findings), std::move(samples.finished));
}

}  // namespace

std::string version() { return mcsim::version(); }

Result Scenario::run(const Options& options) const {
  return in_engine([&] { return answer("run", state_->model, options); });
}

Result Scenario::fit(const Options& options) const {
  return in_engine([&] { return answer("fit", state_->model, options); });
}

validation::ScenarioReport Internals::validate(const Scenario& scenario, const Options& options, double alpha) {
  return in_engine([&] {
    if (std::isnan(alpha) || alpha < 1e-30 || alpha >= 1) {
      throw InputError(fmt::format("alpha is {}; it must be from 1e-30 to below 1, such as 0.001", alpha));
    }
    if (options.checkpoint || options.shard) throw InputError("validate takes neither a checkpoint nor a shard");
    if (options.samples || options.step_bias) throw InputError("validate takes neither samples nor step_bias");
    const Stopwatch stopwatch;
    Model model = scenario.state_->model;
    model.sweep.reset();
    validation::ScenarioReport report{to_string(model.at), model.name,
                                      validation::validate(model, {engine_options(options), alpha})};
    if (options.interrupt != nullptr && *options.interrupt) throw Error("the validation was interrupted");
    report.seconds = stopwatch.seconds();
    return report;
  });
}

Validation Scenario::validate(const Options& options, double alpha) const {
  const validation::ScenarioReport report = Internals::validate(*this, options, alpha);
  return {!any_failed(report.checks), validation::to_json({report}, alpha),
          to_table(report) + validation::to_summary({report}, alpha)};
}

Result Internals::sobol_indices(const Scenario& scenario, const Options& options) {
  return in_engine([&] { return answer("importance", scenario.state_->model, options); });
}

Importance Scenario::importance(const Options& options) const {
  return Internals::sobol_indices(*this, options).importance();
}

}  // namespace mcsim::v1
