#include <fmt/core.h>

#include "tests/models/lower/support.hpp"

namespace mcsim::testing {

TEST_CASE("arithmetic has Python's meaning and rounding", "[lower]") {
  const std::string drawn = "inputs: {one: uniform(1, 1)}";
  CHECK(value_of("[-7 % 4, 7 % -4, -7 // 2, 1 // 0.1, round(2.5), 2^3^2, -2^2]") == Values{1, -1, -4, 9, 2, 512, -4});
  CHECK(value_of("0.1*one*3 - 0.3", drawn) == Values{0.1 * 3 - 0.3});
  CHECK(value_of("[1 < 2*one < 3, 1 < one < 3, 2 and 3, 0 or 5, not one]", drawn) == Values{1, 0, 3, 5, 0});
  CHECK(value_of("[clamp(5, 0, 2), max(1, 7, 3), hypot(3, 4), log(8, 2), sign(-3)]") == Values{2, 7, 5, 3, -1});
}

// Short vectors are scalars and long ones arrays, and constant ones are worked out in setup: four routes to one value.
TEST_CASE("vector functions agree at every length, for parameters and for paths", "[lower]") {
  const int n = GENERATE(5, 16, 17, 100);
  const char* unit = GENERATE("1", "one");
  CAPTURE(n, unit);
  const std::string model = fmt::format(
      "parameters: {{n: {}}}\ninputs:\n  one: uniform(1, 1)\nlet:\n  v: \"[{}*((3*i + 2) % n) for i in range(n)]\"\n"
      "  M: \"[[{}*(i == j + 1) for j in range(n)] for i in range(n)]\"",
      n, unit, unit);
  const double last = n - 1;
  const double total = n * last / 2;
  CHECK(value_of("[len(v), sum(v), min(v), max(v), mean(v), prod(v)]", model) ==
        Values{last + 1, total, 0, last, last / 2, 0});
  CHECK(value_of("[v[argmax(v)], v[argmin(v)], cumsum(v)[n - 1], cumsum(v)[1]]", model) ==
        Values{last, 0, total, 2.0 + 5 % n});
  CHECK(value_of("[all(sort(v) == range(n)), any(v > n), any(v == 1), all(v)]", model) == Values{1, 0, 1, 0});
  CHECK(value_of("[dot(v, v), (M @ v)[1], (v @ M)[0], sum(M @ M), sum(M + v)]", model) ==
        Values{last * n * (2 * n - 1) / 6, 2, 5.0 * (n > 5), last - 1, last + n * total});
  CHECK(value_of("[M[1, 0], M[1][0], sum(M[one]), sum(max(v, 1)), sum(v if one > 2 else 1)]", model) ==
        Values{1, 1, 1, total + 1, last + 1});
  CHECK(value_of("[sum(x for x in v if x > 1), max(2*x for x in v), sum(sum(row for row in M))]", model) ==
        Values{total - 1, 2 * last, last});
  check_near(value_of("[norm(normalize(v)), linspace(0, 1, n)[n - 1], sum(zeros(n, 2))]", model), {1, 1, 0});
}

TEST_CASE("ranges and comprehensions", "[lower]") {
  CHECK(value_of("[i for i in range(10, 0, -3)]") == Values{10, 7, 4, 1});
  CHECK(value_of("[i for i in range(6) if i % 2]") == Values{1, 3, 5});
  CHECK(value_of("[v[i - 1] if i > 0 else 0 for i in range(3)]", "parameters: {v: [4, 5, 6]}") == Values{0, 4, 5});
  CHECK(value_of("sum(i for i in range(n))", "inputs: {n: randint(40, 40)}") == Values{780});
  CHECK(value_of("sum(i for i in range(-n))", "inputs: {n: randint(40, 40)}") == Values{0});
  CHECK(value_of("cross([1, 0, 0], [0, 1, 0])") == Values{0, 0, 1});
  CHECK(value_of("linspace(0, 1, 11)[3]") == Values{0.3});
}

TEST_CASE("functions and statements", "[lower]") {
  const std::string functions = R"(
inputs: {six: randint(6, 6)}
functions:
  collatz(n): |
    count = 0
    while True:
      if n == 1: return count
      n = n/2 if n % 2 == 0 else 3*n + 1
      count += 1
  odd_sum(n): |
    total = 0
    for i in range(100):
      if i > n: break
      if i % 2 == 0: continue
      total += i
    return total
  twice(x): x - x
  bumped(v, i): |
    v[i] += 10
    return v
  minus(a, b): a - b
)";
  CHECK(value_of("[collatz(six), collatz(27), odd_sum(six), twice(normal()), minus(b=1, a=5)]", functions) ==
        Values{8, 111, 9, 0, 4});
  CHECK(value_of("bumped([1, 2, 3], six - 5)", functions) == Values{1, 12, 3});
  CHECK(value_of("sum(bumped(zeros(40), six))", functions) == Values{10});
  CHECK(value_of("p", functions + "parameters: {p: collatz(q), q: 6}") == Values{8});
}

TEST_CASE("tables interpolate, and are constant past their ends", "[lower]") {
  const std::string tables = R"(
tables:
  line: {x: [0, 1, 3], y: [10, 20, 0]}
  stairs: {x: [0, 1, 3], y: [10, 20, 0], interpolate: previous}
  curve: {x: [0, 1, 2, 4], y: [0, 1, 4, 4], interpolate: cubic}
  grid: {x: [0, 1], y: [0, 1, 3], z: [[0, 1, 3], [10, 11, 17]]}
)";
  CHECK(value_of("line([-inf, 0.5, 1, 2, 3, 9])", tables) == Values{10, 15, 20, 10, 0, 0});
  CHECK(value_of("stairs([-1, 0.99, 1, 2.9, 3])", tables) == Values{10, 10, 20, 20, 0});
  // The slopes are 0, 1.5, 0 and 0, so the middles are 1/2 - 1.5/8 and 5/2 + 1.5/8.
  check_near(value_of("curve([0.5, 1.5, 3])", tables), {0.3125, 2.6875, 4});
  CHECK(value_of("[grid(0.5, 2), grid(5, 5), grid(-1, 0.5)]", tables) == Values{8, 17, 0.5});
}

TEST_CASE("a new input or output moves no other draw", "[lower]") {
  const Values alone = columns_of("inputs: {x: normal()}\noutputs: {a: x, b: uniform()}");
  const Values among =
      columns_of("inputs: {w: normal(), x: normal()}\noutputs: {c: w + uniform(), a: x, b: uniform()}");
  CHECK(alone == Values(among.begin() + 1, among.end()));
  const Values few = value_of("[normal() for i in range(16)]");
  const Values more = value_of("[normal() for i in range(17)]");
  CHECK(few == Values(more.begin(), more.end() - 1));
}

TEST_CASE("code does not grow with data, and does not depend on parameters", "[lower]") {
  const auto statements = [](int n) {
    const ir::Program program =
        lower(read_model_text(fmt::format("parameters: {{p: 'linspace(0.01, 0.02, {})'}}\ninputs: {{d: "
                                          "bernoulli(p)}}\noutputs: {{loss: sum(d*p)}}",
                                          n)))
            .program;
    int count = 0;
    ir::for_each_path_statement(program, [&](const ir::Statement&) { ++count; });
    return count;
  };
  CHECK(statements(100) == statements(10000));
}

TEST_CASE("faults in expressions are named, at their place", "[lower]") {
  check_fault("parameters: {sigma: 1}\noutputs: {y: sigmaa}", "2:14: unknown name 'sigmaa'");
  check_fault("parameters: {a: b, b: a}\noutputs: {y: a}", "a -> b -> a");
  check_fault("let: {a: b, b: a}\noutputs: {y: a}", "depends on itself");
  check_fault("functions: {f(x): f(x)}\noutputs: {y: f(1)}", "recursion");
  check_fault("let: {unused: nothing}\noutputs: {y: 1}", "unknown name 'nothing'");
  check_fault("parameters: {a: normal()}\noutputs: {y: a}", "random draw");
  check_fault("let: {a: normal()}\noutputs: {y: a}", "random draw");
  check_fault("parameters: {a: sqrt(b), b: -1}\noutputs: {y: a}", "1:17: sqrt(-1) is not a number");
  check_fault("parameters: {a: [1, 2], b: [1, 2, 3]}\noutputs: {y: a + b}", "the sizes differ");
  check_fault("parameters: {a: [1, 2]}\noutputs:\n  y: a[-1]", "from 0 to 1");
  check_fault("inputs: {n: poisson(3)}\noutputs: {y: zeros(n)}", "parameters alone");
  check_fault("outputs: {a: 1, b: a}", "an output cannot be read");
  check_fault("outputs: {y: t}", "has no time");
  check_fault("inputs: {v: normal(zeros(10001), 1)}\noutputs: {y: sum(v)}", "the limit is 10000");
  check_fault("inputs: {x: uniform()}\noutputs: {y: log(x - x)}", "fails at scenario.yaml:2:14: log(0) is infinite");
  check_fault("inputs: {x: uniform()}\noutputs: {y: sqrt(-x) > 0}", "a comparison met");
  check_fault("outputs: {y: sum(uniform() for i in range(1e12))}", "max_steps");
}

TEST_CASE("functions that double at each level are refused, not expanded for ever", "[lower][slow]") {
  std::string model = "functions:\n  a0(): 1\n";
  for (int i = 1; i <= 60; ++i) model += fmt::format("  a{}(): a{}() + a{}()\n", i, i - 1, i - 1);
  check_fault(model + "outputs: {y: a60()}", "limit of 1000000 operations");
}

TEST_CASE("long chains are lowered or refused without exhausting the stack", "[lower]") {
  std::string sum = "x";
  for (int i = 1; i < 2900; ++i) sum += " + x";
  CHECK(value_of(sum, "inputs: {x: uniform(1, 1)}") == Values{2900});
  std::string model = "parameters:\n";
  for (int i = 0; i < 5000; ++i) model += fmt::format("  p{}: p{}\n", i, i + 1);
  CHECK(value_of("p0", model + "  p5000: 1") == Values{1});
  model = "functions:\n";
  for (int i = 0; i < 1000; ++i) model += fmt::format("  f{}(): f{}()\n", i, i + 1);
  check_fault(model + "  f1000(): 1\noutputs: {y: f0()}", "nested over");
}

}  // namespace mcsim::testing
