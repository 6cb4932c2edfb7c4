#include "engine/schedule/scheduler.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "engine/schedule/scheduler_state.hpp"

namespace mcsim {

void SchedulerState::end_if_over(Batches& list, Batches::iterator batch) {
  if (!std::ranges::all_of(batch->passes, &OpenPass::is_over)) return;
  ended_.splice(ended_.end(), list, batch);
  (has_parts_ ? work_ : news_).notify_all();
}

/// Cancels all batches, or only those whose `stop` is set.
void SchedulerState::cancel_batches(bool all) {
  for (Batches* list : {&open_, &small_}) {
    for (auto next = list->begin(); next != list->end();) {
      const auto batch = next++;
      if (!all && !*batch->stop) continue;
      if (list == &small_) --small_of_size_[batch->passes[0].pass.range.count];
      std::ranges::for_each(batch->passes, &OpenPass::cancel);
      end_if_over(*list, batch);
    }
  }
  for (OpenLaunch& launch : launching_) launch.abort = launch.abort || all || *launch.stop;
  abort_unneeded_ranges();
}

void SchedulerState::abort_unneeded_ranges() {
  for (Thread& thread : threads_) {
    if (thread.pass != nullptr && thread.range.first >= thread.pass->needed_below()) thread.abort = true;
  }
}

bool SchedulerState::is_idle() const {
  return open_.empty() && small_.empty() && ended_.empty() && callbacks_ == 0 && launching_.empty() && !has_parts_left_;
}

/// Parts whose passes share launches may be many, and are limited only for the sake of memory.
bool SchedulerState::may_start_part() const {
  constexpr std::size_t kMostWaitingAGpu = 2048;
  if (!launchers_.empty() && small_.size() >= kMostWaitingAGpu * launchers_.size()) return false;
  const std::size_t others = launchers_.empty() ? small_.size() + ended_.size() + callbacks_ : 0;
  return has_parts_left_ && open_.size() + others < most_parts_;
}

double SchedulerState::seconds_so_far() const {
  return since_first_range_ ? since_first_range_->seconds() - waited_seconds_ : 0;
}

Tick SchedulerState::tick() const {
  Tick tick{.jobs = jobs_, .has_small_passes = small_job_ != nullptr, .job = last_job_.lock()};
  if (has_parts_left_ && (most_parts_ > 1 || !launchers_.empty())) tick.cores_wanted = most_cores_;
  if (open_.empty()) return tick;
  for (const OpenPass& open : open_.front().passes) {
    tick.paths_done += open.paths_done();
    tick.paths += open.pass.range.count;
    for (const auto& [number, loaded] : open.pass.job->workers_) {
      if (!loaded.worker || !threads_[number].is_core()) continue;
      tick.cores_wanted += (open.paths_waiting() + loaded.rate.grain - 1) / loaded.rate.grain;
      break;
    }
  }
  return tick;
}

Scheduler::Scheduler(bool cores_run_paths, int most_cores)
    : state_(std::make_shared<SchedulerState>(cores_run_paths, most_cores)) {}

Scheduler::~Scheduler() {
  cancel();
  SchedulerState::Lock lock(state_->mutex_);
  state_->is_dismissed_ = true;
  for (SchedulerState::Thread& thread : state_->threads_) {
    thread.is_abandoned = thread.is_starting && thread.plan.kind == DeviceKind::Gpu;
    if (thread.is_abandoned) ++SchedulerState::abandoned_threads;
  }
  lock.unlock();
  state_->work_.notify_all();
  for (SchedulerState::Thread& thread : state_->threads_) {
    thread.is_abandoned ? thread.handle.detach() : thread.handle.join();
  }
}

void Scheduler::add_thread(ThreadPlan plan) {
  SchedulerState::Lock lock(state_->mutex_);
  SchedulerState::Thread& thread = state_->threads_.emplace_back();
  thread.number = state_->threads_.size() - 1;
  thread.plan = std::move(plan);
  state_->set_starting(thread, true);
  lock.unlock();  // Starting a thread is slow, and the others must be able to take ranges meanwhile.
  try {
    thread.handle = std::thread([state = state_, &thread]() mutable {
      const bool was_abandoned = state->serve(thread);
      state.reset();  // The last owner releases the devices, which must happen before the process may end.
      if (was_abandoned) --SchedulerState::abandoned_threads;
    });
  } catch (const std::system_error& error) {
    lock.lock();
    state_->set_starting(thread, false);
    const bool is_needed = !thread.plan.optional;
    state_->threads_.pop_back();
    if (is_needed) throw BackendError(std::string("cannot start a thread: ") + error.what());
  }
}

void Scheduler::submit(std::vector<Pass> passes, const std::atomic<bool>& stop, Then then) {
  SchedulerState::Batches made(1);
  SchedulerState::Batch& batch = made.front();
  batch = {{std::make_move_iterator(passes.begin()), std::make_move_iterator(passes.end())}, &stop, std::move(then)};
  const Pass& first = batch.passes.front().pass;

  SchedulerState& state = *state_;
  SchedulerState::Lock lock(state.mutex_);
  if (state.is_cancelled_) return;
  state.last_job_ = first.job;
  const bool is_small = first.route == Pass::Route::Small;
  if (is_small && !state.small_job_) state.small_job_ = first.job;
  if (is_small && (!state.launchers_.empty() || !state.cores_run_paths_)) {
    ++state.small_of_size_[first.range.count];
    state.small_.splice(state.small_.end(), made);
    // The core that submits a part's small pass will launch it if no other does.
    if (state.has_parts_ && !state.launchers_.empty()) return;
  } else {
    state.open_.splice(state.open_.end(), made);
  }
  lock.unlock();
  state.work_.notify_all();
}

void Scheduler::supply_parts(std::function<bool()> start_part) {
  const SchedulerState::Lock lock(state_->mutex_);
  state_->start_part_ = std::move(start_part);
  state_->has_parts_ = state_->has_parts_left_ = true;
  state_->work_.notify_all();
}

void Scheduler::allow_parts(std::size_t most) {
  const SchedulerState::Lock lock(state_->mutex_);
  state_->most_parts_ = most;
  state_->work_.notify_all();
}

std::optional<Tick> Scheduler::wait(std::chrono::microseconds pause) {
  SchedulerState& state = *state_;
  SchedulerState::Lock lock(state.mutex_);
  state.cancel_batches(false);
  state.race_slow_cards();
  state.judge_trial();
  const auto has_outcomes = [&] { return !state.has_parts_ && !state.is_cancelled_ && !state.ended_.empty(); };
  state.news_.wait_for(lock, pause, [&] { return state.error_ || has_outcomes() || state.is_idle(); });
  while (has_outcomes()) state.continue_procedure(lock);
  if (state.error_) std::rethrow_exception(state.error_);
  return state.is_idle() ? std::nullopt : std::optional(state.tick());
}

void Scheduler::cancel() {
  SchedulerState& state = *state_;
  SchedulerState::Lock lock(state.mutex_);
  state.is_cancelled_ = true;
  state.has_parts_left_ = false;
  state.cancel_batches(true);
  state.news_.wait(lock, [&] { return state.open_.empty() && state.callbacks_ == 0 && state.launching_.empty(); });
  state.ended_.clear();
}

std::vector<ThreadReport> Scheduler::reports() const {
  const SchedulerState::Lock lock(state_->mutex_);
  std::vector<ThreadReport> reports;
  for (const SchedulerState::Thread& thread : state_->threads_) {
    if (thread.paths > 0) reports.push_back({thread.device->name(), thread.plan.kind, thread.paths});
  }
  return reports;
}

double Scheduler::simulate_seconds() const {
  const SchedulerState::Lock lock(state_->mutex_);
  return state_->is_idle() && !state_->has_parts_ ? state_->seconds_at_last_range_ : state_->seconds_so_far();
}

bool has_abandoned_workers() { return SchedulerState::abandoned_threads > 0; }

}  // namespace mcsim
