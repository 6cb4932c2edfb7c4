// Where long arrays go, and the teams of lanes that share loops over them.
#include "engine/cuda/plan.hpp"
#include "tests/engine/cuda/gpu_fixture.hpp"

namespace mcsim::test {
namespace {

enum class Turns { KeepApart, MakeNoPromise, CarryASum };

/// Each step smooths an array into another and back, and adds to one element. A path fails if an element is too high.
ir::Program smoothed_pile(int size, Turns turns, bool stops) {
  ir::Builder b;
  ir::Program& program = b.program();
  program.columns = 1;
  program.steps = {-1, 9};
  program.tally_sizes = {2};
  ir::ArrayId pile{}, smoothed{};
  ir::Variable stopped{}, sum{};
  const auto fill = [&](ir::ArrayId array, const auto& element) {
    b.loop(size, [&](ir::Value i, ir::Label) {
      const ir::Value x = element(i);
      b.fail_if(x > 2.5, "too high");
      turns == Turns::MakeNoPromise ? b.store(array, i, x) : b.store_apart(array, i, x);
      if (turns == Turns::CarryASum) b.set(sum, b.get(sum) + x);
    });
  };
  b.in_path(program.init, [&] {
    pile = b.array(size);
    smoothed = b.array(size);
    b.set(stopped = b.variable(ir::Type::Flag), 0);
    b.set(sum = b.variable(), 0);
    fill(pile, [&](ir::Value i) { return i / size; });
  });
  b.in_path(program.step, [&] {
    const ir::Value u = draw_at(b, ir::Law::Uniform, {"u", ir::Site::Pairing::Step, true}, b.step_index());
    const ir::Value place = safe_index(floor(u * size), size);
    b.store(pile, place, b.load(pile, place) + 2 * u * u * u);
    fill(smoothed, [&](ir::Value i) { return (2 * b.load(pile, i) + b.load(pile, safe_index(i + 1, size))) / 3; });
    fill(pile, [&](ir::Value i) { return 1.1 * b.load(smoothed, i); });
    b.tally(0, u < 0.5, b.load(pile, place));
    b.set(stopped, u < 0.2);
  });
  b.in_path(program.finish, [&] { b.record(0, b.load(pile, size - 2) + b.get(sum)); });
  if (stops) program.stopped = static_cast<int>(stopped);
  return program;
}

/// Each step loads every element, changes one, and then reads what it loaded.
ir::Program many_held_elements(int size) {
  ir::Builder b;
  ir::Program& program = b.program();
  program.columns = 1;
  program.steps = {-1, 5};
  ir::ArrayId array{};
  ir::Variable total{};
  b.in_path(program.init, [&] {
    array = b.array(size);
    b.loop(size, [&](ir::Value i, ir::Label) { b.store(array, i, i * uniform_of_path(b)); });
    b.set(total = b.variable(), 0);
  });
  b.in_path(program.step, [&] {
    std::vector<ir::Value> held;
    held.reserve(size);
    for (int i = 0; i < size; ++i) held.push_back(b.load(array, i));
    ir::Value sum = b.get(total);
    for (int i = 0; i < size; ++i) sum = fma(held[i], held[size - 1 - i], sum / 2);
    b.store(array, 1, sum / 1e4);
    b.set(total, sum + held[1]);
  });
  b.in_path(program.finish, [&] { b.record(0, b.get(total)); });
  return program;
}

TEST_CASE("long arrays are near if they are busy and leave room for enough paths") {
  const auto places = [](int size, int shared_bytes) {
    return cuda::Plan(smoothed_pile(size, Turns::MakeNoPromise, false), false, {.shared_bytes = shared_bytes})
        .long_arrays;
  };
  CHECK(places(20, 227 << 10).near.elements == 40);
  CHECK(places(20, 227 << 10).near_bytes() <= 227 << 10);
  CHECK(places(20, 64 << 10).near_bytes() <= 64 << 10);
  CHECK(places(400, 64 << 10).far.elements == 800);
  CHECK(places(5000, 227 << 10).far.elements == 10'000);
  CHECK(cuda::Plan(smoothed_pile(16, Turns::MakeNoPromise, false)).short_arrays.size() == 2);
}

TEST_CASE("a team shares a loop only if its turns leave nothing but their own elements") {
  const auto team = [](Turns turns) { return cuda::Plan(smoothed_pile(300, turns, true)).long_arrays.team; };
  CHECK(team(Turns::KeepApart) > 1);
  CHECK(team(Turns::MakeNoPromise) == 1);
  CHECK(team(Turns::CarryASum) == 1);
  CHECK(cuda::Plan(smoothed_pile(5, Turns::KeepApart, true)).short_arrays.size() == 0);
}

TEST_CASE("elements that outnumber the registers are read again, unless a store comes between") {
  const cuda::Plan plan(many_held_elements(150));
  CHECK(plan.reread_loads.size() == 49);
  CHECK(std::ranges::none_of(plan.reread_loads, [](const auto& load) { return load.second == 1; }));
}

TEST_CASE("NVRTC compiles teams and near arrays", "[nvrtc][slow]") {
  if (!cuda::has_compiler()) {
    WARN("skipped: this build has no NVRTC");
    return;
  }
  CHECK(cuda::emit_ptx(smoothed_pile(300, Turns::KeepApart, true), 90, true).find("bar.warp.sync") !=
        std::string::npos);
  CHECK(cuda::emit_ptx(many_held_elements(150)).find("ld.volatile.shared") != std::string::npos);
}

TEST_CASE("teams and near arrays give the evaluator's totals", "[gpu]") {
  if (!has_gpu()) return;
  for (const auto& [size, turns, stops] : {std::tuple{5, Turns::KeepApart, true},
                                           {300, Turns::KeepApart, false},
                                           {1000, Turns::KeepApart, true},
                                           {4000, Turns::KeepApart, true},
                                           {30, Turns::CarryASum, true}}) {
    CAPTURE(size);
    OnGpu gpu(smoothed_pile(size, turns, stops));
    const PathRange range{3, 301};
    CHECK(gpu.expected(range).failed_paths > 0);
    CHECK(gpu.expected(range).failed_paths < range.count);
    gpu.require_equal_to_evaluator(range);
  }
  OnGpu(many_held_elements(150)).require_equal_to_evaluator({1, 1001});
}

TEST_CASE("subscripts that are worked out as integers agree with the evaluator", "[gpu]") {
  if (!has_gpu()) return;
  OnGpu gpu(static_program(1, [](ir::Builder& b) {
    const ir::Value k = safe_index(floor(uniform_of_path(b) * 9), 9);
    const ir::Variable sum = b.variable();
    b.set(sum, 0);
    b.loop(7, [&](ir::Value i, ir::Label) {
      const ir::Value x = (i - k + 2) * 1000 + 2e9 * (i > 5) + 2e9 * (k > 7), index = safe_index(x, 3000);
      b.set(sum, b.get(sum) + index + not_equal(index, x) + (x < 0) * 0.5 + (x <= 1000) * 0.25);
    });
    b.record(0, b.get(sum));
  }));
  gpu.require_equal_to_evaluator({0, 500});
}

}  // namespace
}  // namespace mcsim::test
