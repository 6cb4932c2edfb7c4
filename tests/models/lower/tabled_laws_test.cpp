// Which quantiles of a model get tables, and that they then give what the exact functions give.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include "models/ir/quantile_table.hpp"
#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

ir::Program optimised(const std::string& yaml) { return ir::optimise_verified(lower(read_model_text(yaml)).program); }

int count_tables(const ir::Program& program) {
  int values = 0;
  ir::for_each_statement(program.setup, [&](const ir::Statement& s) {
    if (s.kind == ir::Statement::Kind::Tabulate) values += program.arrays[s.target].size;
  });
  return values / ir::kTableSize;
}

/// The text has `ONE` in each shape. Where that is 1 only by a draw, the shapes are not fixed, and have no table.
std::string with_one(std::string yaml, const std::string& one) {
  for (std::size_t at = 0; (at = yaml.find("ONE")) != std::string::npos;) yaml.replace(at, 3, one);
  return yaml;
}

void check_tables(const std::string& inputs, const std::string& rest, int tables) {
  const std::string yaml = "parameters: {k: 2.5}\ninputs:\n  drawn: ceil(uniform())\n" + inputs + "\n" + rest;
  const ir::Program exact = optimised(with_one(yaml, "drawn"));
  const ir::Program tabled = optimised(with_one(yaml, "1"));
  CAPTURE(yaml);
  CHECK(count_tables(tabled) - count_tables(exact) == tables);
  for (std::uint64_t path = 0; path < 8; ++path) {
    const Values found = columns_of(with_one(yaml, "1"), path);
    const Values expected = ir::Evaluator(exact).run_path(0, path).columns;
    CAPTURE(found, expected);
    CHECK(
        std::ranges::equal(found, expected, [](double x, double y) { return std::abs(x - y) <= 1e-10 * std::abs(y); }));
  }
}

}  // namespace

TEST_CASE("fixed shapes get tables under copulas and truncation", "[lower]") {
  const std::string laws =
      "  a: gamma(shape=k*ONE, scale=uniform())\n  b: pert(1, 2*ONE, 7)\n  c: student_t(4*ONE)\n"
      "  d: poisson(30*ONE)\n  e: gamma(shape=0.01*ONE, rate=1)";
  for (const char* copula : {"", ", copula: t, df: 3", ", copula: clayton"}) {
    check_tables(
        laws,
        fmt::format("correlation: [{{of: [a, b, c, d, e], matrix: 0.4{}}}]\noutputs: {{y: '[a, b, c, d, e]'}}", copula),
        5);
  }
  check_tables(
      "  a: chi_squared(k*ONE, lower=1, upper=4)\n  b: gamma(shape=3*ONE, scale=1, lower=200)\n"
      "  c: binomial(40*ONE, 0.3, lower=15)",
      "outputs: {y: '[a, b, c]'}", 3);
}

TEST_CASE("a vector has a table for each shape, up to a limit", "[lower]") {
  const std::string rest = "correlation: [{of: [a, b], matrix: 0.3}]\noutputs: {y: 'a[19]', z: sum(a), w: sum(b)}";
  const std::string shapes = "  s: '[1 + i/7 for i in range(20)]'\n";
  check_tables(shapes + "  a: pert(0, s*1, 5*ONE)\n  b: binomial(30*ONE, s/4)", rest, 40);
  check_tables(shapes + "  a: gamma(shape=k*ONE, scale=s)\n  b: normal(s, 1)", rest, 1);
  check_tables("  a: '[beta(1 + i, k*ONE, upper=0.9) for i in range(20)]'", "outputs: {y: sum(a)}", 20);
  CHECK(count_tables(optimised("inputs:\n  s: '[1 + i for i in range(3000)]'\n  a: gamma(shape=s, rate=1, lower=1)\n"
                               "outputs: {y: sum(a)}")) == 0);
}

TEST_CASE("under a Gaussian copula only the rare paths compute a normal tail", "[lower]") {
  const ir::Program program = optimised(
      "inputs:\n  a: beta(2, 3)\n  b: poisson(4)\ncorrelation: [{of: [a, b], matrix: 0.5}]\noutputs: {y: a*b}");
  for (const ir::Block* block : {&program.init, &program.finish}) {
    for (const ir::Op op : {ir::Op::NormCdf, ir::Op::NormPpf, ir::Op::BetaQuantile, ir::Op::PoissonQuantile})
      CHECK(std::ranges::count(*block, op, &ir::Statement::op) == 0);
  }
}

TEST_CASE("a sensitivity by a tabled shape is right", "[lower]") {
  // The mean of a gamma variable is its shape times its scale.
  const Result result =
      run(read_model_text("parameters: {k: 2.5}\ninputs:\n  a: gamma(shape=k, scale=3)\n  b: normal()\n"
                          "correlation: [{of: [a, b], matrix: 0.5}]\noutputs: {y: a}\n"
                          "sensitivities: [k]"),
          {.paths = 20'000, .backend = "cpu"});
  const Estimate slope = result.outputs.at(0).details.at(0).sensitivities.at(0).estimate;
  CHECK(slope.standard_error < 0.02);
  CHECK(is_consistent(slope, 3));
}

}  // namespace mcsim::testing
