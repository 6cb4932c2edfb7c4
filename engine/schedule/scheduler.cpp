#include "engine/schedule/scheduler.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <list>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/stopwatch.hpp"
#include "engine/schedule/worker_rate.hpp"

namespace mcsim {
namespace {

constexpr std::chrono::microseconds kFirstTick{500};
constexpr std::chrono::microseconds kLongestTick{20'000};

std::atomic<int> abandoned_workers = 0;

/// A worker's place in the team.
struct Seat {
  std::thread thread;
  bool optional = false;
  bool starting = true;
  bool abandoned = false;
  WorkerRate pace;
  WorkerReport report;
  std::optional<PathRange> running;
  std::atomic<bool> abort = false;
};

}  // namespace

/// Shared with the threads, since an abandoned one outlives the Scheduler. One mutex guards all of it.
class Scheduler::State : public std::enable_shared_from_this<State> {
 public:
  State(bool skip_failures, const std::atomic<bool>* interrupt)
      : skip_failures_(skip_failures), interrupt_(interrupt), merger_({}, skip_failures) {}

  void add_worker(WorkerPlan plan) {
    const Lock lock(mutex_);
    Seat& seat = seats_.emplace_back();
    seat.optional = plan.optional;
    seat.pace = {.is_gpu = plan.is_gpu, .range_seconds = plan.range_seconds, .is_rank = plan.is_rank};
    try {
      seat.thread = std::thread(&State::serve, shared_from_this(), std::ref(seat), std::move(plan.make));
    } catch (const std::system_error& error) {
      seats_.pop_back();
      if (!plan.optional) throw BackendError(std::string("cannot start a thread: ") + error.what());
    }
  }

  void wait_until_ready() {
    Lock lock(mutex_);
    const auto is_awaited = [](const Seat& seat) { return seat.starting && !seat.optional; };
    while (!error_ && !interrupted() && std::ranges::any_of(seats_, is_awaited)) news_.wait_for(lock, kLongestTick);
    if (error_) std::rethrow_exception(error_);
  }

  Outcome run(PathRange range, const std::function<void(const Tick&)>& on_tick) {
    const Stopwatch stopwatch;
    Lock lock(mutex_);
    merger_ = PrefixMerger(range, skip_failures_);
    if (range.count > 0 && !interrupted()) waiting_ = {{range.first, range.first + range.count}};
    work_.notify_all();
    const auto is_over = [&] { return merger_.is_complete() || error_ || interrupted(); };
    for (auto pause = kFirstTick; !news_.wait_for(lock, pause, is_over); pause = std::min(2 * pause, kLongestTick)) {
      if (!on_tick) continue;
      const Tick tick{merger_.paths_entered(), grains_left(), stopwatch.seconds()};
      lock.unlock();
      const std::exception_ptr error = attempt([&] { on_tick(tick); });
      lock.lock();
      if (error) error_ = error;
    }
    cancel_from(0);
    news_.wait(lock,
               [&] { return std::ranges::none_of(seats_, [](const Seat& seat) { return seat.running.has_value(); }); });
    waiting_.clear();
    if (error_) std::rethrow_exception(error_);
    return merger_.close();
  }

  std::uint64_t grain() {
    const Lock lock(mutex_);
    std::uint64_t grain = 1;
    for (const WorkerRate* pace : team_) grain = std::max(grain, pace->grain);
    return grain;
  }

  std::vector<WorkerReport> reports() {
    const Lock lock(mutex_);
    std::vector<WorkerReport> reports;
    for (const Seat& seat : seats_) {
      if (seat.report.paths > 0 && !seat.pace.is_rank) reports.push_back(seat.report);
    }
    return reports;
  }

  void dismiss() {
    Lock lock(mutex_);
    dismissed_ = true;
    for (Seat& seat : seats_) {
      seat.abandoned = seat.starting && seat.pace.is_gpu;
      if (seat.abandoned) ++abandoned_workers;
    }
    lock.unlock();
    work_.notify_all();
    for (Seat& seat : seats_) seat.abandoned ? seat.thread.detach() : seat.thread.join();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  template <class Action>
  static std::exception_ptr attempt(const Action& action) {
    try {
      action();
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  bool interrupted() const { return interrupt_ != nullptr && *interrupt_; }

  std::uint64_t paths_left() const {
    std::uint64_t left = 0;
    for (const auto& [first, end] : waiting_) left += end - first;
    return left;
  }

  std::uint64_t grains_left() const {
    std::uint64_t grain = 0;
    for (const WorkerRate* pace : team_) grain = grain == 0 ? pace->grain : std::min(grain, pace->grain);
    return grain == 0 ? 0 : (paths_left() + grain - 1) / grain;
  }

  /// Drops the ranges that start at this path or later, waiting or running.
  void cancel_from(std::uint64_t path) {
    waiting_.erase(waiting_.lower_bound(path), waiting_.end());
    for (Seat& seat : seats_) {
      if (seat.running && seat.running->first >= path) seat.abort = true;
    }
  }

  std::optional<PathRange> take_range(const Seat& seat) {
    if (waiting_.empty()) return {};
    const auto [first, end] = *waiting_.begin();
    const std::uint64_t count = std::min(end - first, next_range_size(seat.pace, team_, paths_left()));
    if (count == 0) return {};
    waiting_.erase(first);
    if (first + count < end) waiting_[first + count] = end;
    return PathRange{first, count};
  }

  /// The body of a worker's thread.
  void serve(Seat& seat, const std::function<NamedWorker()>& make) {
    const std::exception_ptr error = attempt([&] { work(seat, make()); });
    const Lock lock(mutex_);
    if (seat.running && !seat.abort) waiting_[seat.running->first] = seat.running->first + seat.running->count;
    seat.running.reset();
    seat.starting = false;
    std::erase(team_, &seat.pace);
    if (error && !seat.optional && !error_) error_ = error;
    if (seat.abandoned) --abandoned_workers;
    work_.notify_all();
    news_.notify_one();
  }

  void work(Seat& seat, const NamedWorker& hired) {
    Lock lock(mutex_);
    seat.starting = false;
    seat.report = {hired.device, seat.pace.is_gpu};
    seat.pace.grain = hired.worker->grain();
    team_.push_back(&seat.pace);
    news_.notify_one();
    while (!dismissed_) {
      const std::optional<PathRange> range = take_range(seat);
      if (!range) {
        work_.wait(lock);
        continue;
      }
      seat.running = range;
      seat.abort = false;
      lock.unlock();
      const Stopwatch stopwatch;
      std::optional<Totals> totals = hired.worker->run(*range, seat.abort);
      const double seconds = stopwatch.seconds();
      lock.lock();
      if (totals) enter(seat, *range, std::move(*totals), seconds);
      seat.running.reset();
      if (seat.abort || merger_.is_complete()) news_.notify_one();
    }
  }

  void enter(Seat& seat, PathRange range, Totals totals, double seconds) {
    seat.report.paths += range.count;
    if (range.count >= seat.pace.grain) {
      seat.pace.last_count = range.count;
      seat.pace.rate = static_cast<double>(range.count) / std::max(seconds, 1e-9);
    }
    // A merge that runs out of memory is half done, so no other worker can make up for it.
    if (const std::exception_ptr error = attempt([&] { merger_.enter(range, std::move(totals)); })) error_ = error;
    cancel_from(merger_.end());
    work_.notify_all();  // the new rate may bring back a worker that was sitting out
  }

  const bool skip_failures_;
  const std::atomic<bool>* const interrupt_;
  std::mutex mutex_;
  std::condition_variable work_, news_;  // for the workers, and for the caller
  std::list<Seat> seats_;
  std::vector<const WorkerRate*> team_;  // those that are ready
  // First path to end: the rest of the range, and before it any that a lost worker gave back.
  std::map<std::uint64_t, std::uint64_t> waiting_;
  PrefixMerger merger_;
  std::exception_ptr error_;
  bool dismissed_ = false;
};

Scheduler::Scheduler(bool skip_failures, const std::atomic<bool>* interrupt)
    : state_(std::make_shared<State>(skip_failures, interrupt)) {}

Scheduler::~Scheduler() { state_->dismiss(); }

void Scheduler::add_worker(WorkerPlan plan) { state_->add_worker(std::move(plan)); }

void Scheduler::wait_until_ready() { state_->wait_until_ready(); }

Outcome Scheduler::run(PathRange range, const std::function<void(const Tick&)>& on_tick) {
  return state_->run(range, on_tick);
}

std::uint64_t Scheduler::grain() const { return state_->grain(); }

std::vector<WorkerReport> Scheduler::reports() const { return state_->reports(); }

bool has_abandoned_workers() { return abandoned_workers > 0; }

}  // namespace mcsim
