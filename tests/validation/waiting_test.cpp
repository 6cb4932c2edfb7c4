// Families of reactions, things that wait, and reactions beside an sde: the reference against closed forms, and the
// engine against the reference.
#include <string>

#include "tests/validation/planted.hpp"

namespace mcsim::validation {
namespace {

// Each of 4 individuals leaves at t = 1 unless it has died by then. Its product comes half a unit later.
const char* const kCohort = R"yaml(
state: {A: 4, B: 0, C: 0}
reactions:
  mature: {equation: A -> B, after: 1}
  die: {equation: A -> 0, mass_action: 0.5}
  ship: {equation: B -> C, mass_action: 1e6, delay: 0.5}
time: {end: 2}
outputs:
  shipped: {value: C, at: [1.4, 1.6], expect: [0, 4*exp(-0.5)]}
  begun: {value: "change(firings(ship), 0.5)", at: [0.9, 1.2, 2], expect: [0, 4*exp(-0.5), 0]}
)yaml";

// The walk on the cells of a 2 by 2 matrix leaves its first cell at rate 3.
const char* const kFamily = R"yaml(
state: {X: [[5, 0], [0, 0]], P: [2, 0]}
reactions:
  hop: {for: [i in range(2), j in range(2)], if: i + j > 0, equation: "X[0, 0] -> (i + 1) X[i, j]", mass_action: 1.0}
  pair: {for: i in range(2), equation: "P[0] + P[i] -> 0", mass_action: 1}
time: {end: 1}
outputs:
  cells: {value: "[X[0, 1], X[1, 1], firings(hop)[1]]", expect: "5*(1 - exp(-3))/3*[1, 2, 1]"}
  unpaired: {value: "P[0]", expect: 2*exp(-1)}
)yaml";

// The first event is the queue M/G/infinity. The two that tie leave y at 12 or 21, and the last is dropped.
const char* const kQueuedEvents = R"yaml(
state: {z: 0, served: 0, waited: 0, y: 0}
reactions: {arrive: {equation: 0 -> z, mass_action: 2}}
events:
  - {when: z > 0, do: z = 0}
  - {when: z > 0, keep: {since: t}, delay: "uniform(0, 2)", do: served += 1; waited += t - since}
  - {at: [1], priority: 1.0, do: y = 10*y + 1}
  - {at: [1], priority: 1, do: y = 10*y + 2}
  - {when: y == 0, delay: 1.5, cancellable: true, do: y = -1}
  - {when: served >= 0, skip_start: true, do: y = -2}
time: {end: 2}
outputs:
  queue: {value: "[served, waited]", expect: [2, 4/3]}
  y: {value: y, expect: {mean: 16.5, sd: 4.5}}
)yaml";

// The rate's mean is 1 + exp(-t). Each arrival pushes Y.
const char* const kBesideSde = R"yaml(
state: {rate: 2, N: 0, Y: 0}
sde: {drate: (1 - rate)*dt + 0.1*dW, dY: N*dt}
reactions: {arrive: {equation: 0 -> N, propensity: 1*rate}}
time: {end: 1}
outputs: {counts: {value: "[N, Y]", expect: [2 - exp(-1), 0.5 + exp(-1)]}}
)yaml";

// No firing comes near the times at which these conditions turn, and the path waits for the last.
const char* const kConditionsOfTime = R"yaml(
state: {A: 1, first: 0, last: 0}
reactions: {decay: {equation: A -> 0, mass_action: 1e3}}
events:
  - {when: sin(t) > 0.5 and first == 0, do: first = t}
  - {when: t*t > 60, do: last = t}
outputs: {times: {value: "[first, last]", expect: [pi/6, sqrt(60)]}}
)yaml";

}  // namespace

TEST_CASE("the reference meets known values of families, delays, queued events and reactions beside an sde", "[slow]") {
  for (const char* text : {kCohort, kFamily, kQueuedEvents, kBesideSde}) {
    const Checks checks =
        check_expectations(EngineRun(read_model_text(text), {.paths = 1000, .backend = "reference"}), 1e-6);
    INFO(text << shown(checks));
    for (const Check& check : checks) CHECK(check.verdict == Verdict::Passed);
  }
}

TEST_CASE("a wrong member of a family, priority, cancellation or firing beside an sde is caught on the same draws") {
  CHECK(Planted(kFamily, "1.0}", "1.0 + (i + j == 2)}")
            .on_same_draws(1e6)
            .ends_with("the propensity of hop[1][1] differs"));
  CHECK(Planted(kQueuedEvents, "1.0,", "2.0,").on_same_draws(1e6).ends_with("draws at events.tie differs"));
  CHECK(Planted(kQueuedEvents, "cancellable: true", "cancellable: false").on_same_draws(1e6).ends_with("differs"));
  CHECK(Planted(kBesideSde, "0 -> N", "0 -> 2 N").on_same_draws(1e6).ends_with("N differs"));
}

TEST_CASE("the reference finds where a condition that computes with t turns between firings") {
  const EngineRun run(read_model_text(kConditionsOfTime), {.paths = 2, .backend = "reference"});
  CHECK(verdict_on(check_expectations(run, 1e-6), "times: mean") == Verdict::Passed);
}

TEST_CASE("reactions that wait are not replayed, and a wrong wait is caught on the reference's own draws") {
  const Planted planted(kCohort, "after: 1", "after: exponential(mean=1)");
  CHECK(check_same_draws(planted.correct, planted.correct).verdict == Verdict::Skipped);
  CHECK(verdict_on(planted.on_own_draws(2000), "shipped: mean") == Verdict::Failed);
}

TEST_CASE("the reference fails a path with more than max_pending firings in a queue") {
  const std::string text = kCohort;
  CHECK(reference_failure(text + "run: {max_pending: 4}\n").empty());
  CHECK(reference_failure(text + "run: {max_pending: 3}\n") == "more than run.max_pending firings are pending");
}

}  // namespace mcsim::validation
