// The inside of a Scheduler. scheduler.cpp has what its caller does, scheduler_threads.cpp what its threads do, and
// slow_cards.cpp what keeps an optional GPU from slowing a run.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/stopwatch.hpp"
#include "engine/schedule/open_pass.hpp"
#include "engine/schedule/scheduler.hpp"

namespace mcsim {

/// The threads share it, since an abandoned one outlives the Scheduler. One mutex guards all of it.
class SchedulerState {
 public:
  SchedulerState(bool cores_run_paths, int most_cores) : cores_run_paths_(cores_run_paths), most_cores_(most_cores) {}

  static inline std::atomic<int> abandoned_threads = 0;

 private:
  friend class Scheduler;
  using Lock = std::unique_lock<std::mutex>;

  struct Batch {
    std::vector<OpenPass> passes;
    const std::atomic<bool>* stop = nullptr;
    Scheduler::Then then;
  };
  using Batches = std::list<Batch>;

  /// The cores run a copy of a GPU's range, and whoever ends first gives the totals.
  struct Race {
    std::atomic<bool> is_over = false;
    std::optional<Totals> of_cores;
  };

  /// The shared launches of optional GPUs must show that they are quicker than the cores were alone.
  struct Trial {
    double core_rate = 0;
    std::uint64_t paths = 0;  ///< These are of the launches that have ended.
    double busy_seconds = 0;  ///< Some launch was under way for this long, up to the last look.
    Stopwatch since_look;
  };

  struct OpenLaunch {
    const std::atomic<bool>* stop = nullptr;
    std::uint64_t paths = 0;
    std::atomic<bool> abort = false;
  };

  struct Thread {
    std::size_t number = 0;
    ThreadPlan plan;
    std::thread handle;
    std::shared_ptr<Device> device;
    bool is_starting = false;  ///< It is opening its device or compiling, which nothing can cut short.
    bool is_lost = false, is_abandoned = false, shares_launches = false;
    OpenPass* pass = nullptr;  ///< It is running `range` of this pass, which is one of `batch`.
    const Batch* batch = nullptr;
    PathRange range;
    Stopwatch since_range;
    std::shared_ptr<Race> race;
    int races_lost = 0;  ///< They are counted since it last ended a range.
    std::atomic<bool> abort = false;
    std::uint64_t paths = 0;
    /// A job with the program of the last one starts from its rate, which spares a sweep's points the first short
    /// ranges.
    const ir::Program* last_program = nullptr;
    WorkerRate last_rate;

    bool is_core() const { return plan.kind == DeviceKind::Core; }
    bool is_awaited() const { return !is_core() && !plan.optional; }
  };

  // These are in scheduler.cpp.
  void end_if_over(Batches& list, Batches::iterator batch);
  void cancel_batches(bool all);
  void abort_unneeded_ranges();
  bool is_idle() const;
  bool may_start_part() const;
  double seconds_so_far() const;
  Tick tick() const;

  // These are in scheduler_threads.cpp. Those that take the lock release it while they work, and tell if they did any.
  bool serve(Thread& thread);  ///< Returns whether the thread was abandoned.
  bool continue_procedure(Lock& lock);
  bool start_part(Lock& lock);
  bool launch_small_passes(Lock& lock, bool even_few);
  bool prepare_launches(Thread& thread, Lock& lock);
  bool work_on_pass(Thread& thread, Lock& lock, bool may_join);
  bool may_work_on(const Thread& thread, const Pass& pass, bool may_join) const;
  bool is_loaded(const Pass& pass) const;
  void load(Thread& thread, std::shared_ptr<CompiledJob> job, Lock& lock);
  bool run_range(Thread& thread, Batches::iterator batch, OpenPass& pass, Lock& lock);
  void lose(Thread& thread, const std::exception_ptr& error);
  void set_starting(Thread& thread, bool is_starting);
  void note_first_range();
  void fail(const std::exception_ptr& error);
  template <class Action>
  void call_back(Lock& lock, const Action& action);

  // These are in slow_cards.cpp.
  void race_slow_cards();
  bool is_worth_racing(const Thread& thread) const;
  void end_race(Thread& thread, WorkerRate& rate, std::optional<Totals>& totals);
  void begin_trial();
  void judge_trial();

  const bool cores_run_paths_;
  const int most_cores_;
  mutable std::mutex mutex_;
  std::condition_variable work_;  // The threads wait for it.
  std::condition_variable news_;  // The caller waits for it.
  std::deque<Thread> threads_;
  std::vector<Thread*> launchers_;  // These GPUs are ready for shared launches, and take them in turn.
  std::size_t launches_ = 0;
  std::list<OpenLaunch> launching_;
  std::optional<Trial> trial_;

  // A batch goes from open_ or small_ to ended_. Each list is in the order of arrival.
  Batches open_, small_, ended_;
  std::map<std::uint64_t, std::size_t> small_of_size_;  // It counts the passes in small_ by their paths.
  std::shared_ptr<CompiledJob> small_job_;              // It shows a GPU which kernel to prepare.
  std::weak_ptr<CompiledJob> last_job_;
  std::function<bool()> start_part_;
  bool has_parts_ = false, has_parts_left_ = false;
  std::size_t most_parts_ = 1, callbacks_ = 0, jobs_ = 0;

  std::optional<Stopwatch> since_first_range_;
  Stopwatch since_waiting_;
  int awaited_starting_ = 0;
  double waited_seconds_ = 0, seconds_at_last_range_ = 0;

  std::exception_ptr error_;
  bool is_cancelled_ = false;
  std::atomic<bool> is_dismissed_ = false;
};

}  // namespace mcsim
