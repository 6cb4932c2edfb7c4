// What each thread of a Scheduler does.
#include <algorithm>
#include <utility>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/schedule/scheduler_state.hpp"

namespace mcsim {
namespace {

/// A shared launch takes passes until it has this many paths, which fill a card a few times over, or this many passes.
constexpr std::uint64_t kPathsALaunch = 1 << 20;
constexpr std::size_t kMostPassesALaunch = 256;
/// So many launches keep a GPU full. A core waits for each, so more would only keep cores from other work.
constexpr std::size_t kLaunchesAGpu = 8;
/// One launch in this many takes the passes that have waited longest, so that rare sizes are not all left to the end.
constexpr std::size_t kLaunchesForOldest = 16;

template <class Action>
std::exception_ptr attempt(const Action& action) {
  try {
    action();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

template <class Action>
std::exception_ptr attempt_unlocked(std::unique_lock<std::mutex>& lock, const Action& action) {
  lock.unlock();
  std::exception_ptr error = attempt(action);
  lock.lock();
  return error;
}

/// Each range allocates, fills and merges totals of roughly this size.
double totals_bytes(const Job& job, DeviceKind kind) {
  double bytes = 256.0 * job.program.columns;
  // About half of a sketch's bins come into use.
  for (const Folds::Sketched& sketch : job.folds.sketches) bytes += sizeof(SketchBin) / 2.0 * sketch.cells();
  for (const int size : job.program.tally_sizes) {
    if (kind == DeviceKind::Core && job.lists_tally_of(size)) continue;
    bytes += static_cast<double>(sizeof(Int128)) * kTallyBatches * size;
  }
  return bytes;
}

/// A range should take twenty times as long as its totals do at 1 GB/s. Those of a rank travel as text, which costs
/// more.
double least_range_seconds(const Job& job, DeviceKind kind) {
  return 2e-8 * totals_bytes(job, kind) * (kind == DeviceKind::Rank ? 10 : 1);
}

/// Each core holds up to three totals: its own, those it returns, and those that wait to be merged.
int cores_that_fit(const Job& job, int wanted) {
  static const double kMemory = cpu::usable_memory_bytes();
  return static_cast<int>(std::clamp<double>(kMemory / 2 / (3 * totals_bytes(job, DeviceKind::Core) + 1), 1, wanted));
}

}  // namespace

// A core first keeps the GPUs busy, and then finishes what is begun. It would sooner start another part than share one,
// since sharing costs a worker and a merge.
bool SchedulerState::serve(Thread& thread) {
  std::shared_ptr<Device> device;
  const std::exception_ptr error = attempt([&] { device = thread.plan.open(); });
  Lock lock(mutex_);
  thread.device = std::move(device);
  set_starting(thread, false);
  if (error) lose(thread, error);
  while (!is_dismissed_ && !thread.is_lost) {
    const bool has_worked =
        !is_cancelled_ &&
        (thread.is_core() ? launch_small_passes(lock, false) || (has_parts_ && continue_procedure(lock)) ||
                                work_on_pass(thread, lock, false) || start_part(lock) ||
                                launch_small_passes(lock, true) || work_on_pass(thread, lock, true)
                          : prepare_launches(thread, lock) || work_on_pass(thread, lock, true));
    if (is_cancelled_ || is_idle()) news_.notify_one();
    if (!has_worked) work_.wait(lock);
  }
  news_.notify_one();
  return thread.is_abandoned;
}

template <class Action>
void SchedulerState::call_back(Lock& lock, const Action& action) {
  ++callbacks_;
  const std::exception_ptr error = attempt_unlocked(lock, action);
  --callbacks_;
  if (error) fail(error);
}

bool SchedulerState::continue_procedure(Lock& lock) {
  if (ended_.empty()) return false;
  Batches taken;
  taken.splice(taken.end(), ended_, ended_.begin());
  const CompiledJob& job = *taken.front().passes.front().pass.job;
  std::uint64_t grain = 1;
  for (const auto& [number, loaded] : job.workers_) {
    const int copies = threads_[number].is_core() ? cores_that_fit(job.job(), most_cores_) : 1;
    grain = std::max(grain, loaded.rate.grain * copies);
  }
  call_back(lock, [&] {
    Batch batch = std::move(taken.front());
    std::vector<Outcome> outcomes;
    for (OpenPass& pass : batch.passes) outcomes.emplace_back(pass.close()).grain = grain;
    batch.passes.clear();
    batch.then(std::move(outcomes));
  });
  return true;
}

bool SchedulerState::start_part(Lock& lock) {
  if (!may_start_part()) return false;
  bool has_started = false;
  call_back(lock, [&] { has_started = start_part_(); });
  if (!has_started) has_parts_left_ = false;
  return true;
}

/// The core waits for the launch. Several cores do so at once, which keeps the card full while others read totals.
bool SchedulerState::launch_small_passes(Lock& lock, bool even_few) {
  if (small_.empty() || launching_.size() >= kLaunchesAGpu * launchers_.size()) return false;
  // The cores that are busy with parts are about to bring more passes.
  if (even_few && callbacks_ > 0 && !launching_.empty()) return false;
  // Only passes of one size share a kernel's launch, so the others wait for more of their own size.
  const auto is_full = [](std::uint64_t size, std::size_t passes) {
    return size * passes >= kPathsALaunch || passes >= kMostPassesALaunch;
  };
  const auto full =
      std::ranges::find_if(small_of_size_, [&](const auto& entry) { return is_full(entry.first, entry.second); });
  if (!even_few && full == small_of_size_.end()) return false;
  const bool takes_oldest = full == small_of_size_.end() || (launches_ + 1) % kLaunchesForOldest == 0;
  const std::uint64_t size = takes_oldest ? small_.front().passes[0].pass.range.count : full->first;
  Batches taken;
  for (auto next = small_.begin(); next != small_.end() && !is_full(size, taken.size());) {
    const auto batch = next++;
    if (batch->passes[0].pass.range.count == size) taken.splice(taken.end(), small_, batch);
  }
  small_of_size_[size] -= taken.size();
  Thread& gpu = *launchers_[launches_++ % launchers_.size()];
  note_first_range();
  if (trial_ && launching_.empty()) trial_->since_look = {};
  const auto launch = launching_.emplace(launching_.end());
  launch->stop = taken.front().stop;
  launch->paths = size * taken.size();
  std::vector<std::optional<Totals>> totals(taken.size());
  const std::exception_ptr error = attempt_unlocked(lock, [&] {
    std::vector<SmallJob> jobs;
    for (const Batch& batch : taken) {
      const Pass& pass = batch.passes[0].pass;
      jobs.push_back({pass.job->job(), static_cast<std::uint32_t>(pass.range.count)});
    }
    totals = gpu.device->run_together(jobs, launch->abort);
  });
  if (trial_) trial_->paths += std::exchange(launch->paths, 0);
  judge_trial();
  launching_.erase(launch);
  if (error) lose(gpu, error);
  for (std::size_t i = 0; !taken.empty() && !is_cancelled_; ++i) {
    OpenPass& open = taken.front().passes[0];
    open.pass.route = Pass::Route::Any;
    if (totals[i]) {
      gpu.paths += open.pass.range.count;
      open.hand_in(open.take(open.pass.range.count), std::move(totals[i]));
    }
    Batches& next = open.is_over() ? ended_ : open_;
    next.splice(next.end(), taken, taken.begin());
  }
  seconds_at_last_range_ = seconds_so_far();
  work_.notify_all();
  if (!has_parts_) news_.notify_one();
  return true;
}

bool SchedulerState::prepare_launches(Thread& thread, Lock& lock) {
  if (!small_job_ || thread.plan.kind != DeviceKind::Gpu || std::exchange(thread.shares_launches, true)) return false;
  const std::shared_ptr<const CompiledJob> job = small_job_;
  set_starting(thread, true);
  const std::exception_ptr error = attempt_unlocked(lock, [&] { thread.device->prepare_together(job->job()); });
  set_starting(thread, false);
  if (!error && thread.plan.optional && launchers_.empty()) begin_trial();
  error ? lose(thread, error) : launchers_.push_back(&thread);
  work_.notify_all();
  return true;
}

bool SchedulerState::work_on_pass(Thread& thread, Lock& lock, bool may_join) {
  for (auto batch = open_.begin(); batch != open_.end(); ++batch) {
    if (*batch->stop) continue;
    for (OpenPass& open : batch->passes) {
      if (!open.wants_workers() || !may_work_on(thread, open.pass, may_join)) continue;
      if (!open.pass.job->workers_.contains(thread.number)) {
        load(thread, open.pass.job, lock);
        return true;
      }
      if (!is_loaded(open.pass)) continue;
      if (open.pass.range.count > 0) {
        if (run_range(thread, batch, open, lock)) return true;
        break;
      }
      open.note_loaded();
      end_if_over(open_, batch);
      return true;
    }
  }
  return false;
}

/// Unless `may_join`, the thread leaves alone a job that only others have loaded.
bool SchedulerState::may_work_on(const Thread& thread, const Pass& pass, bool may_join) const {
  if (!thread.is_core()) return pass.route == Pass::Route::Any;
  if (!cores_run_paths_ && pass.route != Pass::Route::Cores) return false;
  const auto& workers = pass.job->workers_;
  if (workers.empty() || workers.contains(thread.number)) return true;
  const auto is_core = [&](const auto& entry) { return threads_[entry.first].is_core(); };
  return may_join && std::ranges::count_if(workers, is_core) < cores_that_fit(pass.job->job(), most_cores_);
}

/// Waiting for every GPU and rank that the user named makes a fault on one of them end even a short run.
bool SchedulerState::is_loaded(const Pass& pass) const {
  return pass.route != Pass::Route::Any || std::ranges::all_of(threads_, [&](const Thread& thread) {
           if (!thread.is_awaited()) return true;
           const auto loaded = pass.job->workers_.find(thread.number);
           return loaded != pass.job->workers_.end() && loaded->second.worker;
         });
}

void SchedulerState::load(Thread& thread, std::shared_ptr<CompiledJob> job, Lock& lock) {
  if (job->workers_.empty()) ++jobs_;
  CompiledJob::Loaded& loaded = job->workers_[thread.number];
  std::unique_ptr<Worker> worker;
  set_starting(thread, true);
  const std::exception_ptr error = attempt_unlocked(lock, [&] {
    if (!thread.is_core()) {
      worker = thread.device->compile(job->job(), is_dismissed_)();
      return;
    }
    {
      const std::lock_guard compiling(job->compiling_);
      if (!job->on_cores_) job->on_cores_ = thread.device->compile(job->job(), is_dismissed_);
    }
    worker = job->on_cores_();
  });
  set_starting(thread, false);
  if (error) {
    job->workers_.erase(thread.number);
    return lose(thread, error);
  }
  const ir::Program& program = job->job().program;
  if (thread.last_program == &program) loaded.rate = thread.last_rate;
  loaded.rate.kind = thread.plan.kind;
  loaded.rate.range_seconds = std::max(thread.plan.range_seconds, least_range_seconds(job->job(), thread.plan.kind));
  loaded.rate.grain = worker->grain();
  loaded.worker = std::move(worker);
  if (thread.is_awaited()) work_.notify_all();
}

/// Returns false if the job's other workers will end sooner without this one.
bool SchedulerState::run_range(Thread& thread, Batches::iterator batch, OpenPass& pass, Lock& lock) {
  CompiledJob& job = *pass.pass.job;
  CompiledJob::Loaded& own = job.workers_.at(thread.number);
  std::uint64_t left = 0;
  for (const OpenPass& other : batch->passes) left += other.paths_waiting();
  if (left <= own.rate.too_few) return false;
  std::vector<const WorkerRate*> team;
  for (const auto& [number, loaded] : job.workers_) {
    const Thread& member = threads_[number];
    if (loaded.worker && !member.is_lost && left > loaded.rate.too_few && may_work_on(member, pass.pass, true)) {
      team.push_back(&loaded.rate);
    }
  }
  std::uint64_t size = next_range_size(own.rate, team, left);
  if (size == 0) return false;
  // A core leaves work for those that the next tick will add.
  if (thread.is_core() && std::ssize(threads_) < most_cores_) {
    size = std::min(size, std::max<std::uint64_t>(left / 4 / own.rate.grain, 1) * own.rate.grain);
  }

  const PathRange range = thread.range = pass.take(size);
  thread.pass = &pass;
  thread.batch = &*batch;
  thread.since_range = {};
  thread.abort = false;
  note_first_range();
  std::optional<Totals> totals;
  double seconds = 0;
  const std::exception_ptr error = attempt_unlocked(lock, [&] {
    const Stopwatch stopwatch;
    totals = own.worker->run(range, thread.abort);
    seconds = stopwatch.seconds();
  });
  thread.pass = nullptr;
  if (error) lose(thread, error);
  if (totals) thread.paths += range.count;
  if (totals) thread.races_lost = 0;
  if (totals && range.count >= own.rate.grain) {
    own.rate.last_count = range.count;
    own.rate.rate = static_cast<double>(range.count) / std::max(seconds, 1e-9);
  }
  if (thread.race) end_race(thread, own.rate, totals);
  if (own.rate.rate > 0 || own.rate.too_few > 0) {
    thread.last_program = &job.job().program;
    thread.last_rate = own.rate;
  }
  // A merge that runs out of memory is half done, so no other worker can make up for it.
  if (const std::exception_ptr unmerged = attempt([&] { pass.hand_in(range, std::move(totals)); })) fail(unmerged);
  abort_unneeded_ranges();
  seconds_at_last_range_ = seconds_so_far();
  // The new rate may bring back a worker that was sitting out.
  if (std::ranges::any_of(batch->passes, &OpenPass::wants_workers)) work_.notify_all();
  end_if_over(open_, batch);
  race_slow_cards();
  return true;
}

void SchedulerState::lose(Thread& thread, const std::exception_ptr& error) {
  thread.is_lost = true;
  if (!thread.plan.optional) fail(error);
  std::erase(launchers_, &thread);
  if (launchers_.empty() && cores_run_paths_) {
    open_.splice(open_.end(), small_);
    small_of_size_.clear();
  }
  work_.notify_all();
}

void SchedulerState::fail(const std::exception_ptr& error) {
  if (!error_) error_ = error;
  is_cancelled_ = true;
  news_.notify_one();
}

void SchedulerState::set_starting(Thread& thread, bool is_starting) {
  thread.is_starting = is_starting;
  if (!thread.is_awaited()) return;
  if (is_starting && awaited_starting_++ == 0) since_waiting_ = {};
  if (!is_starting && --awaited_starting_ == 0 && since_first_range_ && !has_parts_) {
    waited_seconds_ += std::min(since_waiting_.seconds(), since_first_range_->seconds());
  }
}

void SchedulerState::note_first_range() {
  if (!since_first_range_) since_first_range_.emplace();
}

}  // namespace mcsim
