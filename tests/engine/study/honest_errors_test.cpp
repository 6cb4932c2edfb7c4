// Rare events, jumps and ties, where a spread of 0 or a careless step would give a false error bar.
#include <cmath>

#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

Result run_moving(const std::string& p, const std::string& outputs, std::uint64_t paths, const std::string& by = "p") {
  return run_text("parameters: {p: " + p + "}\noutputs: {" + outputs + "}\nsensitivities: [" + by + "]", paths);
}

const Estimate& slope_of(const Result& result, int output = 0, int key = 0) {
  return result.outputs[output].details[0].sensitivities[key].estimate;
}

bool covers(const Estimate& e, double truth) { return e.ci[0] < truth && truth < e.ci[1]; }

TEST_CASE("the sensitivity of an event too rare for the pilot is right", "[slow]") {
  const Result result = run_moving("1000", "y: 'normal(996, 1) > p'", 8'000'000);
  CHECK(std::abs(slope_of(result).mean + 1.3383e-4) < 5 * slope_of(result).standard_error);
  CHECK(slope_of(result).standard_error < 2e-5);
}

TEST_CASE("a difference that changes no path has an interval and a warning, unless it must be 0") {
  const Result result = run_moving("1e-7", "y: bernoulli(p), z: normal()", 5000);
  CHECK(covers(slope_of(result), 1));
  CHECK(warns(result, "'y': in its sensitivity to p, none of 5000"));
  CHECK(slope_of(result, 1).ci == std::array{0.0, 0.0});
  CHECK_FALSE(warns(result, "'z'"));
}

TEST_CASE("a jump has no derivative, and leaves the other outputs theirs") {
  const Result result =
      run_moving("2", "y: poisson(3) > p, z: 'normal(2, 1) > p', w: 'pos(poisson(3) - p)'", 100'000, "p, [p, p]");
  CHECK(std::isnan(slope_of(result).mean));
  CHECK(warns(result, "no derivative"));
  CHECK(std::abs(slope_of(result, 1).mean + 0.39894) < 0.06);
  CHECK(std::isnan(slope_of(result, 2, 1).mean));
}

TEST_CASE("a tie has a derivative only if both sides agree") {
  const Result result = run_moving("0", "a: 'max(p, 0) + min(p, 0)', b: abs(-2*p), c: pos(3*p), d: 'max(0, 4*p)'", 10);
  CHECK(slope_of(result, 0).mean == 1);
  for (int i = 1; i < 4; ++i) CHECK(std::isnan(slope_of(result, i).mean));
}

TEST_CASE("a control that has explained everything so far does not meet a precision") {
  const std::string text =
      "inputs: {x: normal()}\noutputs: {y: {value: 'max(x, -5)', control: {value: x, mean: 0}, precision: {abs: "
      "1e-6}}}";
  const Result result = run_text(text, 4096);
  CHECK(result.missed_precision);
  CHECK(warns(result, "follows its control"));
}

TEST_CASE("multilevel does not take unseen gaps for no bias", "[slow]") {
  const Result result = run_text(
      "state: {x: 0}\nsde: {dx: dW}\ntime: {end: 1}\n"
      "outputs: {y: {value: path_max(x^3) > 27, precision: {rel: 0.15}}}\nrun: {multilevel: true, seed: 19}");
  const Estimate& e = result.outputs[0].estimates[0];
  CHECK(e.step_error > 0);
  CHECK(std::abs(e.mean - 0.0026998) < 3 * e.standard_error + result.outputs[0].details[0].remaining_bias);
  CHECK(result.warnings.empty());
}

TEST_CASE("nothing seen does not make an interval of no width") {
  const Result result = run_text(
      "outputs: {a: bernoulli(1e-6), b: {value: normal(), tail_means: [0.99]}}\nderived: {m: 1000*mean(a)}\n"
      "run: {replicates: 8}",
      3);
  CHECK(result.derived[0].estimate.ci[1] == 1000 * result.outputs[0].estimates[0].ci[1]);
  CHECK(std::isnan(result.outputs[1].details[0].tail_means[0].ci[1]));
  CHECK(warns(result, "derived 'm'"));
  CHECK(warns(result, "'replicates' has no effect"));
  const Result sobol = run_text("outputs: {y: uniform() + 10*(uniform() < 0.2501)}\nrun: {sampling: sobol}", 8192);
  CHECK(covers(sobol.outputs[0].estimates[0], 3.001));
}

}  // namespace
}  // namespace mcsim
