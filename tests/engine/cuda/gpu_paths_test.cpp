// Whole programs on the GPU, against the evaluator.
#include <chrono>
#include <cstdlib>
#include <deque>
#include <thread>

#include "engine/cuda/plan.hpp"
#include "models/ir/optimise.hpp"
#include "tests/engine/cuda/gpu_fixture.hpp"

namespace mcsim::test {
namespace {

/// A random walk that tallies each step, and ends at 3 if it `stops`. A path fails if it falls below `floor`.
ir::Program tallied_walk(bool stops, double steps, double floor, double weight = 1) {
  ir::Builder b;
  ir::Program& program = b.program();
  program.columns = 1;
  program.steps = {-1, steps};
  program.tally_sizes = {2, 5000};
  ir::Variable x{};
  ir::Variable stopped{};
  b.in_path(program.init, [&] {
    x = b.variable();
    stopped = b.variable(ir::Type::Flag);
    b.set(x, uniform_of_path(b) * 4);
    b.set(stopped, b.get(x) > 3);
  });
  b.in_path(program.step, [&] {
    const ir::Value z = draw_at(b, ir::Law::Normal, {"z", ir::Site::Pairing::Step, true}, b.step_index());
    b.set(x, b.get(x) + z);
    b.tally(0, z > 0, z * weight);
    b.tally(1, safe_index(ir::floor(abs(z) * 1000), 5000), b.get(x));
    b.fail_if(b.get(x) < floor, "too low");
    b.set(stopped, b.get(x) > 3);
  });
  b.in_path(program.finish, [&] { b.record(0, b.get(x)); });
  if (stops) program.stopped = static_cast<int>(stopped);
  return program;
}

/// A path fails if its uniform is below `failing`, and else never ends.
ir::Program endless_loops(double failing) {
  return static_program(1, [&](ir::Builder& b) {
    const ir::Variable x = b.variable();
    b.set(x, uniform_of_path(b));
    b.fail_if(b.get(x) < failing, "unlucky");
    b.loop(2e9, [&](ir::Value, ir::Label) {
      b.loop(2e9, [&](ir::Value, ir::Label) { b.loop(100, [&](ir::Value, ir::Label) { b.set(x, exp(-b.get(x))); }); });
    });
    b.record(0, b.get(x));
  });
}

TEST_CASE("random programs give the evaluator's totals", "[gpu]") {
  if (!has_gpu()) return;
  // MCSIM_FIRST_PROGRAM picks another ten, for a longer search.
  const char* chosen = std::getenv("MCSIM_FIRST_PROGRAM");
  const std::uint64_t first_seed = chosen == nullptr ? 0 : std::stoull(chosen);
  for (std::uint64_t seed = first_seed; seed < first_seed + 10; ++seed) {
    CAPTURE(seed);
    const ir::Program program = random_program(seed, seed % 5 == 4 ? 200 : 40);
    OnGpu gpu(seed % 2 == 0 ? program : ir::optimise(program), true, folds_for(program, seed));
    for (const PathRange range : {PathRange{0, 1000}, {7, 1}, {(1ULL << 32) - 301, 603}, {(1ULL << 48) - 100, 99}}) {
      gpu.require_equal_to_evaluator(range);
    }
  }
}

TEST_CASE("pairs, sketches and samples are the evaluator's", "[gpu]") {
  if (!has_gpu()) return;
  // A cheap path with atoms, a smooth column, one of every size, one that is often not counted, and a batch.
  const ir::Program program = static_program(5, [](ir::Builder& b) {
    const ir::Value u = uniform_of_path(b);
    const ir::Value v = uniform_of_path(b, "v");
    b.record(4, ir::floor(v * kSketchBatches));
    b.fail_if(v < 0.001, "unlucky");
    b.record(0, ir::floor(u * 3) * -0.1);
    b.record(1, v - 0.5);
    b.record(2, exp(u * 1440 - 740) * (v - 0.3));
    b.record(3, select(u < 0.5, b.path_index(), NAN));
  });
  Folds folds = folds_for(program, GENERATE(1, 3));
  for (int column = 0; column < 4; ++column) {
    folds.pairs.insert(folds.pairs.end(), {{column, 1}, {2, column}});
    folds.sketches.push_back({column, folds.sketches.front().plan});
    folds.sketches.push_back({column, coarsened_for_batches(folds.sketches.front().plan), 4});
  }
  OnGpu gpu(program, true, folds);
  for (const PathRange range : {PathRange{5, 100'001}, {(1ULL << 32) - 20'000, 40'001}})
    gpu.require_equal_to_evaluator(range);
}

TEST_CASE("failed paths leave no trace in records or tallies", "[gpu]") {
  if (!has_gpu()) return;
  OnGpu gpu(tallied_walk(GENERATE(false, true), GENERATE(1, 25), -1));
  CHECK(gpu.run({3, 20'011}).failed_paths > 0);
  gpu.require_equal_to_evaluator({3, 20'011});
}

TEST_CASE("jobs that share launches each get the evaluator's totals", "[gpu]") {
  if (!has_gpu()) return;
  const auto launches = cuda::make_shared_launches(cuda::devices().front());
  const std::uint64_t kind = GENERATE(0, 1, 2, 3, 4, 5);
  ir::Program program = kind < 2 ? tallied_walk(kind == 1, 25, -1e9) : random_program(kind, 40);
  // Each job moves a new column by a parameter of its own, and the fifth fails.
  ir::Builder b;
  b.program() = program;
  const ir::Value shift = b.parameter(0);
  b.in_path(b.program().finish, [&] {
    const ir::Value x = shift + uniform_of_path(b, "shifted");
    b.fail_if(abs(x - 4.5) < 0.4, "the fifth");
    b.record(b.program().columns++, x);
  });
  program = b.program();
  Folds folds = folds_for(program, kind);
  folds.sampled.clear();
  std::deque<ir::Evaluator> setups;
  std::vector<SmallJob> jobs;
  for (std::uint32_t i = 0; i < 9; ++i) {
    setups.emplace_back(program).bind(shift.operand().temp, i);
    setups.back().run_setup();
    jobs.push_back({{program, setups.back(), 7 + i / 8, tally_scales_for(program), false, folds}, i == 2 ? 1U : 777U});
  }
  const std::vector<std::optional<Totals>> got = launches->run(jobs, std::atomic<bool>(false));
  CHECK(!got[4]);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    CAPTURE(kind, i);
    const Totals want = evaluator_totals(jobs[i].job, {0, jobs[i].paths});
    CHECK((want.first_failed ? !got[i] : got[i] == want));
    CHECK((kind >= 2 || i == 4 || got[i]));
  }
}

TEST_CASE("lanes that refill run every path once", "[gpu]") {
  if (!has_gpu()) return;
  OnGpu gpu(tallied_walk(true, 8, -2));
  gpu.require_equal_to_evaluator({1, 3 * gpu.worker().grain()});
}

TEST_CASE("a weight that is not usual goes to a window", "[gpu]") {
  if (!has_gpu()) return;
  OnGpu gpu(tallied_walk(false, 3, -100, GENERATE(0x1p50, 0x1p-1060)));
  const Totals totals = gpu.run({0, 1000});
  CHECK_FALSE(totals.tallies[0].windows.empty());
  gpu.require_equal_to_evaluator({0, 1000});
}

TEST_CASE("the first failure is found, and ends the paths above it", "[gpu]") {
  if (!has_gpu()) return;
  OnGpu walk(tallied_walk(GENERATE(false, true), 25, -12), false);
  const auto first = walk.expected({1, 20'000}).first_failed;
  REQUIRE(first.has_value());
  CHECK((walk.run({1, 1ULL << 40}).first_failed == first));

  const ir::Program same_draw = static_program(1, [](ir::Builder& b) {
    b.fail_if(uniform_of_path(b) < 0.01, "unlucky");
    b.record(0, 0);
  });
  const std::uint64_t failing = OnGpu(same_draw).expected({0, 10'000}).first_failed.value_or(0);
  CHECK((OnGpu(endless_loops(0.01), false).run({failing, 1'000'000}).first_failed == failing));
}

TEST_CASE("abort ends an endless range, and leaves the worker usable", "[gpu]") {
  if (!has_gpu()) return;
  const auto is_aborted = [](OnGpu& gpu) {
    std::atomic<bool> abort = false;
    const std::jthread interrupter([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      abort = true;
    });
    return !gpu.worker().run({0, 1ULL << 47}, abort).has_value();
  };
  for (const ir::Program& program : {endless_loops(0), tallied_walk(false, 2e9, -1e9), tallied_walk(true, 2e9, -1e9)}) {
    OnGpu gpu(program);
    CHECK(is_aborted(gpu));
  }
  OnGpu gpu(tallied_walk(false, 25, -1));
  CHECK(is_aborted(gpu));
  gpu.require_equal_to_evaluator({0, 1000});
}

TEST_CASE("abort ends the endless launches of many threads", "[gpu]") {
  if (!has_gpu()) return;
  const ir::Program program = endless_loops(0);
  ir::Evaluator setup(program);
  setup.run_setup();
  const std::vector jobs(30, SmallJob{{program, setup, 7, {}, false, {.pairs = {{0, 0}}}}, 1000});
  const auto launches = cuda::make_shared_launches(cuda::devices().front());
  launches->load(jobs[0].job);
  std::atomic<bool> abort = false;
  std::atomic<int> given_up = 0;
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads)
      thread = std::jthread([&] { given_up += launches->run(jobs, abort)[0] ? 0 : 1; });
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    abort = true;
  }
  CHECK(given_up == 8);
}

TEST_CASE("each path has its own long arrays", "[gpu]") {
  if (!has_gpu()) return;
  constexpr int kSize = 9'999;
  OnGpu gpu(static_program(3, [](ir::Builder& b) {
    const std::vector<ir::ArrayId> arrays = {b.array(kSize), b.array(kSize), b.array(kSize)};
    b.loop(kSize, [&](ir::Value turn, ir::Label) {
      const ir::Value x = draw_at(b, ir::Law::Exponential, {"x", ir::Site::Pairing::Visit, true}, 0, turn);
      for (int i = 0; i < 3; ++i) b.store(arrays[i], turn, x + i);
    });
    const ir::Value pick = safe_index(floor(uniform_of_path(b) * kSize), kSize);
    for (int i = 0; i < 3; ++i) b.record(i, b.load(arrays[i], pick));
  }));
  gpu.require_equal_to_evaluator({1, 700});
}

TEST_CASE("draws in loops are right whether or not their visits count the passes", "[gpu]") {
  if (!has_gpu()) return;
  const bool resets_each_step = GENERATE(false, true);
  ir::Builder b;
  ir::Program& program = b.program();
  program.columns = 1;
  program.steps = {-1, 11};
  ir::Variable sum{};
  std::vector<ir::Variable> visits;
  b.in_path(program.init, [&] {
    sum = b.variable();
    visits = {b.variable(ir::Type::Whole), b.variable(ir::Type::Whole)};
    for (const ir::Variable variable : {sum, visits[0], visits[1]}) b.set(variable, 0);
  });
  b.in_path(program.step, [&] {
    const ir::Value u = draw_at(b, ir::Law::Uniform, {"u", ir::Site::Pairing::Step, true}, b.step_index());
    // Some arguments of exp underflow, which its core cannot take.
    b.set(sum, b.get(sum) + exp(u * -800));
    for (const int i : {0, 1}) {
      if (resets_each_step) b.set(visits[i], 0);
      b.loop(i == 0 ? safe_index(floor(u * 6), 6) : 9, [&](ir::Value, ir::Label) {
        const ir::Value visit = b.get(visits[i]);
        b.set(visits[i], whole_add(visit, 1));
        const ir::Site site = {std::to_string(i), ir::Site::Pairing::Visit, true};
        const ir::Value z = draw_at(b, ir::Law::Normal, site, resets_each_step ? b.step_index() : 0, visit);
        b.set(sum, b.get(sum) * 0.75 + exp(u - abs(z) * 300));
      });
    }
  });
  b.in_path(program.finish, [&] { b.record(0, b.get(sum)); });
  CHECK(cuda::Plan(program).ahead_in_loops.empty() == !resets_each_step);
  OnGpu(program).require_equal_to_evaluator({1, 2000});
}

TEST_CASE("a million columns fold", "[gpu]") {
  if (!has_gpu()) return;
  OnGpu gpu(static_program(1'000'000, [](ir::Builder& b) {
    const ir::Value u = uniform_of_path(b);
    b.loop(1e6, [&](ir::Value turn, ir::Label) { b.record(turn, u * turn); });
  }));
  gpu.require_equal_to_evaluator({1, 3});
}

TEST_CASE("constants may outgrow constant memory", "[gpu]") {
  if (!has_gpu()) return;
  OnGpu gpu(static_program(1, [](ir::Builder& b) {
    ir::Value sum = 0;
    for (int i = 0; i < 620; ++i) sum = sum + draw_at(b, ir::Law::Uniform, {std::to_string(i)}) * b.parameter(i + 0.5);
    b.record(0, sum);
  }));
  gpu.require_equal_to_evaluator({0, 100});
}

TEST_CASE("a card has a rate", "[gpu]") {
  if (has_gpu()) CHECK(cuda::multiply_adds_per_second(cuda::devices().front()) > 0);
}

}  // namespace
}  // namespace mcsim::test
