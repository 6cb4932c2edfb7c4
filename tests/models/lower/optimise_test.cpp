#include <fmt/core.h>

#include <algorithm>
#include <set>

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

int path_arrays_in_use(const ir::Program& program) {
  std::set<int> arrays;
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    if (s.kind == Kind::Store) arrays.insert(s.target);
  });
  return static_cast<int>(arrays.size());
}

TEST_CASE("the operations on a long vector make one loop, which updates it in place") {
  const ir::Program program = faithfully_optimised(R"(
parameters: {k: 'linspace(0.5, 2, 40)'}
state: {x: zeros(40)}
noise: {dW: {size: 40}}
sde: {dx: (mean(x)/2 - k*x)*dt + 0.3*dW}
time: {end: 1, steps: 3}
outputs: {y: max(x)}
run: {refine: false}
)",
                                                   false);
  CHECK(statements_of_kind(program.step, Kind::Loop) == 2);  // The mean must be known first.
  CHECK(path_arrays_in_use(program) == 1);
}

TEST_CASE("a loop that reads the neighbours of an element is not joined to the one that changes them") {
  const ir::Program program = faithfully_optimised(R"(
state: {u: zeros(20)}
step: |
  left = [u[max(i - 1, 0)] for i in range(20)]
  u = (u + left)/2 + normal(zeros(20), 1)
time: {steps: 3}
outputs: {y: sum(u)}
)",
                                                   false);
  CHECK(statements_of_kind(program.step, Kind::Loop) == 2);
}

TEST_CASE("what depends on the step alone is looked up, and its checks still fail the path") {
  const ir::Program program = faithfully_optimised(R"(
tables: {rate: {x: [0, 0.3, 0.5, 1], y: [1, 2, 0.5, 3]}}
state: {x: 0}
step: |
  x += rate(t)*exp(-t)*normal()
  if x > 2: x = sqrt(0.6 - t)
time: {end: 1, steps: 10}
outputs: {y: x}
)",
                                                   true);
  CHECK(statements_of_kind(program.step, Kind::Search) == 0);
}

TEST_CASE("a table that needs no parameter costs setup nothing") {
  const ir::Program program = faithfully_optimised(R"(
state: {x: 0}
step: x += sin(step_index)*normal()
time: {steps: 10}
outputs: {y: x}
)",
                                                   false);
  CHECK(std::ranges::count(program.step, ir::Op::Sin, &ir::Statement::op) == 0);
  CHECK(statements_of_kind(program.setup, Kind::Loop) == 0);
}

TEST_CASE("rare draws wait for the end of their loop, whose indices are checked once") {
  const std::string portfolio = R"(
inputs:
  factor: normal(zeros(8), 1)
  loss: sum(size[i]*beta(2.5, 3.5) for i in range(n) if factor[sector[i]] + normal() < -2)
outputs: {y: loss}
parameters: {size: 'linspace(1, 2, 50)', sector: "[i % 8 for i in range(50)]", n: )";
  const ir::Program program = faithfully_optimised(portfolio + "50}", false);
  std::vector<int> draws_in_loops;
  for (const ir::Statement& s : program.init) {
    if (s.kind == Kind::Loop) draws_in_loops.push_back(statements_of_kind(s.body, Kind::Draw));
  }
  CHECK(draws_in_loops == std::vector{1, 1});
  const ir::Program too_long = ir::optimise_verified(lower(read_model_text(portfolio + "51}")).program);
  CHECK(ir::Evaluator(too_long).run_path(1, 0).failure);
}

TEST_CASE("a product that takes several rows at a time is that of the rows one by one") {
  for (const auto& [rows, columns] : {std::pair{3, 17}, {16, 18}, {23, 20}, {41, 41}}) {
    const std::string matrix = fmt::format("[[sin(i + 2*j) for j in range({})] for i in range({})]", columns, rows);
    const std::string sections =
        fmt::format("parameters: {{A: '{}'}}\ninputs: {{z: 'normal(zeros({}), 1)'}}", matrix, columns);
    CHECK(value_of("A @ z", sections) == value_of(fmt::format("[dot(A[i], z) for i in range({})]", rows), sections));
  }
}

}  // namespace
}  // namespace mcsim::testing
