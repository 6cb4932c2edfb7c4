#include "engine/run/loop.hpp"

#include <algorithm>
#include <mutex>
#include <thread>
#include <utility>

#include "engine/run/checkpoint.hpp"
#include "engine/run/part_queue.hpp"
#include "engine/run/path_error.hpp"

namespace mcsim {
namespace {

class ListedParts final : public PartSource {
 public:
  explicit ListedParts(std::vector<bool> missing) : queue_(std::move(missing)) {}
  std::optional<std::uint64_t> take() override {
    const std::lock_guard lock(mutex_);
    return queue_.take();
  }

 private:
  std::mutex mutex_;
  PartQueue queue_;
};

/// No thread waits for a part. Whichever core is free when its passes end takes it one step further.
struct RunningPart {
  Parts& parts;
  WorkerPool& pool;
  std::uint64_t number = 0;
  std::unique_ptr<Procedure> procedure;
  double pass_seconds = 0;
};

/// A part that has not started has no outcomes.
void advance_part(const std::shared_ptr<RunningPart>& part, std::vector<Outcome> outcomes) {
  try {
    if (part->procedure) {
      part->procedure->accept(std::move(outcomes));
    } else {
      part->procedure = part->parts.start(part->number);
    }
    std::vector<Pass> passes = part->procedure->next();
    const std::atomic<bool>& stop = part->procedure->context().stop();
    if (passes.empty() || stop) {
      part->parts.end(part->number, *part->procedure);
      if (part->pass_seconds > 0) part->pool.note_part_seconds(part->pass_seconds);
      return;
    }
    part->pool.submit(std::move(passes), stop, [part, since = Stopwatch()](std::vector<Outcome> ended) {
      part->pass_seconds += since.seconds();
      advance_part(part, std::move(ended));
    });
  } catch (const InputError&) {
    part->parts.fail(part->number, std::current_exception());
  } catch (const PathError&) {
    part->parts.fail(part->number, std::current_exception());
  }
}

class Loop {
 public:
  Loop(Procedure& procedure, Execution earlier)
      : procedure_(procedure),
        context_(procedure.context()),
        parts_(procedure.parts()),
        ranks_(context_.options.ranks),
        hardware_(ranks_ != nullptr ? ranks_->join(procedure) : context_.hardware),
        checkpoint_(procedure),
        earlier_(checkpoint_.resume().value_or(std::move(earlier))),
        done_before_(procedure.progress(0).done) {}

  LoopEnd run() {
    report_progress(0);
    const bool is_done = parts_ != nullptr ? run_all_parts() : run_passes();
    report_progress(0);
    checkpoint_.save(execution());
    return {execution(), is_done, checkpoint_.error()};
  }

 private:
  bool run_passes() {
    for (std::vector<Pass> passes = procedure_.next(); !passes.empty(); passes = procedure_.next()) {
      if (context_.stop() || context_.model.is_of_stream_1) return false;
      if (!pool_)
        pool_.emplace(hardware_, ranks_ != nullptr ? ranks_->devices() : std::vector<std::shared_ptr<Device>>());
      procedure_.accept(pool_->run(std::move(passes), context_.stop(), [&](const Tick& tick) {
        return seconds_left(report_progress(tick.paths_done), 0);
      }));
      if (stopwatch_.seconds() > kProgressSeconds) report_progress(0);
      if (checkpoint_.is_due()) checkpoint_.save(execution());
    }
    return true;
  }

  bool run_all_parts() {
    const auto is_done = [&] { return procedure_.progress(0).done == procedure_.progress(0).total; };
    if (is_done() || context_.model.is_of_stream_1) return is_done();
    pool_.emplace(hardware_);
    const std::unique_ptr<PartSource> source =
        ranks_ != nullptr ? ranks_->deal(*parts_) : std::make_unique<ListedParts>(parts_->missing());
    const auto on_tick = [&](const Tick& tick) {
      source->check();
      if (checkpoint_.is_due()) checkpoint_.save(execution());
      const double share = static_cast<double>(tick.paths_done) / std::max(static_cast<double>(tick.paths), 1.0);
      return seconds_left(report_progress(0), share);
    };
    try {
      run_parts(*parts_, *source, *pool_, context_.stop(), on_tick);
      // Other ranks may still be running the last parts.
      for (; !is_done() && !context_.stop(); on_tick({})) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    } catch (...) {
      checkpoint_.save(execution());  // The finished parts are sound, whatever went wrong.
      throw;
    }
    return is_done();
  }

  Progress report_progress(std::uint64_t running) {
    Progress progress = procedure_.progress(running);
    progress.total = std::max(progress.done, progress.total);
    progress.seconds = context_.stopwatch.seconds();
    stopwatch_ = {};
    if (context_.options.on_progress) context_.options.on_progress(progress);
    return progress;
  }

  /// Projects the rate so far. `share` is how much of the part that is under way has been done.
  double seconds_left(const Progress& progress, double share) const {
    const double done = static_cast<double>(progress.done) - static_cast<double>(done_before_) + share;
    const double left = static_cast<double>(progress.total - progress.done) - share;
    const double seconds = pool_->simulate_seconds() * left / std::max(done, 1e-3);
    if (ranks_ != nullptr) ranks_->expect(seconds);
    return seconds;
  }

  Execution execution() const {
    Execution execution{.backend = std::string(backends().front().name), .total_seconds = context_.stopwatch.seconds()};
    if (pool_) {
      const Usage usage = ranks_ != nullptr ? ranks_->usage(pool_->usage()) : pool_->usage();
      execution.backend = usage.backend;
      execution.device = usage.device;
      execution.simulate_seconds = pool_->simulate_seconds();
      execution.total_seconds = context_.stopwatch.seconds();
    }
    if (context_.model.is_of_stream_1) execution.stream = 1;
    execution.compile_seconds = execution.total_seconds - execution.simulate_seconds;
    if (execution.device.empty() && !earlier_.device.empty()) {
      execution.backend = earlier_.backend;
      execution.device = earlier_.device;
    }
    execution.simulate_seconds += earlier_.simulate_seconds;
    execution.total_seconds += earlier_.simulate_seconds;
    return execution;
  }

  /// Passes that end before their first tick are reported this far apart.
  static constexpr double kProgressSeconds = 0.02;

  Procedure& procedure_;
  const RunContext& context_;
  Parts* const parts_;
  Ranks* const ranks_;
  const Hardware hardware_;
  Checkpoint checkpoint_;
  const Execution earlier_;
  const std::uint64_t done_before_;
  Stopwatch stopwatch_;  // It runs from the last report of progress.
  std::optional<WorkerPool> pool_;
};

}  // namespace

LoopEnd run_procedure(Procedure& procedure, Execution earlier) { return Loop(procedure, std::move(earlier)).run(); }

void run_parts(Parts& parts, PartSource& source, WorkerPool& pool, const std::atomic<bool>& stop,
               const WorkerPool::OnTick& on_tick) {
  const auto start_part = [&] {
    const std::optional<std::uint64_t> number = stop ? std::nullopt : source.take();
    if (number) advance_part(std::make_shared<RunningPart>(RunningPart{parts, pool, *number}), {});
    return number.has_value();
  };
  pool.run_parts(start_part, on_tick);
}

}  // namespace mcsim
