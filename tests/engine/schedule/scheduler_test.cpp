#include "engine/schedule/scheduler.hpp"

#include <algorithm>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

#include "engine/schedule/prefix_merger.hpp"
#include "engine/schedule/worker_pool.hpp"
#include "engine/schedule/worker_rate.hpp"
#include "tests/support/catch.hpp"

namespace mcsim {
namespace {

/// Called before each path, to fail it by returning true, or to wait or throw.
using Hook = std::function<bool(std::uint64_t path, const std::atomic<bool>& abort)>;

/// Each path records its own number, so the totals tell which paths were counted.
class FakeWorker : public Worker {
 public:
  explicit FakeWorker(Hook hook) : hook_(std::move(hook)) {}
  std::uint64_t grain() const override { return 16; }
  std::optional<Totals> run(PathRange range, const std::atomic<bool>& abort) override {
    Totals totals{.paths = range.count, .columns = {Moments{}}};
    for (std::uint64_t path = range.first; path < range.first + range.count; ++path) {
      if (hook_ && hook_(path, abort)) {
        totals.merge({.failed_paths = 1, .first_failed = path});
      } else {
        totals.columns[0].add(static_cast<double>(path));
      }
      if (abort) return {};
    }
    return totals;
  }

 private:
  Hook hook_;
};

/// A small job that shares a launch records the number of jobs in that launch. One with 13 paths is sent back.
class FakeDevice : public Device {
 public:
  explicit FakeDevice(Hook hook) : hook_(std::move(hook)) {}
  std::string name() const override { return "fake"; }
  WorkerFactory compile(const Job&, const std::atomic<bool>&) override {
    return [hook = hook_] { return std::make_unique<FakeWorker>(hook); };
  }
  std::vector<std::optional<Totals>> run_together(std::span<const SmallJob> jobs,
                                                  const std::atomic<bool>& abort) override {
    if (hook_) hook_(0, abort);
    if (abort) return std::vector<std::optional<Totals>>(jobs.size());
    std::vector<std::optional<Totals>> totals;
    for (const SmallJob& job : jobs) {
      totals.push_back(job.paths == 13 ? std::nullopt
                                       : std::optional(Totals{.paths = job.paths, .steps = jobs.size()}));
    }
    return totals;
  }

 private:
  Hook hook_;
};

/// Its ranges are of one grain, so that the workers interleave.
ThreadPlan fake_plan(const Hook& hook = {}, bool optional = false, DeviceKind kind = DeviceKind::Core) {
  return {[hook] { return std::make_shared<FakeDevice>(hook); }, kind, optional, 0};
}

/// The cores of a pool share one compiled job, so a worker with a hook of its own must be a device of another kind.
ThreadPlan fake_rank(const Hook& hook, bool optional) { return fake_plan(hook, optional, DeviceKind::Rank); }

std::shared_ptr<CompiledJob> fake_job(bool skip_failures = false) {
  static const ir::Program kProgram;
  static const ir::Evaluator kSetup(kProgram);
  return std::make_shared<CompiledJob>(nullptr, Job{kProgram, kSetup, 0, {}, skip_failures});
}

struct Fixture {
  void wait(const std::function<void(const Tick&)>& on_tick = {}) {
    while (const std::optional<Tick> tick = scheduler.wait(std::chrono::microseconds(200))) {
      if (on_tick) on_tick(*tick);
    }
  }
  Outcome run(PathRange range, const std::function<void(const Tick&)>& on_tick = {}) {
    scheduler.submit({{job, range}}, stop, [&](std::vector<Outcome> ended) { outcomes = std::move(ended); });
    wait(on_tick);
    return outcomes.at(0);
  }

  std::atomic<bool> stop = false;
  std::shared_ptr<CompiledJob> job = fake_job();
  std::vector<Outcome> outcomes;
  Scheduler scheduler{true, 8};
};

Totals totals_of(PathRange range) { return FakeWorker({}).run(range, std::atomic(false)).value_or(Totals{}); }

void await(const std::atomic<bool>& flag) {
  while (!flag) std::this_thread::yield();
}

TEST_CASE("the merger joins ranges in any order, and holds few") {
  std::mt19937 random(3);
  PrefixMerger merger({10, 7000}, false);
  std::vector<std::uint64_t> running;
  for (std::uint64_t next = 10; next < 7010 || !running.empty();) {
    for (; running.size() < 4 && next < 7010; next += 7) running.push_back(next);
    CHECK_FALSE(merger.is_complete());
    std::ranges::shuffle(running, random);
    merger.enter({running.back(), 7}, totals_of({running.back(), 7}));
    running.pop_back();
    REQUIRE(merger.stretches() <= 4);
  }
  CHECK(merger.is_complete());
  CHECK(merger.close().totals == totals_of({10, 7000}));
}

TEST_CASE("a stop counts only once all paths before it are in") {
  PrefixMerger merger({0, 30}, false);
  merger.enter({20, 10}, {.paths = 10, .failed_paths = 1, .first_failed = 25});
  merger.enter({0, 10}, totals_of({0, 10}));
  CHECK(merger.end() == 20);
  CHECK_FALSE(PrefixMerger(merger).close().stop);
  merger.enter({10, 10}, totals_of({10, 10}));
  const Outcome outcome = merger.close();
  CHECK(outcome.totals == totals_of({0, 20}));
  CHECK(outcome.stop);
}

TEST_CASE_METHOD(Fixture, "every path is run once, in pass after pass on the same workers") {
  for (int workers = GENERATE(1, 2, 7); workers > 0; --workers) scheduler.add_thread(fake_plan());
  for (const PathRange range : {PathRange{0, 20011}, {1, 1}, {5, 0}, {(1ULL << 40) + 1, 3001}}) {
    const Outcome outcome = run(range);
    CHECK(outcome.totals == (range.count > 0 ? totals_of(range) : Totals{}));
    CHECK_FALSE(outcome.stop);
    CHECK(outcome.grain == 16UL * 8);
  }
}

TEST_CASE_METHOD(Fixture, "the clock of a single run stops with its last range") {
  scheduler.add_thread(fake_plan());
  run({0, 100});
  const double seconds = scheduler.simulate_seconds();
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  CHECK(seconds > 0);
  CHECK(scheduler.simulate_seconds() == seconds);
}

TEST_CASE_METHOD(Fixture, "the passes of a batch keep their own totals, whichever jobs they have") {
  for (int i = 0; i < 3; ++i) scheduler.add_thread(fake_plan());
  const auto drop_columns = [](Totals& totals) { totals.columns.clear(); };
  scheduler.submit({{job, {0, 999}}, {fake_job(), {7, 50}}, {job, {5000, 70}, Pass::Route::Any, drop_columns}}, stop,
                   [&](std::vector<Outcome> ended) { outcomes = std::move(ended); });
  wait();
  REQUIRE(outcomes.size() == 3);
  CHECK(outcomes[0].totals == totals_of({0, 999}));
  CHECK(outcomes[1].totals == totals_of({7, 50}));
  CHECK(outcomes[2].totals == Totals{.paths = 70});
}

TEST_CASE("the lowest failure is named, though a higher one is met first") {
  std::atomic<bool> higher_failed = false;
  const Hook hook = [&](std::uint64_t path, const std::atomic<bool>& abort) {
    if (path == 5) await(higher_failed);
    if (path == 20) higher_failed = true;
    if (path >= 32) await(abort);  // These paths are endless, and not needed.
    return path == 5 || path == 20;
  };
  Fixture fixture;
  for (int i = 0; i < 3; ++i) fixture.scheduler.add_thread(fake_plan(hook));
  CHECK(fixture.run({0, 1ULL << 40}).stop.value_or(Totals{}).first_failed == 5);
}

TEST_CASE_METHOD(Fixture, "skipped failures are counted") {
  job = fake_job(true);
  for (int i = 0; i < 3; ++i)
    scheduler.add_thread(fake_plan([](std::uint64_t path, auto&) { return path % 100 == 42; }));
  const Totals totals = run({0, 5000}).totals;
  CHECK(totals.paths == 5000);
  CHECK(totals.failed_paths == 50);
  CHECK(totals.first_failed == 42);
}

TEST_CASE("an interrupted pass is a prefix, without the ranges that finished beyond a gap") {
  std::atomic<bool> stuck = false;
  const Hook hook = [&](std::uint64_t path, const std::atomic<bool>& abort) {
    if (path == 20) stuck = true;
    if (path == 20 || path == 48) await(abort);
    return false;
  };
  Fixture fixture;
  fixture.scheduler.add_thread(fake_plan(hook));
  bool added = false;
  const Outcome outcome = fixture.run({0, 1ULL << 40}, [&](const Tick& tick) {
    if (stuck && !std::exchange(added, true)) fixture.scheduler.add_thread(fake_plan(hook));
    if (tick.paths_done == 32) fixture.stop = true;  // These are the paths 0 to 15, and 32 to 47.
  });
  CHECK(outcome.totals == totals_of({0, 16}));
}

TEST_CASE("a worker's error ends the run, unless the worker is optional") {
  std::atomic<bool> thrown = false;
  const Hook breaks = [&](std::uint64_t, auto&) -> bool {
    thrown = true;
    throw BackendError("the card fell off the bus");
  };
  const bool optional = GENERATE(false, true);
  Fixture fixture;
  fixture.scheduler.add_thread(fake_plan([&](std::uint64_t, auto&) { return await(thrown), false; }));
  fixture.scheduler.add_thread(fake_rank(breaks, optional));
  if (optional) {
    CHECK(fixture.run({0, 1000}).totals == totals_of({0, 1000}));
  } else {
    CHECK_THROWS_WITH(fixture.run({0, 1000}), "the card fell off the bus");
  }
}

TEST_CASE_METHOD(Fixture, "a device that cannot start gives its reason, even if the cores could do without it") {
  scheduler.add_thread(fake_plan());
  scheduler.add_thread({[]() -> std::shared_ptr<Device> { throw BackendError("no driver"); }, DeviceKind::Gpu});
  CHECK_THROWS_WITH(run({0, 1}), "no driver");
}

TEST_CASE("nothing waits for a GPU that is still starting") {
  const auto may_start = std::make_shared<std::atomic<bool>>(false);
  {
    Fixture fixture;
    fixture.scheduler.add_thread(fake_plan());
    fixture.scheduler.add_thread(
        {[may_start] { return await(*may_start), fake_plan().open(); }, DeviceKind::Gpu, true});
    CHECK(fixture.run({0, 1000}).totals == totals_of({0, 1000}));
    CHECK(fixture.scheduler.reports().size() == 1);
  }
  CHECK(has_abandoned_workers());
  *may_start = true;
  while (has_abandoned_workers()) std::this_thread::yield();
}

TEST_CASE("a worker that is added during a pass joins it") {
  std::atomic<bool> joined = false;
  Fixture fixture;
  fixture.scheduler.add_thread(fake_plan([&](std::uint64_t, auto&) { return await(joined), false; }));
  bool added = false;
  const Outcome outcome = fixture.run({0, 1000}, [&](const Tick&) {
    if (std::exchange(added, true)) return;
    fixture.scheduler.add_thread(fake_rank([&](std::uint64_t, auto&) { return joined = true, false; }, true));
  });
  CHECK(outcome.totals == totals_of({0, 1000}));
}

/// Part i has one small pass of i + 1 paths. From part `alike` on, they have 100 and 101 paths in turn.
struct SmallParts {
  SmallParts(Scheduler& scheduler, std::size_t count, std::size_t alike = SIZE_MAX) : totals(count) {
    scheduler.supply_parts([&scheduler, count, alike, this] {
      const std::size_t part = started++;
      if (part >= count) return false;
      if (++open > 3) has_overrun = true;
      scheduler.submit({{fake_job(), {0, part < alike ? part + 1 : 100 + part % 2}, Pass::Route::Small}}, stop,
                       [part, this](std::vector<Outcome> ended) {
                         totals[part] = std::move(ended[0].totals);
                         --open;
                       });
      return true;
    });
    while (scheduler.wait(std::chrono::microseconds(200))) continue;
  }
  std::vector<Totals> totals;
  std::atomic<std::size_t> started = 0, open = 0;
  std::atomic<bool> stop = false, has_overrun = false;
};

TEST_CASE_METHOD(Fixture, "parts run side by side on the cores, no more at once than are allowed") {
  for (int i = 0; i < 5; ++i) scheduler.add_thread(fake_plan());
  scheduler.allow_parts(3);
  const SmallParts parts(scheduler, 300);
  for (std::size_t i = 0; i < parts.totals.size(); ++i) REQUIRE(parts.totals[i] == totals_of({0, i + 1}));
  CHECK_FALSE(parts.has_overrun);
}

TEST_CASE("small passes of one size share a GPU's launches, and one that is sent back runs alone") {
  Scheduler scheduler(false, 2);
  scheduler.add_thread(fake_plan());
  scheduler.add_thread(fake_plan({}, false, DeviceKind::Gpu));
  const SmallParts parts(scheduler, 2500, 20);
  for (std::size_t i = 0; i < parts.totals.size(); ++i)
    REQUIRE(parts.totals[i].paths == (i < 20 ? i + 1 : 100 + i % 2));
  CHECK(parts.totals[12] == totals_of({0, 13}));
  CHECK(std::ranges::max(parts.totals, {}, &Totals::steps).steps == 256);
}

TEST_CASE("the cores take over the small passes of an optional GPU that fails") {
  std::atomic<bool> thrown = false;
  const Hook breaks = [&](std::uint64_t, auto&) -> bool {
    thrown = true;
    throw BackendError("the card fell off the bus");
  };
  Fixture fixture;
  fixture.scheduler.add_thread(fake_plan());
  fixture.scheduler.add_thread(fake_plan(breaks, true, DeviceKind::Gpu));
  while (!thrown) {
    const SmallParts parts(fixture.scheduler, 300);
    for (std::size_t i = 0; i < parts.totals.size(); ++i) REQUIRE(parts.totals[i] == totals_of({0, i + 1}));
  }
}

/// A card that never ends a range. The core waits until it has taken one.
struct StuckCard : Fixture {
  explicit StuckCard(std::uint64_t failing_path = UINT64_MAX) {
    scheduler.add_thread(
        fake_plan([=, this](std::uint64_t path, auto&) { return await(has_range), path == failing_path; }));
    const Hook stuck = [this](std::uint64_t, const std::atomic<bool>& abort) {
      ++ranges;
      has_range = true;
      while (!abort) std::this_thread::sleep_for(std::chrono::microseconds(200));
      return false;
    };
    scheduler.add_thread(fake_plan(stuck, true, DeviceKind::Gpu));
  }
  std::atomic<bool> has_range = false;
  std::atomic<int> ranges = 0;
};

TEST_CASE("the cores do not wait for a slow card, which in the end leaves short passes to them") {
  StuckCard fixture;
  for (int pass = 0; pass < 2; ++pass) {
    fixture.has_range = false;
    CHECK(fixture.run({5, 1000}).totals == totals_of({5, 1000}));
  }
  CHECK(fixture.ranges == 2);
  for (int pass = 0; pass < 200; ++pass) REQUIRE(fixture.run({5, 32}).totals == totals_of({5, 32}));
  CHECK(fixture.ranges == 2);
  CHECK(fixture.scheduler.reports().size() == 1);
}

TEST_CASE("a failure in a slow card's range is found by the cores") {
  const std::uint64_t path = GENERATE(3, 19);  // The card takes the range of one of these.
  StuckCard fixture(path);
  CHECK(fixture.run({0, 1000}).stop.value_or(Totals{}).first_failed == path);
}

TEST_CASE("a card that wins the race does not wait for the cores") {
  std::atomic<std::uint64_t> first_of_card = UINT64_MAX;
  std::atomic<bool> has_range = false, is_raced = false;
  const Hook core = [&](std::uint64_t path, const std::atomic<bool>& abort) {
    await(has_range);
    if (path == first_of_card) is_raced = true, await(abort);
    return false;
  };
  const Hook card = [&](std::uint64_t path, auto&) {
    if (!has_range) first_of_card = path;
    return has_range = true, await(is_raced), false;
  };
  Fixture fixture;
  fixture.scheduler.add_thread(fake_plan(core));
  fixture.scheduler.add_thread(fake_plan(card, true, DeviceKind::Gpu));
  CHECK(fixture.run({0, 1000}).totals == totals_of({0, 1000}));
  CHECK(fixture.scheduler.reports().back().paths == 16);
}

TEST_CASE_METHOD(Fixture, "the cores run a pass that is theirs alone, however fast a card is at its job") {
  scheduler.add_thread(fake_plan(
      [](std::uint64_t, auto&) { return std::this_thread::sleep_for(std::chrono::microseconds(100)), false; }));
  scheduler.add_thread(fake_plan({}, false, DeviceKind::Gpu));
  for (const Pass::Route route : {Pass::Route::Cores, Pass::Route::Any, Pass::Route::Cores}) {
    const PathRange range = {0, route == Pass::Route::Any ? 10'000U : 40U};
    scheduler.submit({{job, range, route}}, stop, [&](std::vector<Outcome> ended) { outcomes = std::move(ended); });
    wait();
    CHECK(outcomes.at(0).totals == totals_of(range));
  }
}

TEST_CASE("the cores take back the small passes of an optional GPU that is slower than they were") {
  std::atomic<bool> has_launched = false;
  const Hook stuck = [&](std::uint64_t, const std::atomic<bool>& abort) {
    has_launched = true;
    while (!abort) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return false;
  };
  Fixture fixture;
  fixture.scheduler.add_thread(fake_plan());
  fixture.run({0, 100'000});
  fixture.scheduler.add_thread(fake_plan(stuck, true, DeviceKind::Gpu));
  while (!has_launched) {
    const SmallParts parts(fixture.scheduler, 300);
    for (std::size_t i = 0; i < parts.totals.size(); ++i) REQUIRE(parts.totals[i] == totals_of({0, i + 1}));
  }
}

/// Of three cards, 2 is the fastest but busy, 0 is its peer, and 1 is slow.
struct ThreeCards {
  static inline std::mutex mutex;
  static inline std::vector<int> opened;

  static std::unique_ptr<Device> open(int index) {
    const std::lock_guard lock(mutex);
    opened.push_back(index);
    if (index == 2) throw BackendError("the card is busy");
    return std::make_unique<FakeDevice>(
        [](std::uint64_t, const std::atomic<bool>& abort) { return await(abort), false; });
  }
  static std::vector<int> opened_so_far() {
    const std::lock_guard lock(mutex);
    return opened;
  }
};

TEST_CASE("auto starts the fastest card, and its peers if the run goes on") {
  static const Backend kCards{"fake", [] { return std::vector{2, 0}; }, nullptr, ThreeCards::open};
  const auto job = fake_job();
  const std::atomic<bool> never = false;
  {
    WorkerPool pool({.threads = 1}, {}, &kCards);
    while (ThreeCards::opened_so_far().size() < 2) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      std::atomic<bool> stop = false;
      pool.run({{job, {0, 1ULL << 47}}}, stop, [&](const Tick&) { return stop = true, 1e6; });
    }
    CHECK(ThreeCards::opened_so_far() == std::vector{2, 0});
  }
  CHECK_THROWS_WITH(
      WorkerPool({.backend = "cuda"}, {}, &kCards).run({{job, {0, 1}}}, never, [](const Tick&) { return 1e6; }),
      "the card is busy");
  while (has_abandoned_workers()) std::this_thread::yield();
}

TEST_CASE("ranges start small, follow the rate and taper") {
  WorkerRate core{.range_seconds = 0.01, .grain = 100};
  WorkerRate other{.range_seconds = 0.01, .grain = 100, .last_count = 10'000, .rate = 1e6};
  const std::array<const WorkerRate*, 2> team = {&core, &other};
  constexpr std::uint64_t kPlenty = 1'000'000'000;
  CHECK(next_range_size(core, team, kPlenty) == 100);
  CHECK(next_range_size(core, team, 7) == 7);
  core.last_count = 100;
  core.rate = 1.005e6;
  CHECK(next_range_size(core, team, kPlenty) == 1600);
  core.last_count = 1600;
  CHECK(next_range_size(core, team, kPlenty) == 10'000);
  CHECK(next_range_size(core, team, 10'000) == 2500);

  SECTION("a slow worker leaves the end to a fast one") {
    core.rate = 1e5;
    CHECK(next_range_size(core, team, kPlenty) == 1000);
    CHECK(next_range_size(core, team, 300) == 0);
    CHECK(next_range_size(other, team, 300) == 300);
  }
  SECTION("cores work beside a GPU only if they add to it") {
    other.kind = DeviceKind::Gpu;
    other.rate = 1e7;
    CHECK(next_range_size(core, team, kPlenty) > 0);
    other.rate = 1e9;
    CHECK(next_range_size(core, team, kPlenty) == 0);
  }
}

TEST_CASE("a GPU is started only if it can pay for its compilation") {
  CHECK_FALSE(is_gpu_worth_starting(0.4, 50));
  CHECK(is_gpu_worth_starting(2, 50));
  CHECK_FALSE(is_gpu_worth_starting(10, 10'000));
  CHECK(is_gpu_worth_starting(100, 10'000));
  CHECK_FALSE(is_gpu_worth_starting(1e6, 20'001));
  // Only a search is likely to outlast its projection.
  CHECK_FALSE(is_gpu_worth_starting(likely_seconds_left(0.1, 1, 10), 50));
  CHECK(is_gpu_worth_starting(likely_seconds_left(0.1, 1, 200), 50));
}

}  // namespace
}  // namespace mcsim
