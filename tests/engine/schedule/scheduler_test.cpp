#include "engine/schedule/scheduler.hpp"

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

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

WorkerPlan fake_plan(const Hook& hook = {}, bool optional = false) {
  // Ranges of one grain, so that the workers interleave.
  return {.make =
              [hook] {
                return NamedWorker{std::make_unique<FakeWorker>(hook), "fake"};
              },
          .optional = optional,
          .range_seconds = 0};
}

Totals totals_of(PathRange range) { return FakeWorker({}).run(range, std::atomic(false)).value_or(Totals{}); }

void await(const std::atomic<bool>& flag) {
  while (!flag) std::this_thread::yield();
}

TEST_CASE("the ledger joins ranges in any order, and holds few") {
  std::mt19937 random(3);
  PrefixMerger ledger({10, 7000}, false);
  std::vector<std::uint64_t> running;
  for (std::uint64_t next = 10; next < 7010 || !running.empty();) {
    for (; running.size() < 4 && next < 7010; next += 7) running.push_back(next);
    CHECK_FALSE(ledger.is_complete());
    std::ranges::shuffle(running, random);
    ledger.enter({running.back(), 7}, totals_of({running.back(), 7}));
    running.pop_back();
    REQUIRE(ledger.stretches() <= 4);
  }
  CHECK(ledger.is_complete());
  CHECK(ledger.close().totals == totals_of({10, 7000}));
}

TEST_CASE("a stop counts only once all paths before it are in") {
  PrefixMerger ledger({0, 30}, false);
  ledger.enter({20, 10}, {.paths = 10, .tallies = {{.overflowed = true}}});
  ledger.enter({0, 10}, totals_of({0, 10}));
  CHECK(ledger.end() == 20);
  CHECK_FALSE(PrefixMerger(ledger).close().stop);
  ledger.enter({10, 10}, totals_of({10, 10}));
  const Outcome outcome = ledger.close();
  CHECK(outcome.totals == totals_of({0, 20}));
  CHECK(outcome.stop);
}

TEST_CASE("every path is run once, in range after range on the same workers") {
  Scheduler scheduler(false, nullptr);
  for (int workers = GENERATE(1, 2, 7); workers > 0; --workers) scheduler.add_worker(fake_plan());
  scheduler.wait_until_ready();
  for (const PathRange range : {PathRange{0, 20011}, {1, 1}, {5, 0}, {(1ULL << 40) + 1, 3001}}) {
    const Outcome outcome = scheduler.run(range);
    CHECK(outcome.totals == (range.count > 0 ? totals_of(range) : Totals{}));
    CHECK_FALSE(outcome.stop);
  }
}

TEST_CASE("the lowest failure is named, though a higher one is met first") {
  std::atomic<bool> higher_failed = false;
  const Hook hook = [&](std::uint64_t path, const std::atomic<bool>& abort) {
    if (path == 5) await(higher_failed);
    if (path == 20) higher_failed = true;
    if (path >= 32) await(abort);  // endless, and not needed
    return path == 5 || path == 20;
  };
  Scheduler scheduler(false, nullptr);
  for (int i = 0; i < 3; ++i) scheduler.add_worker(fake_plan(hook));
  CHECK(scheduler.run({0, 1ULL << 40}).stop.value_or(Totals{}).first_failed == 5);
}

TEST_CASE("skipped failures are counted") {
  Scheduler scheduler(true, nullptr);
  for (int i = 0; i < 3; ++i)
    scheduler.add_worker(fake_plan([](std::uint64_t path, auto&) { return path % 100 == 42; }));
  const Totals totals = scheduler.run({0, 5000}).totals;
  CHECK(totals.paths == 5000);
  CHECK(totals.failed_paths == 50);
  CHECK(totals.first_failed == 42);
}

TEST_CASE("an interrupted run is a prefix, without the ranges that finished beyond a gap") {
  std::atomic<bool> interrupt = false;
  std::atomic<bool> stuck = false;
  Scheduler scheduler(false, &interrupt);
  const Hook hook = [&](std::uint64_t path, const std::atomic<bool>& abort) {
    if (path == 20) stuck = true;
    if (path == 20 || path == 48) await(abort);
    return false;
  };
  scheduler.add_worker(fake_plan(hook));
  bool hired = false;
  const Outcome outcome = scheduler.run({0, 1ULL << 40}, [&](const Tick& tick) {
    if (stuck && !std::exchange(hired, true)) scheduler.add_worker(fake_plan(hook));
    interrupt = tick.done == 32;  // paths 0 to 15, and 32 to 47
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
  Scheduler scheduler(false, nullptr);
  scheduler.add_worker(fake_plan([&](std::uint64_t, auto&) { return await(thrown), false; }));
  scheduler.add_worker(fake_plan(breaks, optional));
  if (optional) {
    CHECK(scheduler.run({0, 1000}).totals == totals_of({0, 1000}));
  } else {
    CHECK_THROWS_WITH(scheduler.run({0, 1000}), "the card fell off the bus");
  }
}

TEST_CASE("a worker that cannot start gives its reason") {
  Scheduler scheduler(false, nullptr);
  scheduler.add_worker({.make = []() -> NamedWorker { throw BackendError("no driver"); }});
  CHECK_THROWS_WITH(scheduler.wait_until_ready(), "no driver");
}

TEST_CASE("nothing waits for a GPU that is still starting") {
  const auto may_start = std::make_shared<std::atomic<bool>>(false);
  {
    Scheduler scheduler(false, nullptr);
    scheduler.add_worker(fake_plan());
    scheduler.add_worker(
        {.make = [may_start] { return await(*may_start), fake_plan().make(); }, .is_gpu = true, .optional = true});
    scheduler.wait_until_ready();
    CHECK(scheduler.run({0, 1000}).totals == totals_of({0, 1000}));
    CHECK(scheduler.reports().size() == 1);
  }
  CHECK(has_abandoned_workers());
  *may_start = true;
  while (has_abandoned_workers()) std::this_thread::yield();
}

TEST_CASE("a worker that is hired during a run joins it") {
  std::atomic<bool> joined = false;
  Scheduler scheduler(false, nullptr);
  scheduler.add_worker(fake_plan([&](std::uint64_t, auto&) { return await(joined), false; }));
  bool hired = false;
  const Outcome outcome = scheduler.run({0, 1000}, [&](const Tick&) {
    if (!std::exchange(hired, true))
      scheduler.add_worker(fake_plan([&](std::uint64_t, auto&) { return joined = true, false; }));
  });
  CHECK(outcome.totals == totals_of({0, 1000}));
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
    other.is_gpu = true;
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
}

}  // namespace
}  // namespace mcsim
