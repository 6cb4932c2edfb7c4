// Work must grow no faster than the model. These tests count statements, and never time.
#include <fmt/format.h>

#include <cmath>
#include <string>

#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

/// Repeats the pattern for i from 1 to n, where {0} stands for i and {1} for i - 1.
std::string numbered(int n, const std::string& pattern) {
  std::string text;
  for (int i = 1; i <= n; ++i) text += fmt::format(fmt::runtime(pattern), i, i - 1);
  return text;
}

/// The lets are y0 to yN, and the last is also y. In the rule, {1} numbers the one before.
std::string let_chain(int n, const std::string& first, const std::string& rule) {
  return "let:\n  y0: " + first + "\n" + numbered(n, "  y{0}: \"" + rule + "\"\n") + fmt::format("  y: y{}\n", n);
}

template <class Make>
void check_linear_growth(int n, const Make& model_of_size) {
  const auto statements = [&](int size) {
    const ir::Program program = lower(read_model_text(model_of_size(size))).program;
    ir::require_valid("lowering", program);
    return ir::count_path_statements(program);
  };
  CAPTURE(model_of_size(2));
  CHECK(statements(10 * n) <= 12 * statements(n));
}

/// Counts the statements in loops within the step, where a large network runs through the laws that a firing affects.
std::size_t statements_in_loops(const ir::Program& program) {
  std::size_t count = 0;
  ir::for_each_statement(program.step, [&](const ir::Statement& s) {
    if (s.kind == ir::Statement::Kind::Loop) ir::for_each_statement(s.body, [&](const ir::Statement&) { ++count; });
  });
  return count;
}

std::string ring_of_reactions(int n, const std::string& total) {
  return "state:\n  X0: 3\n" + numbered(n, "  X{0}: 3\n") + "let: {N: X0" + numbered(n, " + X{0}") + "}\nreactions:\n" +
         numbered(n, "  r{0}: {{equation: X{0} -> 0, propensity: 100*X{0}/" + total + "}}\n") +
         "time: {end: 1}\noutputs: {left: N, time: integral(X1)}";
}

std::string milstein_assets(int n, const std::string& noise, const std::string& correlation = "") {
  return fmt::format(
      "state: {{S: 'linspace(1, 2, {0})'}}\nnoise: {{dW: {{size: {0}{2}}}}}\nsde: {{dS: '{1}'}}\n"
      "time: {{end: 1, steps: 4}}\nrun: {{method: milstein, refine: false}}\noutputs: {{S: S}}",
      n, noise, correlation);
}

}  // namespace

TEST_CASE("a let is one line of work, however often it is read", "[lower]") {
  const std::string rate = "inputs: {r: 'uniform(0.03, 0.03)'}\n";
  check_near(value_of("y", rate + let_chain(30, "100", "y{1} + r*y{1}")), {100 * std::pow(1.03, 30)}, 1e-10);
  CHECK(value_of("y", let_chain(60, "1", "y{1} + y{1}")) == Values{0x1p60});
  CHECK(value_of("p", "parameters: {p: y}\n" + let_chain(60, "1", "y{1} + y{1} if y{1} > 0 else y{1}")) ==
        Values{0x1p60});

  for (const char* rule : {"y{1} + r*y{1}", "y{1}*r if r > 0.5 else y{1}/r", "sum(y{1}*k for k in range(20))/190"}) {
    check_linear_growth(20, [&](int n) { return rate + let_chain(n, "r", rule) + "outputs: {y: y if r > 0 else 0}"; });
  }
  check_linear_growth(20,
                      [&](int n) { return rate + let_chain(n, "r + zeros(20)", "y{1} + r*y{1}") + "outputs: {y: y}"; });
}

TEST_CASE("outputs, statements, events and equations share their lets", "[lower]") {
  const auto chain = [](int n) { return "state: {X: 1, k: 0}\n" + let_chain(n, "X", "(y{1} + sin(y{1}))/2"); };
  const auto with = [&](const std::string& start, const std::string& line, const std::string& end) {
    check_linear_growth(20, [&](int n) { return chain(n) + start + numbered(n, line) + end; });
  };
  with("outputs:\n", "  out{0}: y{0}\n", "");
  with("step: |\n", "  k += y{0}\n", "time: {steps: 2}\noutputs: {k: k}");
  with("events:\n", "  - {{when: y{0} > 2, do: k += 1}}\n", "step: X += 1\ntime: {steps: 2}\noutputs: {k: k}");
  with("sde: {dX: -y*dt + y*dW}\ntime: {end: 1}\noutputs: {a: path_max(y), b: integral(y)}", "", "");
  with("reactions: {r: {equation: X -> 0, propensity: X*y}}\ntime: {end: 1}\noutputs: {a: X}", "", "");
}

TEST_CASE("lets of increments, conditions and path functions do not double either", "[lower]") {
  const auto with = [](const std::string& first, const std::string& rule, const std::string& rest) {
    check_linear_growth(20,
                        [&](int n) { return "state: {X: 1}\ntime: {end: 1}\n" + let_chain(n, first, rule) + rest; });
  };
  with("X*dt + dW", "(y{1} + y{1})/2", "sde: {dX: y}\noutputs: {X: X}");
  with("X > 2", "y{1} and (y{1} or X > 3)", "sde: {dX: dW}\nevents: [{when: y, do: X = 0}]\noutputs: {a: ever(y)}");
  with("path_max(X)", "(y{1} + y{1})/2", "sde: {dX: dW}\noutputs: {y: y}");
}

TEST_CASE("a shared let keeps its meaning", "[lower]") {
  const std::string unsound =
      "inputs: {u: 'uniform(1, 1)'}\n" + let_chain(40, "1 if log(-u) > 0 else 2", "y{1} + y{1}");
  CHECK(value_of("y if u > 2 else 7", unsound) == Values{7});
  check_fault(unsound + "outputs: {z: y if u < 2 else 7}", "fails at scenario.yaml:3:20: a comparison met");
  check_fault("let: {a: b + b, b: a + a}\noutputs: {y: a + a}", "a cycle");
  check_fault("let: {a: normal()}\noutputs: {y: a + a}", "cannot stand in a let");
  CHECK(value_of("sum(a + a for a in [1, 2]) + a + a", "let: {a: 10}") == Values{26});

  const std::string counting = "state: {x: 1, seen: 0}\nlet: {a: 2*x}\ntime: {steps: 1}\n";
  CHECK(value_of("seen", counting + "step: seen += a + a; x = 5; seen += a + a") == Values{24});
}

TEST_CASE("a let that many propensities read is computed once a firing", "[lower]") {
  const auto in_loops = [](int n) {
    return statements_in_loops(lower(read_model_text(ring_of_reactions(n, "N"))).program);
  };
  CHECK(in_loops(2400) <= in_loops(400));  // Both trees have four levels.
  CHECK(columns_of(ring_of_reactions(70, "N")) ==
        columns_of(ring_of_reactions(70, "(X0" + numbered(70, " + X{0}") + ")")));
}

TEST_CASE("each entry may be defined by the next line", "[lower]") {
  for (const std::string section : {"parameters", "inputs", "state", "let"}) {
    CAPTURE(section);
    const std::string lines = section + ":\n" + numbered(1000, "  p{1}: p{0} + 1\n");
    CHECK(value_of("p0", lines + "  p1000: 1") == Values{1001});
    check_fault(lines + "  p1000: p900\noutputs: {y: p0}", "cycle");
  }
}

TEST_CASE("any number of events may fire at one instant, but not for ever", "[lower]") {
  const std::string head = "state: {x: 0, k: 0}\nstep: x += 1\ntime: {steps: 1}\n";
  CHECK(value_of("k", head + "events:\n" + numbered(1001, "  - {{when: x > 0, do: k += 1}}\n")) == Values{1001});
  check_fault(head + "events: [{when: x > 0, do: x = -1}, {when: x < 0, do: x = 1}]\noutputs: {k: k}",
              "events keep setting each other off");
}

TEST_CASE("Milstein's noise is tried along paths only if its form leaves a doubt", "[lower]") {
  const auto is_tested = [](const std::string& model) { return lower(read_model_text(model)).has_tested_noise; };
  CHECK_FALSE(is_tested(milstein_assets(100, "0.2*S^0.9*dW")));
  CHECK_FALSE(is_tested(milstein_assets(3, "0.2*S*cumsum(dW)")));
  CHECK(is_tested(milstein_assets(2, "[S[0], S[1]]*dW")));
  check_fault(milstein_assets(2, "mean(S)*dW"), "commutative");
  check_fault(milstein_assets(2, "S^2*cumsum(dW) + dW"), "commutative");
}

TEST_CASE("independent assets take one pass for Milstein's term", "[lower]") {
  // A correlation of 0 hides their independence, so that each factor gets a pass.
  const std::string alone = milstein_assets(20, "0.2*S^0.9*dW"),
                    hidden = milstein_assets(20, "0.2*S^0.9*dW", ", correlation: 0");
  CHECK(columns_of(alone) == columns_of(hidden));
  CHECK(statements_in_loops(lower(read_model_text(alone)).program) <
        statements_in_loops(lower(read_model_text(hidden)).program));
}

}  // namespace mcsim::testing
