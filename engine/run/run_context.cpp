#include "engine/run/run_context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/int128.hpp"
#include "engine/store/stored_model.hpp"
#include "models/estimators/sensitivities/sensitivities.hpp"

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

Hardware hardware_of(const Model& model, const RunOptions& options, const LoweredModel& plain) {
  return {backend_of(model, options), options.threads.value_or(plain.run.threads),
          options.devices.empty() ? model.run.devices : options.devices};
}

}  // namespace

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

RunContext::RunContext(const Model& scenario, const RunOptions& run_options)
    : model(scenario),
      options(run_options),
      plain(lower(model)),
      seed(options.seed.value_or(plain.run.seed)),
      hardware(hardware_of(model, options, plain)),
      numbering(numbering_of(model.run.sampling, plain.run.replicates)),
      paths_asked(paths_to_run(model, options, plain, numbering)),
      paths(numbering.rounded_up(paths_asked)) {
  if (model.run.time_limit) deadline_ = std::make_unique<Deadline>(stopwatch, *model.run.time_limit, options.interrupt);
}

RunContext::~RunContext() = default;

Experiment RunContext::design(ExperimentOptions how) const {
  if (!surveys_) surveys_ = std::make_unique<estimators::Surveys>();
  how.surveys = surveys_.get();
  return design_experiment(model, plain, how);
}

const std::atomic<bool>& RunContext::stop() const {
  static const std::atomic<bool> kNever = false;
  if (deadline_) return deadline_->has_passed;
  return options.interrupt != nullptr ? *options.interrupt : kNever;
}

Status RunContext::status_when_stopped() const {
  return model.is_of_stream_1 || (options.interrupt != nullptr && *options.interrupt) ? Status::Interrupted
                                                                                      : Status::TimeLimit;
}

bool RunContext::is_search_over(std::uint64_t paths_run, std::uint64_t steps) const {
  return !options.paths && !model.run.paths && (paths_run >= kMostSearchPaths || steps >= kMostSearchSteps);
}

PathRange RunContext::own_paths() const {
  const auto [number, count] = options.shard;
  if (count == 0) return {0, paths};
  for (const Output& output : model.outputs) {
    if (!output.precision) continue;
    refuse_to_store(options, output.precision->at, "precision", "where to stop depends on the paths of all shards",
                    "remove it and give --paths, or use --checkpoint alone");
  }
  if (model.run.time_limit) {
    refuse_to_store(options, model.at, "time_limit", "a shard that stops early would leave a gap in the paths",
                    "remove it; with --checkpoint, a shard that is killed resumes");
  }
  const std::uint64_t row = numbering.paths_per_row();
  if (paths / row < count) {
    throw InputError({}, fmt::format("{} paths make at most {} shards, not {}", paths, paths / row, count));
  }
  const auto end_of = [&](std::uint64_t shard) {
    return static_cast<std::uint64_t>(UInt128{paths / row} * shard / options.shard.count) * row;
  };
  return {end_of(number - 1), end_of(number) - end_of(number - 1)};
}

Result RunContext::shard_result(std::uint64_t done) const {
  const Status status = done == own_paths().count ? Status::Complete : Status::Interrupted;
  return {.name = model.name, .status = status, .seed = seed, .paths = done};
}

StoredFile RunContext::identity(std::string kind, const Model& written) const {
  return {.kind = std::move(kind),
          .seed = seed,
          .paths = paths_asked,
          .model = model_hash(written, options.step_bias),
          .shard = options.shard.number,
          .shards = options.shard.count};
}

void RunContext::require_same_paths(const StoredFile& file, std::string_view what) const {
  if (numbering.rounded_up(file.paths) == paths) return;
  refuse_stored(file.path,
                fmt::format("this checkpoint is of {} laid out for {} paths, which cannot be changed to {}", what,
                            file.paths, paths_asked),
                fmt::format("give --paths {}, or give --checkpoint another file", file.paths));
}

std::string backend_of(const Model& model, const RunOptions& options) {
  const std::optional<Named>& written = model.run.backend;
  return options.backend.value_or(written ? written->name : std::string(kAutoBackend));
}

Experiment check_model(const Model& model) {
  const RunOptions options;
  const RunContext context(model, options);
  return design_experiment(model, context.plain, {.seed = context.seed, .paths = context.paths});
}

void refuse_to_store(const RunOptions& options, const Position& at, std::string_view what, std::string_view reason,
                     std::string_view hint) {
  throw InputError(
      at, fmt::format("{} cannot go with {}: {}", options.shard ? "--shard" : "--checkpoint", what, reason), hint);
}

}  // namespace mcsim
