// Each kind of 95% interval holds the truth about 95% of the time, under each kind of sampling.
#include <cmath>
#include <map>

#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

// y is lognormal with sigma = 1/2. Antithetic partners agree on `size`, which is the worst case for them.
constexpr const char* kEveryInterval = R"(
parameters: {m: 0}
inputs: {z: normal(), w: normal()}
state: {x: 0}
time: {steps: 1}
step: |
  x = (z + w)/sqrt(2)
  tally(hits, x, 2)
tallies:
  hits: {range: [-1, 0.5], bins: 1}
outputs:
  y: {value: exp(m + x/2), quantiles: [0.9], tail_means: [0.9], lower_tail_means: [0.2]}
  size: {value: abs(x), quantiles: [0.9], tail_means: [0.9]}
  common: x > 1
  rare: x > 2.7
  controlled: {value: exp(x/2), control: {value: x + z*z/4, mean: 0.25}}
  above: {value: x, given: x > -0.5}
derived:
  ratio: mean(y)/mean(above)
  spread: sd(y)
sensitivities: [m]
run: {replicates: 16, paths: 2048, sampling: )";

double normal_below(double x) { return std::erfc(-x / std::sqrt(2)) / 2; }
double normal_density(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * M_PI); }

struct Coverage {
  int held = 0, held_by_half = 0;  // the second counts intervals of half the width
};

void count_coverage(const Result& result, std::map<std::string, Coverage>& counts) {
  constexpr double kZ80 = 0.8416212335729143, kZ90 = 1.2815515655446004, kZ95 = 1.6448536269514722;
  const auto note = [&](const std::string& kind, std::array<double, 2> ci, double truth) {
    const double off = std::abs(truth - (ci[0] + ci[1]) / 2);
    counts[kind].held += off <= (ci[1] - ci[0]) / 2 ? 1 : 0;
    counts[kind].held_by_half += off <= (ci[1] - ci[0]) / 4 ? 1 : 0;
  };
  const auto interval = [&](int output) { return result.outputs[output].estimates[0].ci; };
  const Details& y = result.outputs[0].details[0];
  const Details& size = result.outputs[1].details[0];
  const double mean = std::exp(0.125);
  const double above = normal_density(0.5) / normal_below(0.5);
  note("mean", interval(0), mean);
  note("quantile", y.quantiles[0].ci, std::exp(kZ90 / 2));
  note("tail mean", y.tail_means[0].ci, mean * normal_below(0.5 - kZ90) / 0.1);
  note("lower tail mean", y.lower_tail_means[0].ci, mean * normal_below(-0.5 - kZ80) / 0.2);
  note("even quantile", size.quantiles[0].ci, kZ95);
  note("even tail mean", size.tail_means[0].ci, normal_density(kZ95) / 0.05);
  note("sensitivity", y.sensitivities[0].estimate.ci, mean);
  note("binomial", interval(2), normal_below(-1));
  note("rare", interval(3), normal_below(-2.7));
  note("control", interval(4), mean);
  note("given", interval(5), above);
  note("derived ratio", result.derived[0].estimate.ci, mean / above);
  note("derived sd", result.derived[1].estimate.ci, mean * std::sqrt(std::expm1(0.25)));
  const TallyResult& tally = result.tallies[0];
  const double half = (result.replicates > 0 ? 2.1314 : 2.0395) * tally.standard_error[0];  // t of 15 and 31 degrees
  note("tally", {tally.mean[0] - half, tally.mean[0] + half}, 2 * (normal_below(0.5) - normal_below(-1)));
}

TEST_CASE("95% intervals hold the truth about 95% of the time", "[slow][coverage]") {
  // For binomial(300, 0.95), P(X < 264) and P(X = 300) are each under 1e-6.
  constexpr int kSeeds = 300, kLeastHeld = 264;
  const std::string sampling = each_sampling();
  const Model model = read_model_text(kEveryInterval + sampling + "}");
  std::map<std::string, Coverage> counts;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    count_coverage(run(model, {.seed = seed, .backend = "cpu", .threads = 1}), counts);
  }
  for (const auto& [kind, count] : counts) {
    CAPTURE(sampling, kind);
    CHECK(count.held >= kLeastHeld);
    CHECK(count.held_by_half < kLeastHeld);
    // With seven hits the interval is a binomial one, which errs on the safe side.
    if (kind != "rare") CHECK(count.held < kSeeds);
  }
}

}  // namespace
}  // namespace mcsim
