#include "engine/run/run_context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace mcsim {
namespace {

constexpr std::uint64_t kDefaultCap = 1'000'000'000'000;
constexpr std::uint64_t kMostSearchPaths = 1ULL << 30;
constexpr std::uint64_t kMostSearchSteps = 1ULL << 33;

std::uint64_t paths_to_run(const Model& model, const RunOptions& options, const LoweredModel& plain,
                           const Numbering& numbering) {
  const bool has_precision =
      std::ranges::any_of(model.outputs, [](const Output& o) { return o.precision.has_value(); });
  const std::uint64_t most = numbering.most_paths();
  const std::uint64_t paths =
      options.paths.value_or(has_precision && !model.run.paths ? std::min(kDefaultCap, most) : plain.run.paths);
  if (paths < 1 || paths > most) throw InputError({}, fmt::format("paths is {}; it must be from 1 to {}", paths, most));
  return paths;
}

}  // namespace

Hardware hardware_of(const Model& model, const RunOptions& options, const LoweredModel& plain) {
  return {options.backend.value_or(model.run.backend), options.threads.value_or(plain.run.threads),
          options.devices.empty() ? model.run.devices : options.devices};
}

std::shared_ptr<const Job> job_owning(const std::shared_ptr<const Optimised>& code, Job job) {
  const auto owner = std::make_shared<std::pair<std::shared_ptr<const Optimised>, Job>>(code, std::move(job));
  return {owner, &owner->second};
}

/// A flag that follows the interrupt, and is set when the time is up.
class RunContext::Deadline {
 public:
  Deadline(const Stopwatch& stopwatch, double seconds, const std::atomic<bool>* interrupt)
      : thread_([=, this](const std::stop_token& dismissed) {
          while (!dismissed.stop_requested() && !has_passed) {
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
            has_passed = stopwatch.seconds() >= seconds || (interrupt != nullptr && *interrupt);
          }
        }) {}

  std::atomic<bool> has_passed = false;

 private:
  std::jthread thread_;
};

RunContext::RunContext(const Model& scenario, const RunOptions& run_options, const LoweredModel& plain,
                       const Stopwatch& started)
    : model(scenario),
      options(run_options),
      stopwatch(started),
      seed(options.seed.value_or(plain.run.seed)),
      hardware(hardware_of(model, options, plain)),
      numbering(numbering_of(model.run.sampling, plain.run.replicates)),
      paths_asked(paths_to_run(model, options, plain, numbering)),
      paths(numbering.rounded_up(paths_asked)) {
  if (model.run.time_limit) deadline_ = std::make_unique<Deadline>(stopwatch, *model.run.time_limit, options.interrupt);
}

RunContext::~RunContext() = default;

const std::atomic<bool>& RunContext::stop() const {
  if (deadline_) return deadline_->has_passed;
  return options.interrupt != nullptr ? *options.interrupt : never_;
}

Status RunContext::status_when_stopped() const {
  return options.interrupt != nullptr && *options.interrupt ? Status::Interrupted : Status::TimeLimit;
}

std::shared_ptr<SharedJob> RunContext::share(const Job& job, const Recipe& recipe) const {
  return options.ranks != nullptr ? options.ranks->share(job, recipe, stop()) : nullptr;
}

void RunContext::report_progress(std::uint64_t done, std::uint64_t total) const {
  if (options.on_progress) options.on_progress({done, std::max(done, total), stopwatch.seconds()});
}

bool RunContext::is_search_over(std::uint64_t paths_run, std::uint64_t steps) const {
  return !options.paths && !model.run.paths && (paths_run >= kMostSearchPaths || steps >= kMostSearchSteps);
}

}  // namespace mcsim
