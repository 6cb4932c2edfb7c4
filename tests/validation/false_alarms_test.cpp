// Correct models fail no more often than alpha allows, and a check says what it can and cannot see.
#include <cmath>

#include "tests/validation/support.hpp"
#include "validation/forms.hpp"
#include "validation/reference/special.hpp"

namespace mcsim::validation {
namespace {

/// Whether so many alarms in so many trials refute a rate of alpha, at the level 1e-6.
bool is_too_many(int alarms, int trials, double alpha) {
  return alarms > 0 && reference::beta_tail(alarms, trials - alarms + 1, alpha, reference::Side::Below) < 1e-6;
}

Checks expect_checks(const std::string& output, std::uint64_t paths) {
  return check_expectations(EngineRun(read_model_text("outputs:\n  x: " + output), quick_options(paths).run), 1e-3);
}

}  // namespace

TEST_CASE("correct models fail no more often than alpha allows", "[slow]") {
  constexpr int kSeeds = 1000;
  constexpr double kAlpha = 0.05;
  CHECK(is_too_many(100, kSeeds, kAlpha));
  // One file with few comparisons leaves each the most alpha, so the skewed output also stands alone.
  const std::string skewed = R"yaml(
outputs:
  skewed: {value: "lognormal(mu=0, sigma=2)", expect: {mean: exp(2), sd: sqrt(exp(8) - exp(4))}}
)yaml";
  const std::string mixed = R"yaml(
inputs:
  Z: normal()
outputs:
  z: {value: Z, expect: {mean: 0, sd: 1, quantiles: {0.5: 0}, tail_means: {0.5: sqrt(2/pi)}}}
  rare: {value: bernoulli(0.004), expect: {mean: 0.004, sd: sqrt(0.004*0.996)}}
  payoff: {value: 1000*pos(exponential(mean=1) - 6), expect: 1000*exp(-6)}
  constant: {value: 2, expect: 2}
derived: {variance: var(z)}
)yaml";
  for (const std::string& text : {skewed, mixed}) {
    const Model model = read_model_text(text);
    int alarms = 0;
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      alarms += any_failed(
          validate(model, {{.paths = 500, .seed = seed, .backend = "cpu", .threads = 1}, kAlpha, 4e4, false}));
    }
    INFO(text << alarms << " alarms");
    CHECK(!is_too_many(alarms, kSeeds, kAlpha));
  }
}

TEST_CASE("correct runs fail the check of their steps no more often than alpha allows", "[slow]") {
  constexpr int kSeeds = 150;
  constexpr double kAlpha = 0.05;
  const char* smooth = R"yaml(
state: {x: 1}
sde: {dx: x*(1 - x)*dt + 0.4*x*dW}
time: {end: 1, steps: 4}
outputs: {y: {value: x, given: x > 0.8}}
)yaml";
  const char* barrier = R"yaml(
state: {S: 100}
sde: {dS: 0.05*S*dt + 0.3*S*dW}
time: {end: 1, steps: 8, watch: always}
outputs: {y: S*(path_min(S) > 55)}
)yaml";
  for (const char* text : {smooth, barrier}) {
    const Model model = read_model_text(text);
    int alarms = 0;
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      const ValidateOptions options = {{.paths = 4000, .seed = seed, .backend = "cpu", .threads = 1}, kAlpha, 4e5};
      const EngineRun bare(bare_form(model), options.run);
      const Checks checks = check_steps(EngineRun(model, options.run), &bare, model, options);
      REQUIRE(!std::isnan(checks.at(0).expected));
      alarms += any_failed(checks);
    }
    INFO(text << alarms << " alarms in " << kSeeds);
    CHECK(!is_too_many(alarms, kSeeds, kAlpha));
  }
}

TEST_CASE("no hits do not fail a rare payoff that is large") {
  CHECK(expect_checks("{value: 1e9*pos(normal() - 6), expect: 0.156}", 10'000)[0].verdict == Verdict::Weak);
  CHECK(expect_checks("{value: 1e9*(normal() > 6), expect: 0.987}", 10'000)[0].verdict == Verdict::Weak);
  CHECK(expect_checks("{value: 100 - 60*bernoulli(1e-6), expect: 99.99994}", 10'000)[0].verdict == Verdict::Weak);
  CHECK(expect_checks("{value: 1e3*(normal() > 6), expect: 0.987}", 10'000)[0].verdict == Verdict::Failed);
}

TEST_CASE("a rare event is tested exactly") {
  // With no hit in 10,000 trials, 1 - 0.0005^(1/10000) = 7.598e-4 is the bound.
  CHECK(expect_checks("{value: normal() > 9, expect: 7.5e-4}", 10'000)[0].verdict == Verdict::Weak);
  CHECK(expect_checks("{value: normal() > 9, expect: 7.7e-4}", 10'000)[0].verdict == Verdict::Failed);
  CHECK(expect_checks("{value: normal() < 9, expect: 1 - 1e-9}", 10'000)[0].verdict == Verdict::Weak);
  CHECK(expect_checks("{value: normal() > 9, expect: 0}", 10'000)[0].verdict == Verdict::Passed);
  CHECK(expect_checks("{value: normal() > 3, expect: 0}", 10'000)[0].verdict == Verdict::Failed);
}

TEST_CASE("a value with no spread must agree to 1e-12, plus the tolerance") {
  CHECK(expect_checks("{value: 2, expect: 2 + 1e-12}", 10)[0].verdict == Verdict::Passed);
  CHECK(expect_checks("{value: 2, expect: 2 + 1e-11}", 10)[0].verdict == Verdict::Failed);
  CHECK(expect_checks("{value: 0, expect: 1e-11}", 10)[0].verdict == Verdict::Failed);
  CHECK(expect_checks("{value: 2, expect: {mean: 2.1, tolerance: 0.11}}", 10)[0].verdict == Verdict::Passed);
  CHECK(expect_checks("{value: 0*normal(), expect: {sd: 1}}", 1000)[0].verdict == Verdict::Failed);
}

TEST_CASE("a check reports the bias that it could catch") {
  const Check check = expect_checks("{value: normal(), expect: 0}", 1'000'000)[0];
  CHECK(check.verdict == Verdict::Passed);
  CHECK(std::abs(check.detectable / 3.2905e-3 - 1) < 0.02);  // the normal's 0.9995 quantile, in standard errors
  CHECK(expect_checks("{value: normal(), expect: 0.009}", 1'000'000)[0].verdict == Verdict::Failed);
  CHECK(expect_checks("{value: normal(), expect: 0}", 5)[0].verdict == Verdict::Weak);
}

}  // namespace mcsim::validation
