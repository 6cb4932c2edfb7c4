#include <chrono>
#include <cstdlib>
#include <functional>
#include <thread>

#include "models/ir/builder.hpp"
#include "tests/engine/cpu/harness.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::test {
namespace {

using ir::Value;

Value fresh_uniform(ir::Builder& b, Value visit = 0) {
  return b.draw(ir::Law::Uniform, b.site({std::to_string(b.program().sites.size())}), 0, visit);
}

ir::Program static_program(int columns, const std::function<void(ir::Builder&)>& emit) {
  ir::Builder b;
  b.program().columns = columns;
  b.in_path(b.program().finish, [&] { emit(b); });
  return std::move(b.program());
}

enum class Shape { Loop, Steps, StepsUntilStop };

/// Its paths take `length` turns and then, with that chance, fail. Under StepsUntilStop the others stop at once.
ir::Program long_program(Shape shape, double length, double chance) {
  ir::Builder b;
  ir::Program& program = b.program();
  program.columns = 1;
  const ir::Variable lucky = b.variable(ir::Type::Flag);
  const ir::Variable sum = b.variable();
  const auto count = [&] { b.set(sum, b.get(sum) + 1); };
  b.in_path(program.init, [&] {
    const Value u = fresh_uniform(b);
    b.set(sum, u);
    b.set(lucky, u >= chance);
    if (shape == Shape::Loop) b.loop(length, [&](Value, ir::Label) { count(); });
  });
  if (shape != Shape::Loop) program.steps = {-1, length};
  if (shape == Shape::StepsUntilStop) program.stopped = static_cast<int>(lucky);
  b.in_path(program.step, count);
  b.in_path(program.finish, [&] {
    b.fail_if(!b.get(lucky), "too long");
    b.record(0, b.get(sum));
  });
  return std::move(program);
}

void check_against_evaluator(ir::Program program, PathRange range) {
  const OwnedJob owned(std::move(program));
  const Totals expected = evaluator_totals(owned.job, range);
  for (const cpu::Simd simd : simd_forms()) REQUIRE((owned.on(simd, range) == expected));
}

TEST_CASE("abort ends paths that would run for hours") {
  const Shape shape = GENERATE(Shape::Loop, Shape::Steps, Shape::StepsUntilStop);
  const bool skip_failures = GENERATE(false, true);
  const OwnedJob owned(long_program(shape, 2e9, 1), skip_failures);
  const auto worker = cpu::prepare(owned.job, cpu::widest_simd())();
  std::atomic<bool> abort = false;
  std::thread interrupter([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    abort = true;
  });
  const bool finished = worker->run({0, 1'000'000}, abort).has_value();
  interrupter.join();
  CHECK(!finished);
}

TEST_CASE("a worker that was aborted keeps nothing of that run") {
  const OwnedJob owned(random_program(4));
  const auto worker = cpu::prepare(owned.job, cpu::widest_simd())();
  std::atomic<bool> abort = false;
  std::thread interrupter([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    abort = true;
  });
  const bool finished = worker->run({0, 1ULL << 40}, abort).has_value();
  interrupter.join();
  CHECK(!finished);
  abort = false;
  CHECK((worker->run({3, 200}, abort) == evaluator_totals(owned.job, {3, 200})));
}

TEST_CASE("the lowest failed path is found among long ones", "[slow]") {
  const Shape shape = GENERATE(Shape::Loop, Shape::Steps, Shape::StepsUntilStop);
  const double chance = GENERATE(0.0, 0.2, 1.0);
  const OwnedJob brief(long_program(shape, 3, chance));
  const OwnedJob lengthy(long_program(shape, 400'000, chance), false);
  CHECK(lengthy.on(cpu::widest_simd(), {5, 200}).first_failed == evaluator_totals(brief.job, {5, 200}).first_failed);
}

TEST_CASE("many columns and long arrays narrow the block") {
  constexpr int kColumns = 150'000;
  constexpr int kElements = 10'000;
  check_against_evaluator(static_program(kColumns,
                                         [](ir::Builder& b) {
                                           const ir::ArrayId array = b.array(kElements);
                                           const Value u = fresh_uniform(b);
                                           b.loop(kElements, [&](Value k, ir::Label) { b.store(array, k, k * u); });
                                           b.loop(kColumns, [&](Value k, ir::Label) {
                                             b.record(k, b.load(array, safe_index(floor(k * u), kElements)));
                                           });
                                         }),
                          {1, 19});
}

TEST_CASE("a long program whose values all live at once", "[slow]") {
  check_against_evaluator(static_program(1,
                                         [](ir::Builder& b) {
                                           std::vector<Value> terms = {fresh_uniform(b)};
                                           while (terms.size() < 300'000) terms.push_back(terms.back() * 0.99999);
                                           Value sum = 0;
                                           for (const Value& term : terms) sum = sum + term;
                                           b.record(0, sum);
                                         }),
                          {0, 21});
}

TEST_CASE("rare draws and a range of several batches") {
  check_against_evaluator(static_program(2,
                                         [](ir::Builder& b) {
                                           b.record(0, b.draw(ir::Law::Normal, b.site({"z"}), 0, 0));
                                           b.record(1, b.draw(ir::Law::Exponential, b.site({"e"}), 0, 0));
                                         }),
                          {200'001, 100'000});
}

TEST_CASE("a sum that shares an instruction with its term keeps both roundings, and terms that are read again") {
  check_against_evaluator(static_program(5,
                                         [](ir::Builder& b) {
                                           const Value u = fresh_uniform(b);
                                           const Value v = fresh_uniform(b);
                                           const Value negative = -(u * v);
                                           b.record(0, negative + v * u);
                                           const Value twice = abs(u - v);
                                           b.record(1, twice + twice);
                                           const Value again = select(u < v, u, 3);
                                           b.record(2, (again + v) / again);
                                           b.record(3, u + select(u < 0.5, 0, v < 0.5));
                                           b.record(4, 1 / select(u < 0.5, -0.0, v < 0.5) < 0);
                                         }),
                          {0, 300});
}

TEST_CASE("finish reads the state at a path's end, be that in init, at a stop or at the last step") {
  ir::Builder b;
  ir::Program& program = b.program();
  program.columns = 1;
  program.steps = {-1, GENERATE(1.0, 6.0, 37.0)};
  const ir::Variable stopped = b.variable(ir::Type::Flag);
  const ir::Variable sum = b.variable();
  program.stopped = static_cast<int>(stopped);
  b.in_path(program.init, [&] {
    b.set(sum, fresh_uniform(b));
    b.set(stopped, b.get(sum) < 0.1);
  });
  b.in_path(program.step, [&] {
    const Value u = b.draw(ir::Law::Uniform, b.site({"step", ir::Site::Pairing::Step, true}), b.step_index(), 0);
    b.set(sum, b.get(sum) + u);
    b.set(stopped, u < 0.05);
  });
  b.in_path(program.finish, [&] { b.record(0, b.get(sum)); });
  check_against_evaluator(std::move(program), {3, 1000});
}

TEST_CASE("MCSIM_SIMD caps the instruction set") {
  setenv("MCSIM_SIMD", "portable", 1);
  CHECK(cpu::chosen_simd() == cpu::Simd::Portable);
  setenv("MCSIM_SIMD", "avx512", 1);
  CHECK(cpu::chosen_simd() == cpu::widest_simd());
  setenv("MCSIM_SIMD", "sse", 1);
  CHECK_THROWS_AS(cpu::chosen_simd(), InputError);
  unsetenv("MCSIM_SIMD");
  CHECK(cpu::chosen_simd() == cpu::widest_simd());
}

TEST_CASE("the processor is described") {
  CHECK(cpu::usable_cores() >= 1);
  CHECK(cpu::usable_cores() <= static_cast<int>(std::thread::hardware_concurrency()));
  CHECK(!cpu::processor_name().empty());
  CHECK(cpu::multiply_adds_per_second(cpu::widest_simd()) > 0);
}

}  // namespace
}  // namespace mcsim::test
