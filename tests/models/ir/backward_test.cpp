// A sweep backwards gives the derivatives that tangents give.
#include "models/estimators/sensitivities/backward.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "models/estimators/sensitivities/seeds.hpp"
#include "models/estimators/sensitivities/swept_loops.hpp"
#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/random_program.hpp"
#include "tests/support/verified.hpp"

namespace mcsim::estimators {
namespace {

struct Agreement {
  int moving = 0, differing = 0;
};

/// A path that sits on a corner has two derivatives, and the two modes need not choose the same.
bool sits_on_corner(const ir::Program& program, const Activity& activity, std::uint64_t path) {
  using enum ir::Op;
  ir::Evaluator evaluator(program);
  bool sits = false;
  ir::PathObserver observer;
  observer.alter = [&](const ir::Statement& s, double& result) {
    if (s.kind != ir::Statement::Kind::Compute || !activity.temps[s.result]) return;
    const auto x = [&](int i) { return evaluator.value(s.operands[i]); };
    sits = sits || ((s.op == Min || s.op == Max) && x(0) == x(1)) || ((s.op == Pos || s.op == Abs) && x(0) == 0) ||
           !(std::abs(result) < 1e30);
  };
  evaluator.run_path(1, path, observer);
  return sits;
}

void compare_with_tangents(const ir::Program& swept, const ir::Program& marked,
                           const std::vector<Direction>& directions, bool skips_corners, Agreement& agreement) {
  const ir::Program forwards = differentiate(marked, directions), backwards = ir::optimise_verified(swept);
  std::set<int> seeds;
  for (const auto& [temp, seed] : Seeds(marked).temps) seeds.insert(temp);
  const Activity activity(marked, seeds, {});
  ir::Evaluator one(forwards), other(backwards);
  for (std::uint64_t path = 0; path < 6; ++path) {
    const ir::PathResult expected = one.run_path(1, path), found = other.run_path(1, path);
    REQUIRE(expected.failure.has_value() == found.failure.has_value());
    if (expected.failure || (skips_corners && sits_on_corner(marked, activity, path))) continue;
    double size = 0;
    for (const double x : expected.columns) size = std::isfinite(x) ? std::max(size, std::abs(x)) : size;
    for (std::size_t i = 0; i < expected.columns.size(); ++i) {
      const double a = expected.columns[i], b = found.columns[i];
      if (std::isnan(expected.columns[i % marked.columns]) || !std::isfinite(a)) continue;
      if (std::cmp_greater_equal(i, marked.columns) && a != 0) ++agreement.moving;
      if (std::abs(a - b) <= 1e-9 * size) continue;
      ++agreement.differing;
      UNSCOPED_INFO("path " << path << ", column " << i << ": " << a << " forwards and " << b << " backwards");
    }
  }
}

void compare_modes(const ir::Program& marked, const std::vector<Direction>& directions, bool skips_corners,
                   Agreement& agreement) {
  std::vector<int> columns(marked.columns);
  std::iota(columns.begin(), columns.end(), 0);
  const ir::Program block = as_one_block(marked);
  compare_with_tangents(differentiate_backwards(block, slopes_of_setup(block, directions), columns), marked, directions,
                        skips_corners, agreement);
}

std::optional<ir::Program> with_swept_loops(const ir::Program& marked, const std::vector<Direction>& directions) {
  const ir::Program block = as_one_block(marked);
  return differentiate_with_swept_loops(block, directions, slopes_of_setup(block, directions));
}

/// Each of its parameters gives `copies` directions.
std::pair<ir::Program, std::vector<Direction>> marked_random_program(std::uint64_t seed, int copies) {
  LoweredModel model{test::random_program(seed)};
  std::vector<Direction> directions;
  for (const ir::Statement& s : model.program.setup) {
    if (s.kind != ir::Statement::Kind::Compute || s.op != ir::Op::Parameter) continue;
    directions.insert(directions.end(), copies, {{}, static_cast<int>(model.parameters.size())});
    model.parameters.push_back({.values = {0}, .temps = {s.result}});
  }
  return {with_seeds_marked(model, directions), directions};
}

TEST_CASE("both modes of differentiation agree on random programs") {
  int moving = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    const auto [marked, directions] = marked_random_program(seed, 1);
    Agreement agreement;
    compare_modes(marked, directions, true, agreement);
    CAPTURE(seed);
    CHECK(agreement.differing == 0);
    moving += agreement.moving;
  }
  CHECK(moving > 500);
}

TEST_CASE("both modes agree on long paths, open loops, long vectors and tables") {
  const std::string text = GENERATE(
      "state: {x: 1, y: 0}\nstep: |\n  x += 0.001*(p[0]*sin(x) - y*p[1]) + 0.01*normal()\n  y += 0.001*x*p[2]\n"
      "time: {steps: 2500}\noutputs: {a: x*y}",
      "state: {x: 0, y: 1, u: 0}\nstep: |\n  u += uniform()\n  y = y*0.9999 + 1e-4*p[0]*x\n  x = cos(x + p[1]*y)\n"
      "  if u > 8300: stop\noutputs: {a: 'x + y*p[2]'}",
      "state: {v: 'linspace(0, 1, 40)'}\nstep: v = v*p[0] + mean(v*v)*p[1] + normal(zeros(40), 1)*p[2]\n"
      "time: {steps: 120}\noutputs: {a: {value: 'max(v)', at: [7, 120]}}",
      "inputs: {z: normal()}\noutputs: {a: 'p[0]*p[1]*sqrt(z*p[2]) if z > 0 else dot(p, p)', b: 'p[0]*z'}",
      "tables: {f: {x: [-1, 0, 1], y: p, interpolate: cubic}}\nstate: {x: 0}\nstep: |\n"
      "  for i in range(1 + poisson(2)):\n    x = f(x) + 0.3*normal()\ntime: {steps: 9}\noutputs: {a: x}");
  CAPTURE(text);
  const MovedModels models(read_model_text("parameters: {p: [0.5, 0.1, 0.2]}\nsensitivities: [p]\n" + text), {});
  Agreement agreement;
  compare_modes(with_seeds_marked(models.centre(), models.directions()), models.directions(), false, agreement);
  CHECK(agreement.differing == 0);
  CHECK(agreement.moving >= 12);
}

TEST_CASE("tangents around swept loops agree with plain tangents on random programs") {
  int swept = 0, moving = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const auto [marked, directions] = marked_random_program(seed, 3);
    const std::optional<ir::Program> program = with_swept_loops(marked, directions);
    if (!program) continue;
    Agreement agreement;
    compare_with_tangents(*program, marked, directions, true, agreement);
    CAPTURE(seed);
    CHECK(agreement.differing == 0);
    ++swept;
    moving += agreement.moving;
  }
  CHECK(swept > 20);
  CHECK(moving > 500);
}

TEST_CASE("a loop with few results is swept, wherever its inputs come from") {
  const std::string text = GENERATE(
      // A valuation on each step reads a table, the state and a value of the step.
      "tables: {f: {x: 'linspace(0, 30, 18)', y: p}}\nstate: {x: 0.1, book: 0}\nstep: |\n  x = 0.9*x + p[3]*normal()\n"
      "  book = sum(exp(-f(i)*x)*cos(book) for i in range(30))/30\ntime: {steps: 4}\n"
      "outputs: {a: {value: book, at: [1, 4]}}",
      // The steps themselves have two results, and may stop.
      "state: {x: 1, y: 0, k: 0}\nstep: |\n  x += p[k]*sin(y) + 0.3*normal()\n  y += x*p[17 - k]\n  k += 1\n"
      "  if x < 0.5: stop\ntime: {steps: 17}\noutputs: {a: 'x*p', b: y}",
      // Some paths take no turn, or leave a result as it was.
      "state: {x: 1, y: 'p[0]'}\nstep: |\n  for i in range(poisson(1.5)):\n    x = sin(x + dot(p, p)*normal())\n"
      "    if x > 0.5: y = exp(-x*y*p[i % 18])\ntime: {steps: 3}\noutputs: {a: {value: 'x + y', at: [1, 3]}}");
  CAPTURE(text);
  const MovedModels models(read_model_text("parameters: {p: 'linspace(0.1, 0.4, 18)'}\nsensitivities: [p]\n" + text),
                           {});
  const ir::Program marked = with_seeds_marked(models.centre(), models.directions());
  const std::optional<ir::Program> program = with_swept_loops(marked, models.directions());
  REQUIRE(program);
  Agreement agreement;
  compare_with_tangents(program.value(), marked, models.directions(), false, agreement);
  CHECK(agreement.differing == 0);
  CHECK(agreement.moving >= 50);
}

}  // namespace
}  // namespace mcsim::estimators
