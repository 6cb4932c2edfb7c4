#include "engine/study/sweep/point_compiler.hpp"

#include <fmt/core.h>

#include "engine/result/findings.hpp"
#include "engine/study/methods.hpp"
#include "engine/study/sweep/point_run.hpp"
#include "models/read/library.hpp"
#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"

namespace mcsim {
namespace {

const std::atomic<bool> kNeverStop = false;

/// Requires that each point gives the digest of its single run, or fails as that does. Returns how many were lowered.
std::uint64_t lowerings_of(const Model& model) {
  const SweepPoints points(model, std::nullopt);
  const RunOptions options{.paths = 64, .backend = "cpu", .threads = 1};
  PointCompiler compiler(points, options);
  for (std::uint64_t i = 0; i < points.size(); ++i) {
    CAPTURE(i);
    std::optional<Result> result;
    if (std::optional<ReadyPoint> ready = compiler.prepare(i, kNeverStop)) {
      const Model own = points.model_at(i);
      const RunContext context(own, options);
      PointRun point(context, options, points, i, std::move(ready));
      try {
        result = std::get<Result>(run_to_end(point));
      } catch (const PathError&) {  // The single run must fail too.
      }
    }
    if (result) {
      CHECK(digest(*result) == digest(run(points.model_at(i), options)));
    } else {
      CHECK_THROWS(run(points.model_at(i), options));
    }
  }
  return compiler.lowerings();
}

}  // namespace

TEST_CASE("a point is lowered only if it changes a value that the lowering looks at", "[slow]") {
  const std::string walk =
      "parameters: {s: 1, v: s^2, w: [1, 2], long: 's * linspace(0, 1, 40)', n: 4, rho: 0, k: 3, seed: 1}\n"
      "state: {X: 1, Y: 0}\nsde: {dX: -X*dt + v*dW1, dY: 'w[1]*dW2'}\ncorrelation: [[dW1, dW2, rho]]\n"
      "time: {end: 1, steps: n}\n";
  const std::string plain =
      "outputs: {x: 'log(w[0]) * X * Y + sum(long) + sum(linspace(0, s, k))'}\nrun: {seed: seed}\n";
  struct Case {
    std::string rest, grid;
    std::uint64_t lowerings;
  };
  for (const auto& [rest, grid, lowerings] : std::vector<Case>{
           {plain, "s: [0.3, 0, -0.7, 2], w: [[1, 2], [3, 4], [-1, 0]]", 1},
           {plain, "s: [1, 2, 3], n: [2, 5], rho: [0.5, 0, -0.9, 1]", 4},
           {plain, "s: [1, 2], k: [2, 30, 50], seed: [1, 2]", 6},
           {plain, "s: [1, 2], n: [3, -1, 2.5]", 5},
           {"outputs: {x: {value: X, at: [0.1, 's / 4']}}\n", "w: [[1, 2], [3, 4]], s: [1, 1.1]", 2},
           {"outputs: {x: {value: X, control: {value: Y, mean: s}}}\n", "s: [1, 2]", 2},
           {"tables: {f: {x: [0, 1], y: [1, s], interpolate: cubic}}\noutputs: {x: f(X)}\n", "s: [1, 2]", 2},
           {"outputs: {x: {value: X, quantiles: 0.9}}\nrun: {refine: false}\n", "s: [1, 20]", 2},
           {"outputs: {x: X}\nsensitivities: [s]\nrun: {sampling: antithetic}\n", "s: [1, 20]", 2}}) {
    CAPTURE(rest, grid);
    CHECK(lowerings_of(read_model_text(fmt::format("{}{}sweep: {{grid: {{{}}}}}", walk, rest, grid))) == lowerings);
  }
}

TEST_CASE("the library's models give their single runs whichever parameter is swept", "[slow]") {
  for (const LibraryModel& entry : library_models()) {
    const std::string use = "use: " + std::string(entry.name) + "\n";
    const Model base = read_model_text(use);
    const RunOptions options{.paths = 64};
    const RunContext context(base, options);
    const LoweredModel& plain = context.plain;
    if (!has_small_points(context) || plain.program.stopped) continue;
    for (const ParameterValue& parameter : plain.parameters) {
      if (!parameter.shape.empty()) continue;
      CAPTURE(entry.name, parameter.name);
      lowerings_of(
          read_model_text(fmt::format("{0}sweep: {{grid: {{{1}: '{1} * [1, 0.5, 0]'}}}}", use, parameter.name)));
    }
  }
}

}  // namespace mcsim
