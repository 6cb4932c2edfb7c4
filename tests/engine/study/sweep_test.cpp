#include "engine/study/sweep/sweep_points.hpp"

#include <set>

#include "engine/result/findings.hpp"
#include "engine/store/stored_sweep.hpp"
#include "models/read/read_model.hpp"
#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

Model swept_model(const std::string& sweep) {
  return read_model_text("parameters: {a: 1, b: 2, c: a + b, w: [1, 2]}\noutputs: {x: c * uniform()}\nsweep: " + sweep);
}

std::string points_text(const std::string& sweep) {
  const SweepPoints points(swept_model(sweep), std::nullopt);
  std::string text;
  for (std::uint64_t i = 0; i < points.size(); ++i) {
    for (const ParameterValue& value : points.values_at(i)) text += value.name + "=" + value_text(value) + " ";
    text.back() = ';';
  }
  return text;
}

}  // namespace

TEST_CASE("grids and lists give their points in order") {
  CHECK(points_text("{grid: {b: [5, 6], a: 'linspace(0, 1, 3)'}}") ==
        "b=5 a=0;b=5 a=0.5;b=5 a=1;b=6 a=0;b=6 a=0.5;b=6 a=1;");
  CHECK(points_text("{grid: {w: [[1, 2], [3, 4]], a: 7}}") == "w=[1, 2] a=7;w=[3, 4] a=7;");
  CHECK(points_text("{grid: {b: 'b * [1, 2]'}}") == "b=2;b=4;");
  CHECK(points_text("{points: [{a: 3}, {b: 2*a, a: 5}, {}]}") == "a=3 b=2;a=5 b=10;a=1 b=2;");
}

TEST_CASE("a design puts one point in each stratum of each range") {
  for (const std::string design : {"sobol", "latin_hypercube"}) {
    const Model model = swept_model("{design: " + design + ", size: 64, ranges: {a: [0, 64], b: [100, 164]}}");
    const SweepPoints points(model, std::nullopt);
    std::set<int> strata;
    std::set<std::pair<int, int>> squares;
    for (std::uint64_t i = 0; i < points.size(); ++i) {
      const auto a = static_cast<int>(points.values_at(i)[0].values[0]);
      const auto b = static_cast<int>(points.values_at(i)[1].values[0]);
      CHECK((a >= 0 && a < 64 && b >= 100 && b < 164));
      strata.insert({a, b});
      squares.emplace(a / 8, (b - 100) / 8);
    }
    CHECK(strata.size() == 128);
    CHECK(squares.size() >= (design == "sobol" ? 64 : 30));  // the diagonal has 8
    Model fixed = model;
    CHECK(leave_out_of_sweep(fixed, "a"));
    CHECK(SweepPoints(fixed, std::nullopt).values_at(9).front().values == points.values_at(9).back().values);
    CHECK(SweepPoints(model, 1).values_at(0)[0].values != points.values_at(0)[0].values);
  }
}

TEST_CASE("a wrong sweep is refused with its cause") {
  for (const auto& [sweep, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{}", "grid"},
           {"{grid: {}}", "varies no parameter"},
           {"{grid: {x: [1]}}", "not a parameter"},
           {"{grid: {a: [1]}, size: 3}", "belongs to a sweep with a 'design'"},
           {"{grid: {a: [1, 2], b: 'a * [1, 2]'}}", "which it also varies"},
           {"{grid: {a: 'range(1001)', b: 'range(1000)'}}", "1,001,000 points"},
           {"{points: {a: [1, 2]}}", "write 'grid'"},
           {"{design: sobol, size: 2e6, ranges: {a: [0, 1]}}", "2,000,000 points"},
           {"{design: sobol, size: 4, ranges: {a: [1, 0]}}", "[low, high]"}}) {
    std::string message;
    try {
      points_text(sweep);
    } catch (const InputError& error) {
      message = error.what();
    }
    CAPTURE(sweep, message);
    CHECK(message.find(cause) != std::string::npos);
  }
}

TEST_CASE("each point is the single run with --set, under every estimator") {
  const std::string walk =
      "parameters: {s: 1, v: s^2}\nstate: {X: 1}\nsde: {dX: -X*dt + v*dW}\ntime: {end: 1, steps: 4}\n"
      "sweep: {grid: {s: [0.3, -0.7, 1.1]}}\n";
  for (const char* rest :
       {"outputs: {x: {value: X, quantiles: 0.9}, y: {value: X, at: [0.5, 1]}}\nsensitivities: [s]\nrun: {paths: 500}",
        "outputs: {x: X^2}\nderived: {d: 2 * mean(x)}\nrun: {paths: 500, sampling: antithetic}",
        "outputs: {x: X^2}\nrun: {paths: 512, sampling: sobol, replicates: 4}",
        "outputs: {x: X^2}\nrun: {paths: 512, sampling: latin_hypercube, replicates: 4}",
        "outputs: {x: {value: X, precision: {abs: 0.05}}}\nrun: {multilevel: true}"}) {
    CAPTURE(rest);
    Model model = read_model_text(walk + rest);
    const SweepPoints points(model, 9);
    const RunOptions options{.seed = 9, .backend = "cpu", .threads = 2};
    const SweepResult sweep = run_sweep(model, options);
    REQUIRE(sweep.points.size() == 3);
    std::uint64_t i = 0;
    for (const char* setting : {"s=0.3", "s=-0.7", "s=1.1"}) {
      set_parameter(model, setting);
      CHECK(to_json(sweep.points[i]) == to_json(finished_point(i, points.values_at(i), run(model, options))));
      ++i;
    }
  }
}

TEST_CASE("a listed point keeps the formulas that it does not replace, and fails alone") {
  Model model = read_model_text(
      "parameters: {a: 1, b: 2 * log(a)}\noutputs: {y: a + b + normal()}\nsensitivities: [a]\n"
      "sweep: {points: [{a: 2, b: 7}, {a: -1}, {a: 1}, {a: 1, b: 3 * a}]}");
  const SweepResult sweep = run_sweep(model, {.paths = 10, .backend = "cpu", .threads = 1});
  REQUIRE(sweep.points.size() == 4);
  CHECK(sweep.points[1].error.find("log(-1)") != std::string::npos);
  for (const auto& [point, slope] : {std::pair(0, 1.0), {2, 3.0}, {3, 4.0}}) {
    CHECK(sweep.points[point].result.outputs.at(0).details.at(0).sensitivities.at(0).estimate.mean == slope);
  }
}

}  // namespace mcsim
