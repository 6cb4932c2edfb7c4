// Keeps an optional GPU from making a run slower than the cores alone would be.
#include <algorithm>
#include <utility>

#include "engine/schedule/scheduler_state.hpp"

namespace mcsim {
namespace {

/// The cores wait this long for a card's range. Most ranges at the end of a fast card's pass are over by then.
constexpr double kHeadStartSeconds = 0.02;
/// A card's first range also loads kernels, so one lost race says little.
constexpr int kRacesToLose = 2;
/// For the same reason, shared launches are not given up sooner than this.
constexpr double kLeastTrialSeconds = 1;

}  // namespace

// A card's range is at least a grain, which may be seconds of work. Taking it back would waste a fast card's, and which
// kind it is cannot be known before its first range has ended. So the cores that would otherwise idle run a copy.
void SchedulerState::race_slow_cards() {
  for (Thread& thread : threads_) {
    if (!is_worth_racing(thread)) continue;
    const std::shared_ptr<Race> race = thread.race = std::make_shared<Race>();
    Batch& copy = open_.emplace_back();
    copy.passes.emplace_back(Pass{thread.pass->pass.job, thread.range, Pass::Route::Cores});
    copy.stop = &race->is_over;
    copy.then = [this, &thread, race](std::vector<Outcome> ended) {
      const Lock lock(mutex_);
      if (race->is_over) return;
      race->of_cores = as_one_range(std::move(ended[0]));
      thread.abort = true;
    };
    work_.notify_all();
  }
}

bool SchedulerState::is_worth_racing(const Thread& thread) const {
  if (thread.plan.kind != DeviceKind::Gpu || !thread.plan.optional || thread.pass == nullptr) return false;
  if (thread.race || thread.abort || is_cancelled_) return false;
  const double seconds = thread.since_range.seconds();
  if (seconds < kHeadStartSeconds || std::ranges::any_of(thread.batch->passes, &OpenPass::wants_workers)) return false;
  const auto& workers = thread.pass->pass.job->workers_;
  const WorkerRate& card = workers.at(thread.number).rate;
  if (card.rate == 0) return true;
  double core_rate = 0;
  for (const auto& [number, loaded] : workers) core_rate += threads_[number].is_core() ? loaded.rate.rate : 0;
  // A range that is overdue may take as long again.
  const double expected = static_cast<double>(std::max(thread.range.count, card.grain)) / card.rate;
  return static_cast<double>(thread.range.count) < core_rate * std::max(expected, seconds);
}

/// If the cores won, `totals` becomes theirs.
void SchedulerState::end_race(Thread& thread, WorkerRate& rate, std::optional<Totals>& totals) {
  const std::shared_ptr<Race> race = std::exchange(thread.race, nullptr);
  race->is_over = true;
  cancel_batches(false);
  if (totals || !race->of_cores) return;
  totals = std::move(race->of_cores);
  if (++thread.races_lost >= kRacesToLose) rate.too_few = std::max(rate.too_few, 2 * thread.range.count);
}

void SchedulerState::begin_trial() {
  std::uint64_t paths = 0;
  for (const Thread& thread : threads_) paths += thread.is_core() ? thread.paths : 0;
  trial_.reset();
  if (paths > 0) trial_ = Trial{.core_rate = static_cast<double>(paths) / seconds_so_far()};
}

// The cores wait in shared launches, so they cannot race them. The cards fail if they would be behind the cores even if
// all their launches ended now.
void SchedulerState::judge_trial() {
  if (!trial_ || launching_.empty()) return;
  trial_->busy_seconds += std::exchange(trial_->since_look, {}).seconds();
  const double paths_of_cores = trial_->core_rate * trial_->busy_seconds;
  std::uint64_t paths = trial_->paths;
  if (static_cast<double>(paths) > paths_of_cores) return trial_.reset();
  for (const OpenLaunch& launch : launching_) paths += launch.paths;
  if (trial_->busy_seconds < kLeastTrialSeconds || static_cast<double>(paths) >= paths_of_cores) return;
  trial_.reset();
  for (OpenLaunch& launch : launching_) launch.abort = true;
  while (!launchers_.empty()) lose(*launchers_.back(), nullptr);
}

}  // namespace mcsim
