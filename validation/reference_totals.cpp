#include "validation/reference_totals.hpp"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "base/stopwatch.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "models/lower/ode/choice.hpp"
#include "validation/reference/step_errors.hpp"
#include "validation/sights.hpp"

namespace mcsim::validation {
namespace {

/// Consecutive paths on one stream of random numbers.
struct Chunk {
  std::uint64_t paths = 0, failed_paths = 0, steps = 0;
  std::vector<double> rows;  ///< the columns of each path that did not fail
  std::vector<std::pair<std::pair<int, int>, double>> deposits;
  bool interrupted = false;
  std::exception_ptr error;
};

class ChunkedRun {
 public:
  ChunkedRun(const ReferenceModel& model, const ReferenceJob& job)
      : model_(model),
        job_(job),
        width_(model.columns.count),
        chunk_paths_(std::clamp<std::uint64_t>(65536 / std::max<std::size_t>(width_, 1), 1, 128)),
        chunks_((job.paths + chunk_paths_ - 1) / chunk_paths_) {
    totals_.columns.resize(width_);
    for (const reference::Histogram& tally : model.script->tallies) {
      double bins = 1;
      for (const auto& axis : tally.axes) bins *= axis.bins;
      totals_.tallies.emplace_back(static_cast<std::size_t>(bins) + 1);
    }
  }

  ReferenceTotals run() {
    const Stopwatch stopwatch;
    const std::uint64_t wanted = job_.threads > 0 ? job_.threads : cpu::usable_cores();
    std::vector<std::jthread> threads;
    while (threads.size() < std::min(wanted, chunks_)) threads.emplace_back([this] { work(); });
    std::unique_lock lock(mutex_);
    do {
      if (job_.on_progress) job_.on_progress({totals_.paths, job_.paths, stopwatch.seconds()});
      if (job_.interrupt && *job_.interrupt) ended_ = true;
    } while (!end_.wait_for(lock, std::chrono::milliseconds(20), [this] { return ended_ || chunks_ == 0; }));
    lock.unlock();
    room_.notify_all();
    threads.clear();
    if (error_) std::rethrow_exception(error_);
    return std::move(totals_);
  }

 private:
  void work() {
    constexpr std::uint64_t kMostWaiting = 512;
    std::unique_lock lock(mutex_);
    while (true) {
      room_.wait(lock, [this] { return ended_ || begun_ < added_ + kMostWaiting; });
      if (ended_ || begun_ == chunks_) return;
      const std::uint64_t index = begun_++;
      lock.unlock();
      Chunk chunk = run_chunk(index);
      lock.lock();
      waiting_.emplace(index, std::move(chunk));
      while (!ended_ && waiting_.contains(added_)) add(waiting_.extract(added_++).mapped());
      room_.notify_all();
      if (ended_) end_.notify_all();
    }
  }

  Chunk run_chunk(std::uint64_t index) const {
    Chunk chunk;
    try {
      reference::PathRunner runner = model_.make_runner();
      runner.interpreter().random.restart(job_.seed, index);
      runner.interpreter().interrupt = &ended_;
      const std::uint64_t first = index * chunk_paths_;
      for (; chunk.paths < chunk_paths_ && first + chunk.paths < job_.paths; ++chunk.paths) {
        run_path(runner, first + chunk.paths, chunk);
      }
    } catch (const reference::Interrupted&) {
      chunk.interrupted = true;
    } catch (...) {
      chunk.error = std::current_exception();
    }
    return chunk;
  }

  void run_path(reference::PathRunner& runner, std::uint64_t path, Chunk& chunk) const {
    try {
      const std::vector<double>& row = runner.run();
      const auto& deposits = runner.interpreter().deposits;
      chunk.rows.insert(chunk.rows.end(), row.begin(), row.end());
      for (const auto& [place, score] : deposits) chunk.deposits.emplace_back(place, runner.weight() * score);
      chunk.steps += model_.script->is_static ? 1 : runner.steps();
    } catch (const reference::PathFailure& failure) {
      if (!job_.skip_failures) throw PathError(path, failure.at.file ? failure.at : model_.at, failure.what());
      ++chunk.failed_paths;
    }
  }

  void add(const Chunk& chunk) {
    error_ = chunk.error;
    ended_ = added_ == chunks_ || chunk.interrupted || error_;
    for (std::size_t i = 0; i < chunk.rows.size(); ++i) {
      if (totals_.paths + i / width_ < job_.sampled_paths) totals_.rows.push_back(chunk.rows[i]);
      if (!std::isnan(chunk.rows[i])) totals_.columns[i % width_].add(chunk.rows[i]);
    }
    for (const auto& [place, weight] : chunk.deposits) totals_.tallies[place.first][place.second].add(weight);
    totals_.paths += chunk.paths;
    totals_.failed_paths += chunk.failed_paths;
    totals_.steps += chunk.steps;
  }

  const ReferenceModel& model_;
  const ReferenceJob& job_;
  const std::size_t width_;
  const std::uint64_t chunk_paths_, chunks_;

  std::mutex mutex_;
  std::condition_variable room_, end_;
  std::atomic<bool> ended_ = false;
  std::uint64_t begun_ = 0, added_ = 0;
  std::map<std::uint64_t, Chunk> waiting_;
  ReferenceTotals totals_;
  std::exception_ptr error_;
};

}  // namespace

std::vector<double> ReferenceTotals::sample(std::size_t column) const {
  std::vector<double> values;
  for (std::size_t i = column; i < rows.size(); i += columns.size()) {
    if (!std::isnan(rows[i])) values.push_back(rows[i]);
  }
  std::ranges::sort(values);
  return values;
}

ReferenceModel::ReferenceModel(const Model& model, const LoweredModel& lowered, std::uint64_t jitter,
                               std::optional<int> splits)
    : script(reference::make_script(
          model, {jitter, lowered.cuts_steps, splits, sights_of(model), !splits && uses_solver(model)})),
      max_steps(lowered.run.max_steps * script->splits),
      at(model.at) {
  columns.count = lowered.program.columns;
  columns.weight = lowered.weight_column;
  auto layout = lowered.outputs.begin();
  for (const Output& output : model.outputs) {
    std::vector<int>& first = columns.first.emplace_back();
    const bool is_number = layout != lowered.outputs.end() && layout->name == output.name;
    columns.first_part.push_back(is_number ? layout->first_part : 0);
    if (is_number) first.push_back(layout++->first_column);
    while (!is_number && layout != lowered.outputs.end() && layout->name.starts_with(output.name + "[")) {
      first.push_back(layout++->first_column);
    }
  }
  leeways.resize(columns.count);
  for (const reference::Reading& reading : script->readings) {
    for (const int first : columns.first[reading.output]) leeways[first + reading.place] = leeway_of(*script, reading);
  }
}

reference::PathRunner ReferenceModel::make_runner() const {
  reference::PathRunner runner(*script, columns);
  runner.interpreter().max_steps = max_steps;
  return runner;
}

ReferenceTotals simulate(const ReferenceModel& model, const ReferenceJob& job) { return ChunkedRun(model, job).run(); }

}  // namespace mcsim::validation
