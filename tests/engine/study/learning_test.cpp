#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <random>

#include "engine/study/learning/learning_run.hpp"
#include "engine/study/learning/regression/least_squares.hpp"
#include "models/estimators/trials/branch.hpp"
#include "models/estimators/trials/walk.hpp"
#include "models/ir/verify.hpp"
#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

using Catch::Contains;

constexpr const char* kSmallTraining = "run: {training_paths: 4096, dual_paths: 32}\n";
constexpr const char* kOffers = "state: {offer: 0, got: 0}\nstep: offer = uniform()\ntime: {steps: 3}\n";
/// With one, two and three uniform offers to come, the best that can be expected is 1/2, 5/8 and this.
constexpr double kBestOfThree = 89.0 / 128;

Result run_learnt(const std::string& text, std::uint64_t paths = 20'000) {
  return run(read_model_text(text), {.paths = paths, .backend = "cpu"});
}

std::string with_offers(const std::string& decision, const std::string& outputs = "{got: got}") {
  return fmt::format("{}decisions:\n  take: {{{}}}\noutputs: {}\n{}", kOffers, decision, outputs, kSmallTraining);
}

void check_bounds(const Result& result, double optimum, double share = 0.01) {
  const Estimate& e = result.outputs[0].estimates[0];
  const Dual dual = result.outputs[0].details.at(0).dual.value_or(Dual());
  CAPTURE(e.mean, e.standard_error, dual.mean);
  CHECK(std::abs(e.mean - optimum) <= 4 * e.standard_error + share * optimum);
  CHECK(dual.mean + 4 * dual.standard_error >= optimum);
}

std::string all_warnings(const Result& result) {
  return std::accumulate(result.warnings.begin(), result.warnings.end(), std::string());
}

}  // namespace

TEST_CASE("a fit gives back a function that its basis holds, whatever the rank of its features") {
  std::mt19937_64 random(7);
  const auto uniform = [&] { return static_cast<double>(random() >> 11U) * 0x1p-53; };
  for (int trial = 0; trial < 20; ++trial) {
    const double a = uniform(), b = uniform() - 0.5, scale = std::pow(10, 12 * uniform() - 6);
    std::vector<double> x(3000), twice(x.size()), level(x.size()), constant(x.size(), 5), y(x.size());
    std::vector<std::uint32_t> paths(x.size());
    for (std::uint32_t i = 0; i < x.size(); ++i) {
      paths[i] = i;
      x[i] = scale * (100 + uniform());
      twice[i] = 2 * x[i];
      level[i] = i % 3;
      y[i] = a + b * level[i] * (x[i] / scale - 100) + level[i] * level[i];
    }
    const learning::FeatureColumns columns = {x.data(), twice.data(), level.data(), constant.data()};
    Basis basis{{0, 1, 2, 3}, 7, {{0, 2}, {1, 3}}, trial % 2 == 0};
    if (trial % 3 == 0) basis.splits.push_back({2, 0, 4});
    std::vector<double> rows(static_cast<std::size_t>(basis.cells()) * basis.width());
    lay_out_frame(basis, learning::Observations{columns, paths, y.data()}, rows);
    fit_rows(basis, learning::Observations{columns, paths, y.data()}, rows);
    double worst = 0;
    for (const std::uint32_t i : paths)
      worst = std::max(worst, std::abs(learning::value_at(basis, rows, columns, i) - y[i]));
    CHECK(worst < 1e-3);
  }
}

TEST_CASE("the programs of training keep the rules of the IR") {
  const std::string vectors =
      "inputs: {u: 'gamma(mean=2, sd=1)'}\nstate: {x: zeros(20), n: 2, got: 0}\nstep: x += normal(zeros(20), u)\ntime: "
      "{steps: "
      "3}\n"
      "decisions:\n  take: {at: [0, 2], if: n > 0, do: 'got += x[0]; n -= 1; x[1] = 0', maximize: got}\n"
      "outputs: {got: 'got + path_max(x[1])'}\nrun: {training_paths: 64}";
  const Model model = with_learning(read_model_text(vectors), {.backend = "cpu"});
  const estimators::Subject subject(model, kRule, 0);
  using Aim = estimators::BranchDesign::Aim;
  using Conduct = estimators::WalkDesign::Conduct;
  CHECK(ir::verify(lower(model, {.trace = true}).program) == std::nullopt);
  for (const Conduct conduct : {Conduct::Wait, Conduct::Explore})
    CHECK(ir::verify(walk_program(subject, {conduct, {{0, 1, 2}}, 0, 2})) == std::nullopt);
  for (const Aim aim : {Aim::Fork, Aim::Future, Aim::Advance, Aim::Variant})
    CHECK(ir::verify(branch_program(subject, {aim, 2, aim == Aim::Fork ? 1 : 2})) == std::nullopt);
}

TEST_CASE("a rule does not depend on the paths, the sampling or the other outputs", "[slow]") {
  const auto rules_of = [](const std::string& text, std::uint64_t paths) {
    return with_learning(read_model_text(text), {.paths = paths, .backend = "cpu"}).learnt->rules;
  };
  const std::string take = "every: 1, do: got = offer; stop, maximize: got";
  std::string other = with_offers(take, "{when: t, got: {value: got, quantiles: 0.5}}");
  other.replace(other.find("dual_paths"), 0, "sampling: sobol, ");
  CHECK(rules_of(with_offers(take), 100) == rules_of(other, 5000));
}

TEST_CASE("a rule sees neither the draws of its own action nor those of the output") {
  // Whoever knew the coin would take an offer only if it pays.
  check_bounds(run_learnt(with_offers("every: 1, do: got = 2*offer*bernoulli(0.5); stop, maximize: got")),
               kBestOfThree);
  check_bounds(run_learnt(with_offers("every: 1, do: got = offer; stop, maximize: got", "{got: 2*got*bernoulli(0.5)}")),
               kBestOfThree);
  check_bounds(run_learnt(with_offers("every: 1, do: got = offer; stop, using: [t], maximize: got")), 0.5);
}

TEST_CASE("an output that is no plain total still has a bound") {
  // The best is to take the first offer above the next ones' worth, since only one counts.
  const std::string once = "every: 1, if: got == 0, do: got += offer, maximize: got";
  check_bounds(run_learnt(with_offers(once)), kBestOfThree);
  // Here all offers count, up to a sum of 1, whose mean is 1 - 1/24.
  check_bounds(run_learnt(with_offers("every: 1, do: got += offer, maximize: got", "{got: 'min(got, 1)'}")), 23.0 / 24);
}

TEST_CASE("a decision that cannot act, or cannot matter, is named and never fires") {
  const Result never = run_learnt(with_offers("every: 1, if: offer > 2, do: got = offer; stop, maximize: got"));
  CHECK_THAT(all_warnings(never), Contains("'take' could act on none"));
  CHECK(never.outputs[0].estimates[0].mean == 0);
  const Result idle = run_learnt(with_offers("every: 1, do: got = 1, maximize: last", "{last: offer, got: got}"));
  CHECK_THAT(all_warnings(idle), Contains("improves 'last' on no training path"));
  CHECK(idle.outputs[1].estimates[0].mean == 0);
  CHECK(idle.outputs[0].details[0].dual.value_or(Dual()).mean == Approx(0.5).margin(0.02));
  const Result late = run_learnt(with_offers("at: [7], do: got = 1, maximize: got"));
  CHECK_THAT(all_warnings(late), Contains("past the end"));
  // No path may act at the first date.
  check_bounds(run_learnt(with_offers("every: 1, if: t > 1, do: got = offer; stop, maximize: got")), 5.0 / 8);
}

TEST_CASE("choices that lead to too many states leave the interval open, and say so", "[slow]") {
  const Result result = run_learnt(
      "state: {x: 0}\nstep: x = x/2 + normal()\ntime: {steps: 12}\ndecisions:\n  push: {every: 1, do: x += 1, "
      "minimize: cost}\n"
      "outputs: {cost: integral(x^2)}\nrun: {training_paths: 256}");
  CHECK(std::isnan(result.outputs[0].estimates[0].ci[0]));
  CHECK(result.outputs[0].estimates[0].ci[1] < 16);
  CHECK_THAT(all_warnings(result), Contains("over 256 different states"));
  CHECK_THAT(to_json(result), Contains("\"dual\": null"));
  CHECK(digest(read_findings(to_json(result))) == digest(result));
}

TEST_CASE("a precision that the gap prevents ends as not converged", "[slow]") {
  const auto status_for = [](const char* visible) {
    const std::string take = fmt::format("every: 1, do: got = offer; stop, using: [{}], maximize: got", visible);
    return run(read_model_text(with_offers(take, "{got: {value: got, precision: {rel: 0.005}}}")), {.backend = "cpu"});
  };
  CHECK(status_for("offer").status == Status::Complete);
  const Result blind = status_for("t");
  CHECK(blind.status == Status::NotConverged);
  CHECK_THAT(all_warnings(blind), Contains("a better rule could gain"));
}

TEST_CASE("a conditional mean is exact on a path that has stopped, and may steer a decision") {
  const std::string take = "every: 1, do: got = offer; stop, maximize: got";
  const Result both = run_learnt(with_offers(take, "{got: got, first: 'at(V, 1)', left: V - got}") +
                                 "conditional_means: {V: {of: got, at: [1, 2, 3]}}");
  CHECK(both.outputs[1].estimates[0].mean == Approx(kBestOfThree).margin(0.01));
  CHECK(both.outputs[1].estimates[0].min == Approx(0.625).margin(0.03));
  CHECK(both.outputs[2].estimates[0].sd < 1e-6);
  // The mean of x at the end is x now, and whoever buys at its mean when that is above 0 gains 1/sqrt(2 pi).
  check_bounds(run_learnt(fmt::format("state: {{x: 0, got: 0}}\nstep: x += normal()\ntime: {{steps: 3}}\n"
                                      "conditional_means: {{V: {{of: x, at: [1]}}}}\noutputs: {{got: got}}\n"
                                      "decisions: {{buy: {{at: [1], do: got = V, maximize: got}}}}\n{}",
                                      kSmallTraining)),
               0.39894);
}

TEST_CASE("intervals allow for the error of a conditional mean that was learnt on few paths", "[stat][slow]") {
  // E[x(2)^2 | x(1)] = x(1)^2 + 1.
  const Model model = read_model_text(
      "state: {x: 0}\nstep: x += normal()\ntime: {steps: 2}\nconditional_means: {V: {of: x^2, at: [1]}}\n"
      "outputs: {v: V}\nrun: {training_paths: 1000}");
  int covered = 0, covered_by_sampling = 0;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    const Estimate e = run(model, {.paths = 200'000, .seed = seed, .backend = "cpu"}).outputs[0].estimates[0];
    covered += e.ci[0] <= 2 && 2 <= e.ci[1] ? 1 : 0;
    covered_by_sampling += std::abs(e.mean - 2) < 1.96 * e.sd / std::sqrt(2e5) ? 1 : 0;
  }
  // At 95%, fewer than 33 of 40 have a chance of 0.1%.
  CHECK(covered >= 33);
  CHECK(covered_by_sampling < 20);
}

TEST_CASE("sensitivities let the rule and the conditional means follow", "[slow]") {
  // The first of two offers is taken if it is above 1/2 - c, so the chance of a second week falls with its cost c.
  const Result rule = run_learnt(
      "parameters: {c: 0.2}\nstate: {offer: 0, got: 0}\nstep: offer = uniform()\ntime: {steps: 2}\nsensitivities: [c]\n"
      "decisions: {take: {every: 1, do: got = 1 + offer - c*t; stop, maximize: got}}\noutputs: {got: got, weeks: t}\n",
      200'000);
  CHECK(rule.outputs[0].details[0].sensitivities[0].estimate.mean == Approx(-1.3).margin(0.02));
  CHECK(rule.outputs[1].details[0].sensitivities[0].estimate.mean == Approx(-1).margin(0.1));
  const Result mean = run_learnt(
      "parameters: {s: 2}\nstate: {x: 0}\nstep: x += normal(0, 1 if t < 1 else s)\ntime: {steps: 2}\nsensitivities: "
      "[s, [s, s]]\n"
      "conditional_means: {V: {of: x^2, at: [1]}}\noutputs: {v: V}\nrun: {training_paths: 50000}");
  for (const auto& [place, truth] : {std::pair(0, 4.0), {1, 2.0}}) {
    const Estimate& e = mean.outputs[0].details[0].sensitivities[place].estimate;
    CHECK(std::abs(e.mean - truth) < 4 * e.standard_error);
    CHECK(e.standard_error < 0.05 * truth);
  }
}

TEST_CASE("training on more numbers than it holds at once goes in parts", "[slow]") {
  // 300 dates of 66 features are over the columns of one pass. The best of many uniform offers is near 1.
  const Result result = run_learnt(
      "inputs: {idle: 'uniform(zeros(60), 1)'}\nstate: {offer: 0, got: 0}\nstep: offer = uniform()\ntime: {steps: "
      "300}\noutputs: {got: got}\n"
      "decisions: {take: {every: 1, do: got = offer; stop, using: [offer, idle], maximize: got}}\nrun: "
      "{training_paths: 1024, dual_paths: 0}");
  double best = 0;
  for (int date = 0; date < 300; ++date) best = (1 + best * best) / 2;
  CHECK(result.outputs[0].estimates[0].mean == Approx(best).margin(0.004));
}

TEST_CASE("decisions and conditional means that make no sense are refused with the cause") {
  const std::string take = "every: 1, do: got = offer; stop, maximize: got";
  const std::string plain = std::string(kOffers) + "outputs: {v: V}\n";
  const auto [text, cause] = GENERATE_COPY(table<std::string, std::string>({
      {with_offers("every: 1, do: stop"), "exactly one of 'maximize' and 'minimize'"},
      {with_offers("every: 1, do: stop, maximize: gott"), "did you mean 'got'"},
      {with_offers("do: stop, maximize: got"), "every"},
      {with_offers(take + ", using: []"), "'using' names nothing"},
      {with_offers(take + ", using: [uniform()]"), "'using'"},
      {with_offers(take + ", discount: 0"), "a discount must be above 0"},
      {with_offers(take, "{got: {value: got, given: got > 0}}"), "cannot have 'given'"},
      {with_offers(take, "{got: {value: got, at: [1]}}"), "cannot be a series"},
      {with_offers(take, "{got: '[got, 1]'}"), "the output of a decision"},
      {with_offers(take + "}\n  quit: {every: 1, do: stop, minimize: got"), "one output, in one direction"},
      {"state: {x: 0}\nstep: 'if uniform() < 0.1: stop'\ndecisions: {d: {every: 1, do: x = 1, maximize: x}}\noutputs: "
       "{x: x}",
       "has none"},
      {"state: {x: 0}\nstep: x += 1\ndecisions: {d: {at: [1], do: stop, maximize: x}}\noutputs: {x: x}",
       "never acts would never end"},
      {plain + "conditional_means: {V: {of: V + offer, at: [1]}}", "feeds its own 'of'"},
      {plain + "conditional_means: {V: {of: got, at: [1]}}\nevents: [{at: [2], do: got = V}]", "feeds its own 'of'"},
      {plain + "conditional_means: {V: {of: offer, at: [1]}}\nevents: [{at: [2], do: V = 1}]", "cannot be assigned to"},
      {plain + "conditional_means: {V: {of: offer, at: [4]}}", "outside the path"},
      {plain + "conditional_means: {V: {of: uniform(), at: [1]}}", "'of'"},
      {plain + "conditional_means: {V: {of: offer, at: [2]}}\nevents: [{at: [1], do: got = V}]",
       "read before its first time"},
      {with_offers("every: 1, if: V > 0, do: got = 1; stop, maximize: got") +
           "conditional_means: {V: {of: offer, at: [1]}}",
       "the decisions depend on it"},
  }));
  CAPTURE(text);
  CHECK_THROWS_WITH(run_learnt(text), Contains(cause));
}

}  // namespace mcsim
