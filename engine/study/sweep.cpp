#include "engine/study/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <thread>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"
#include "engine/run/run_context.hpp"

namespace mcsim {
namespace {

/// A point that keeps all cores busy for this long runs alone; shorter ones run side by side.
constexpr double kLargePointSeconds = 0.25;
/// Each point loads its kernel and its data anew, so a shorter one stays on the cores.
constexpr double kGpuPointSeconds = 0.03;

/// A message's first line without the file's name, since the digest must not depend on where the scenario lies.
std::string placeless(const std::string& message, const Model& model) {
  std::string line = message.substr(0, message.find('\n'));
  for (std::size_t colon = line.find(':'); colon != std::string::npos; colon = line.find(':', colon + 1)) {
    int number = 0;
    int length = 0;
    if (std::sscanf(&line[colon], ":%9d:%*9d: %n", &number, &length) == 1 && length > 0) {
      return fmt::format("line {}: {}", number, line.substr(colon + length));
    }
  }
  const std::string file = to_string(model.at) + ": ";
  return line.starts_with(file) ? line.substr(file.size()) : line;
}

bool has_gpu() {
  try {
    return !cuda::devices().empty();
  } catch (const BackendError&) {
    return false;
  }
}

class SweepRunner {
 public:
  SweepRunner(const SweepPoints& points, const SweepOptions& options, SweepResult& sweep)
      : points_(points), options_(options), sweep_(sweep), before_(sweep.execution) {}

  void run() {
    const Model model = points_.sound_model();
    LoweredModel plain = lower(model);
    const std::size_t statements = count_path_statements(plain.program);
    const Hardware hardware = RunContext(model, options_.run, plain, stopwatch_).hardware;
    if (options_.run.step_bias) design_experiment(model, std::move(plain), {.step_bias = true});
    cores_ = hardware.threads > 0 ? hardware.threads : cpu::usable_cores();

    if (!options_.source)
      std::ranges::copy(missing_points(points_.size(), options_, sweep_), std::back_inserter(held_));
    const std::uint64_t expected =
        options_.source ? std::max<std::uint64_t>(options_.source->expected, 1) : held_.size();
    share_ = sweep_.points.size() + expected;

    // The first point that runs shows how large they are. Only it may bring in a GPU by itself.
    if (expected > 0) run_lanes(1, hardware.backend, true);
    if (!last_ || stop_ || (held_.empty() && !options_.source)) return;
    const std::size_t left = options_.source ? expected : held_.size();
    const Execution first = *last_;
    const bool is_auto = hardware.backend == Backend::Auto;
    if (is_auto && is_worth_a_gpu(first, left, statements) && has_gpu()) {
      try {
        return run_lanes(1, Backend::Cuda);
      } catch (const BackendError&) {
        stop_ = false;  // as in a single run, the cores take over
      }
    }
    const bool run_alone = hardware.backend == Backend::Cuda || first.simulate_seconds > kLargePointSeconds;
    run_lanes(run_alone ? 1 : std::min<std::size_t>(cores_, left), is_auto ? Backend::Cpu : hardware.backend);
  }

 private:
  static bool is_worth_a_gpu(const Execution& first, std::size_t points, std::size_t statements) {
    return first.backend == "cuda" ||
           (first.simulate_seconds > kGpuPointSeconds &&
            is_gpu_worth_starting(first.simulate_seconds * static_cast<double>(points), statements));
  }

  /// Up to `wanted` points; none at the end.
  std::vector<std::uint64_t> take(std::size_t wanted) {
    const std::lock_guard lock(held_mutex_);
    if (held_.empty() && options_.source) std::ranges::copy(options_.source->take(wanted), std::back_inserter(held_));
    const auto end = held_.begin() + static_cast<std::ptrdiff_t>(std::min(wanted, held_.size()));
    std::vector<std::uint64_t> taken(held_.begin(), end);
    held_.erase(held_.begin(), end);
    return taken;
  }

  void give_back(const std::vector<std::uint64_t>& indices) {
    const std::lock_guard lock(held_mutex_);
    held_.insert(held_.begin(), indices.begin(), indices.end());
  }

  /// For a point that was just taken. The last points take the cores of the lanes that end.
  int cores_for_point(std::size_t lanes) {
    const std::lock_guard lock(held_mutex_);
    return cores_ / static_cast<int>(options_.source ? lanes : std::min(lanes, held_.size() + 1));
  }

  /// Each lane is a thread that takes the next point, and this one gathers what they finish.
  /// A probe has one lane, and ends with the first point that does not fail.
  void run_lanes(std::size_t lanes, Backend backend, bool is_probe = false) {
    tick();
    std::size_t lanes_left = lanes;
    std::exception_ptr fault;
    const auto work = [&] {
      std::exception_ptr own_fault;
      std::vector<std::uint64_t> taken;
      try {
        while (!stop_ && !(is_probe && last_) && !(taken = take(1)).empty()) {
          if (run_point(taken[0], backend, cores_for_point(lanes))) taken.clear();
        }
      } catch (...) {
        own_fault = std::current_exception();
        stop_ = true;
      }
      give_back(taken);
      const std::lock_guard lock(mutex_);
      if (!fault) fault = own_fault;
      --lanes_left;
      lane_ended_.notify_one();
    };
    std::vector<std::jthread> threads;
    try {
      while (threads.size() < lanes) threads.emplace_back(work);
      for (bool ended = false; !ended; tick()) {
        std::unique_lock lock(mutex_);
        ended = lane_ended_.wait_for(lock, std::chrono::milliseconds(20), [&] { return lanes_left == 0; });
      }
    } catch (...) {
      stop_ = true;
      throw;
    }
    if (fault) std::rethrow_exception(fault);
  }

  /// False if it was stopped.
  bool run_point(std::uint64_t index, Backend backend, int threads) {
    RunOptions options = options_.run;
    options.backend = backend;
    options.threads = threads;
    options.interrupt = &stop_;
    options.on_progress = {};
    const Model model = points_.model_at(index);
    const std::vector<ParameterValue> values = points_.values_at(index);
    SweptPoint point;
    std::optional<Execution> execution;
    try {
      const Result result = options_.run_point(model, options);
      point = finished_point(index, values, result);
      execution = result.execution;
    } catch (const InputError& error) {
      point = failed_point(index, values, placeless(error.what(), model));
    } catch (const PathError& error) {
      point = failed_point(index, values, placeless(error.what(), model));
      point.failed_path = error.path;
      point.replay_options = error.replay_options;
    }
    if (stop_) return false;  // it may have been cut short
    const std::lock_guard lock(mutex_);
    finished_.push_back(std::move(point));
    if (execution) last_ = std::move(execution);
    return true;
  }

  void tick() {
    Execution& execution = sweep_.execution;
    {
      const std::lock_guard lock(mutex_);
      std::ranges::move(finished_, std::back_inserter(sweep_.points));
      finished_.clear();
      if (last_) std::tie(execution.backend, execution.device) = std::tie(last_->backend, last_->device);
      if (last_ && execution.compile_seconds == 0) execution.compile_seconds = last_->compile_seconds;
    }
    execution.total_seconds = before_.total_seconds + stopwatch_.seconds();
    execution.simulate_seconds = execution.total_seconds - execution.compile_seconds;
    const RunOptions& run = options_.run;
    if (run.on_progress) run.on_progress({sweep_.points.size(), share_, stopwatch_.seconds()});
    if (options_.on_tick) options_.on_tick(sweep_);
    if (run.interrupt != nullptr && *run.interrupt) stop_ = true;
    sweep_.interrupted = stop_ && sweep_.points.size() < share_;
  }

  const SweepPoints& points_;
  const SweepOptions& options_;
  SweepResult& sweep_;
  const Execution before_;
  const Stopwatch stopwatch_;
  int cores_ = 1;
  std::uint64_t share_ = 0;
  std::atomic<bool> stop_ = false;
  std::mutex held_mutex_;
  std::deque<std::uint64_t> held_;  // the points that this runner has yet to start
  std::mutex mutex_;                // guards what follows
  std::condition_variable lane_ended_;
  std::vector<SweptPoint> finished_;
  std::optional<Execution> last_;  // of the last point that did not fail
};

}  // namespace

void run_points(const SweepPoints& points, const SweepOptions& options, SweepResult& sweep) {
  sweep.seed = points.seed();
  sweep.size = points.size();
  sweep.swept = points.names();
  SweepRunner(points, options, sweep).run();
  std::ranges::sort(sweep.points, {}, &SweptPoint::index);
}

std::vector<std::uint64_t> missing_points(std::uint64_t size, const SweepOptions& options, const SweepResult& sweep) {
  std::vector<bool> is_done(size);
  for (const SweptPoint& point : sweep.points) is_done[point.index] = true;
  std::vector<std::uint64_t> indices;
  for (std::uint64_t i = options.shard - 1; i < size; i += options.shards) {
    if (!is_done[i]) indices.push_back(i);
  }
  return indices;
}

void keep_prefix(SweepResult& sweep, const SweepOptions& options) {
  std::size_t kept = 0;
  while (kept < sweep.points.size() && sweep.points[kept].index == options.shard - 1 + kept * options.shards) ++kept;
  sweep.points.resize(kept);
}

}  // namespace mcsim
