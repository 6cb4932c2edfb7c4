#include <algorithm>

#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

using Kind = ir::Statement::Kind;

/// Checks that the optimiser keeps each path's values and failure, and that some paths fail if they are meant to.
ir::Program faithfully_optimised(const std::string& yaml, bool some_fail) {
  const ir::Program plain = lower(read_model_text(yaml)).program;
  ir::Program optimised = ir::optimise_verified(plain);
  ir::Evaluator before(plain);
  ir::Evaluator after(optimised);
  constexpr int kPaths = 200;
  int failures = 0;
  for (int path = 0; path < kPaths; ++path) {
    const ir::PathResult expected = before.run_path(1, path);
    const ir::PathResult found = after.run_path(1, path);
    REQUIRE(found.failure.has_value() == expected.failure.has_value());
    if (!expected.failure) REQUIRE(found.columns == expected.columns);
    failures += expected.failure ? 1 : 0;
  }
  CHECK((failures > 0) == some_fail);
  CHECK(failures < kPaths);
  return optimised;
}

int statements_of_kind(const ir::Block& block, Kind kind) {
  int count = 0;
  ir::for_each_statement(block, [&](const ir::Statement& s) { count += s.kind == kind ? 1 : 0; });
  return count;
}

TEST_CASE("a NaN soon ends a path that nothing else would end") {
  const ir::Program program = ir::optimise_verified(lower(read_model_text(R"(
state: {cost: 0, y: 0}
step: |
  cost += sqrt(y)
  y -= uniform()
  if y > 10: stop
outputs: {c: cost}
run: {max_steps: 1e5}
)"))
                                                        .program);
  const ir::PathResult path = ir::Evaluator(program).run_path(1, 0);
  CHECK(path.failure);
  CHECK(path.steps < 300);
}

TEST_CASE("a step that can stop needs no loop, and checks only what steers it") {
  const ir::Program program = faithfully_optimised(R"(
parameters: {rate: 2}
state: {x: 0, y: 0, speed: 1}
step: |
  x += speed * exponential(rate=rate)
  y += log(uniform() - 0.02)
  if x > 3:
    stop
  speed = sqrt(uniform() - 0.02)
outputs: {z: x}
)",
                                                   true);
  CHECK(statements_of_kind(program.step, Kind::Loop) == 0);
  const ir::Block& for_long_paths = program.step.back().body;
  CHECK(statements_of_kind(program.step, Kind::Fail) - statements_of_kind(for_long_paths, Kind::Fail) == 1);
}

TEST_CASE("a NaN that the next step would overwrite still fails its path") {
  const ir::Program program = faithfully_optimised(R"(
state: {x: 0, total: 0}
time: {steps: 10}
step: |
  total += 1
  x = sqrt(uniform() - 0.02)
outputs: {y: x + total}
)",
                                                   true);
  CHECK(statements_of_kind(program.step, Kind::Fail) == 1);
}

TEST_CASE("a NaN that would keep a path from stopping fails it at once") {
  const ir::Program program = faithfully_optimised(R"(
state: {x: 0}
step: |
  x += sqrt(uniform() - 0.1)
  if 2 * x > 5:
    stop
outputs: {y: x}
run: {max_steps: 1000}
)",
                                                   true);
  ir::Evaluator evaluator(program);
  for (int path = 0; path < 50; ++path) CHECK(evaluator.run_path(1, path).steps < 100);
}

TEST_CASE("a division by a parameter keeps its bits, whatever the parameter is") {
  for (const std::string divisor : {"3", "-0.7", "1e-310", "1e200", "inf"}) {
    const ir::Program program = faithfully_optimised(
        "parameters: {d: " + divisor + "}\noutputs: {y: 'min(abs(poisson(1) * normal() / d), 1e300)'}", false);
    CHECK(std::ranges::count(program.finish, ir::Op::DivideBy, &ir::Statement::op) == 1);
  }
}

}  // namespace
}  // namespace mcsim::testing
