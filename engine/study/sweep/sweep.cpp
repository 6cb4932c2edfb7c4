#include "engine/study/sweep/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <ctime>
#include <deque>
#include <mutex>
#include <thread>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"
#include "engine/run/plot_data.hpp"
#include "engine/run/run_context.hpp"
#include "engine/study/sweep/point_compiler.hpp"

namespace mcsim {
namespace {

/// A point that keeps all cores busy for this long runs alone; shorter ones run side by side.
constexpr double kLargePointSeconds = 0.25;
/// A point that shares no launch loads its kernel and its data anew, so a shorter one stays on the cores.
constexpr double kGpuPointSeconds = 0.03;

/// A lane takes points for a launch until they have this many paths, which fill a card a few times over.
constexpr std::uint64_t kPathsALaunch = 1 << 20;
constexpr std::uint64_t kMostPointsALaunch = 256;

/// A message's first line without the file's name, since a result must not depend on where the scenario lies.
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

class SweepRunner {
 public:
  SweepRunner(const SweepPoints& points, const SweepOptions& options, SweepResult& sweep)
      : points_(points), options_(options), sweep_(sweep), before_(sweep.execution) {}

  void run() {
    const Model model = points_.sound_model();
    LoweredModel plain = lower(model);
    const std::size_t statements = count_path_statements(plain.program);
    const RunContext context(model, options_.run, plain, stopwatch_);
    const Hardware& hardware = context.hardware;
    paths_ = context.paths;
    if (hardware.backend != Backend::Reference && has_small_points(model, plain, options_.run))
      compiler_.emplace(points_, options_.run);
    if (options_.run.step_bias) design_experiment(model, std::move(plain), {.step_bias = true});
    cores_ = hardware.threads > 0 ? hardware.threads : cpu::usable_cores();

    if (!options_.source)
      std::ranges::copy(missing_points(points_.size(), options_, sweep_), std::back_inserter(held_));
    const std::uint64_t expected =
        options_.source ? std::max<std::uint64_t>(options_.source->expected, 1) : held_.size();
    share_ = sweep_.points.size() + expected;

    if (expected == 0) return tick();
    if (hardware.backend == Backend::Cuda) return run_on_gpus(hardware.devices, expected);

    // The first point that runs shows how large they are. Only it may bring in a GPU by itself.
    const std::clock_t before_probe = std::clock();
    run_lanes(1, hardware.backend, true);
    const double core_seconds = static_cast<double>(std::clock() - before_probe) / CLOCKS_PER_SEC;
    if (!last_ || stop_ || (held_.empty() && !options_.source)) return;
    const std::size_t left = options_.source ? expected : held_.size();
    const Execution first = *last_;
    const bool is_auto = hardware.backend == Backend::Auto;
    const double seconds_left = std::min(first.simulate_seconds, core_seconds / cores_) * static_cast<double>(left);
    const bool suits_gpu = compiler_ || first.simulate_seconds > kGpuPointSeconds;
    if (is_auto && (first.backend == "cuda" || (suits_gpu && is_gpu_worth_starting(seconds_left, statements)))) {
      try {
        return run_on_gpus(hardware.devices, left);
      } catch (const BackendError&) {
        stop_ = false;  // as in a single run, the cores take over
        gpus_.clear();
        last_ = first;
      }
    }
    run_lanes(first.simulate_seconds > kLargePointSeconds ? 1 : std::min<std::size_t>(cores_, left),
              is_auto ? Backend::Cpu : hardware.backend);
  }

 private:
  /// Large points run in turn. For small ones, each core prepares launches and reads their totals.
  void run_on_gpus(const std::vector<int>& devices, std::size_t points) {
    if (!compiler_) return run_lanes(1, Backend::Cuda);
    const Stopwatch starting;
    const std::vector<std::uint64_t> first = take(1);
    give_back(first);
    if (first.empty()) return;
    const std::optional<ReadyPoint> sample = compiler_->prepare(first[0], stop_);
    Execution execution{.backend = "cuda"};
    for (const int index : devices.empty() ? std::vector{0} : devices) {
      const cuda::Device device = cuda::device_at(index);
      execution.device += (gpus_.empty() ? "" : " + ") + device.name;
      gpus_.push_back(cuda::make_shared_launches(device));
      if (sample) gpus_.back()->load(sample->job());
    }
    sweep_.execution.compile_seconds += starting.seconds();
    last_ = execution;
    points_a_launch_ =
        std::clamp<std::uint64_t>(std::min(kPathsALaunch / paths_, points / cores_), 1, kMostPointsALaunch);
    run_lanes(std::min(std::max<std::size_t>(cores_, gpus_.size()), points), Backend::Cuda);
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
    return std::max(1, cores_ / static_cast<int>(options_.source ? lanes : std::min(lanes, held_.size() + 1)));
  }

  /// Each lane is a thread that takes the next point, and this one gathers what they finish.
  /// A probe has one lane, and ends with the first point that does not fail.
  void run_lanes(std::size_t lanes, Backend backend, bool is_probe = false) {
    tick();
    const bool may_run_small = compiler_ && backend == Backend::Cpu && !is_probe && !options_.run_point;
    std::size_t lanes_left = lanes;
    std::exception_ptr fault;
    const auto work = [&](std::size_t lane) {
      std::exception_ptr own_fault;
      std::vector<std::uint64_t> taken;
      try {
        while (!stop_ && !(is_probe && last_) && !(taken = take(gpus_.empty() ? 1 : points_a_launch_)).empty()) {
          const int threads = cores_for_point(lanes);
          if (!gpus_.empty()) run_small(taken, gpus_[lane % gpus_.size()].get());
          if (may_run_small && threads == 1) run_small(taken, nullptr);
          while (!taken.empty() && !stop_ && run_point(taken.front(), backend, threads)) taken.erase(taken.begin());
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
      while (threads.size() < lanes) threads.emplace_back(work, threads.size());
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

  /// On this GPU, or else on this thread. It leaves in `indices` those that need a run of their own.
  void run_small(std::vector<std::uint64_t>& indices, cuda::SharedLaunches* gpu) {
    std::vector<std::pair<std::uint64_t, ReadyPoint>> ready;
    for (std::size_t i = 0; i < indices.size() && !stop_; ++i) {
      if (auto point = compiler_->prepare(indices[i], stop_)) ready.emplace_back(indices[i], std::move(*point));
    }
    std::vector<cuda::SmallJob> jobs;
    std::vector<std::optional<Totals>> totals;
    for (const auto& [index, point] : ready) {
      const cuda::SmallJob& small = jobs.emplace_back(cuda::SmallJob{point.job(), point.paths()});
      if (gpu == nullptr) totals.push_back(cpu::prepare(small.job, cpu::chosen_simd())()->run({0, small.paths}, stop_));
    }
    if (gpu != nullptr) totals = gpu->run(jobs, stop_);

    for (std::size_t i = 0; i < ready.size() && !stop_; ++i) {
      const auto& [index, point] = ready[i];
      std::optional<Result> result = totals[i] ? point.result(std::move(*totals[i])) : std::nullopt;
      if (!result) continue;
      SweptPoint finished = finished_point(index, points_.values_at(index), std::move(*result));
      std::erase(indices, index);
      const std::lock_guard lock(mutex_);
      finished_.push_back(std::move(finished));
    }
  }

  /// False if it was stopped.
  bool run_point(std::uint64_t index, Backend backend, int threads) {
    RunOptions options = options_.run;
    options.backend = backend;
    options.threads = threads;
    options.interrupt = &stop_;
    options.on_progress = {};
    options.illustrate = false;
    const Model model = points_.model_at(index);
    const std::vector<ParameterValue> values = points_.values_at(index);
    SweptPoint point;
    std::optional<Execution> execution;
    try {
      Result result = options_.run_point ? options_.run_point(model, options) : mcsim::run(model, options);
      execution = result.execution;
      point = finished_point(index, values, std::move(result));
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
  std::uint64_t paths_ = 0;                // of each point, as a rule
  std::optional<PointCompiler> compiler_;  // if they are small
  std::vector<std::unique_ptr<cuda::SharedLaunches>> gpus_;
  std::size_t points_a_launch_ = 1;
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
  sweep.execution.scenario = provenance_of(points.base(), options.run);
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
