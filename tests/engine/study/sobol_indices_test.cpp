#include "engine/report/text/text.hpp"
#include "engine/study/methods.hpp"

#include <cmath>

#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"

namespace mcsim {
namespace {

SobolIndices importance_of(const std::string& text, std::uint64_t paths, std::uint64_t seed = 0, int threads = 2) {
  const Model model = read_model_text(text);
  const RunOptions options{paths, seed, "cpu", threads};
  return std::get<SobolIndices>(run_to_end(*make_procedure("importance", model, options)));
}

/// 5.5 standard errors give each index a false alarm of 4e-8. The bound on the error keeps the test able to fail.
void check_indices(const std::vector<Estimate>& indices, const std::vector<double>& exact) {
  REQUIRE(indices.size() == exact.size());
  for (std::size_t i = 0; i < exact.size(); ++i) {
    CAPTURE(i, indices[i].mean, indices[i].standard_error, exact[i]);
    CHECK(std::abs(indices[i].mean - exact[i]) <= 5.5 * indices[i].standard_error);
    CHECK(indices[i].standard_error < 0.01);
  }
}

constexpr const char* kIshigami = R"(
inputs: {X1: 'uniform(-pi, pi)', X2: 'uniform(-pi, pi)', X3: 'uniform(-pi, pi)'}
let: {y: sin(X1) + 7*sin(X2)^2 + 0.1*X3^4*sin(X1)}
outputs: {plain: y, shifted: y + 1e6, huge: 1e200*y}
)";
const std::vector kIshigamiFirst = {0.313905, 0.442411, 0.0};
const std::vector kIshigamiTotal = {0.557589, 0.442411, 0.243684};

}  // namespace

TEST_CASE("the Ishigami indices match their closed forms, however the output is shifted and scaled") {
  const SobolIndices importance = importance_of(kIshigami, 50'000);
  CHECK(importance.factors == std::vector<std::string>{"X1", "X2", "X3"});
  for (const OutputIndices& output : importance.outputs) {
    check_indices(output.columns[0].first_order, kIshigamiFirst);
    check_indices(output.columns[0].total, kIshigamiTotal);
  }
  CHECK(to_table(importance_of(kIshigami, 5001, 0, 1)) == to_table(importance_of(kIshigami, 5001, 0, 3)));
}

TEST_CASE("the errors of the indices match their spread over seeds", "[slow]") {
  constexpr int kSeeds = 100;
  std::array<double, 6> squares{};
  for (int seed = 0; seed < kSeeds; ++seed) {
    const ColumnIndices column = importance_of(kIshigami, 2000, seed).outputs[1].columns[0];
    for (int i = 0; i < 3; ++i) {
      squares[i] +=
          std::pow((column.first_order[i].mean - kIshigamiFirst[i]) / column.first_order[i].standard_error, 2);
      squares[3 + i] += std::pow((column.total[i].mean - kIshigamiTotal[i]) / column.total[i].standard_error, 2);
    }
  }
  // Chi-squared with 100 degrees of freedom leaves [42, 192] with a chance of about 2e-7.
  for (const double sum : squares) CHECK((sum > 42 && sum < 192));
}

TEST_CASE("a dynamic model has a factor for each input, each correlated group and all other draws") {
  // The variances at the end: 3 from a + b, 4 from the drift, and 2 from the steps. At t = 1: 3, 1 and 1.
  const SobolIndices importance = importance_of(R"(
inputs: {a: normal(), drift: normal(), b: normal(), both: a + b, idle: uniform()}
correlation: [[a, b, 0.5]]
state: {X: both}
sde: {dX: drift*dt + dW}
time: {end: 2, steps: 4}
outputs:
  x: X
  path: {value: X, at: [1]}
  fixed: 0.1
  some: {value: X, given: X > 0}
)",
                                                50'000);
  CHECK(importance.factors == std::vector<std::string>{"a+b", "drift", "idle", "other draws"});
  check_indices(importance.outputs[0].columns[0].first_order, {3.0 / 9, 4.0 / 9, 0, 2.0 / 9});
  check_indices(importance.outputs[0].columns[0].total, {3.0 / 9, 4.0 / 9, 0, 2.0 / 9});
  check_indices(importance.outputs[1].columns[0].total, {0.6, 0.2, 0, 0.2});
  CHECK(std::isnan(importance.outputs[2].columns[0].total[0].mean));
  CHECK(std::isnan(importance.outputs[3].columns[0].total[0].mean));
  CHECK(importance.run.warnings.size() == 2);
}

TEST_CASE("a reaction network's own noise is one factor") {
  // X is Poisson with the mean k, so its variance is 12 from k and 12 from the firings.
  const std::string births = R"(
inputs: {k: 'uniform(6, 18)'}
state: {X: 0}
reactions: {birth: {equation: 0 -> X, propensity: k}}
time: {end: 1}
outputs: {x: X}
)";
  const ColumnIndices column = importance_of(births, 30'000).outputs[0].columns[0];
  check_indices({column.first_order[0], column.total[1]}, {0.5, 0.5});
}

}  // namespace mcsim
