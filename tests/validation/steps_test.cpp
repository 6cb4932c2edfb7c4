// `validate` sees step bias, and passes a run that has removed it.
#include <algorithm>
#include <string>

#include "tests/validation/support.hpp"
#include "validation/forms.hpp"

namespace mcsim::validation {
namespace {

Checks of_steps(Checks checks) {
  std::erase_if(checks, [](const Check& check) { return check.kind != "steps"; });
  return checks;
}

Model unrefined(Model model) {
  model.run.refine = false;
  return model;
}

/// The default run must pass, and the bare scheme must fail on this subject.
void require_bias_is_seen(const Model& model, const ValidateOptions& options, const std::string& subject) {
  const Checks refined = validate(model, options), bare = of_steps(validate(unrefined(model), options));
  INFO(shown(refined) << shown(bare));
  CHECK(!any_failed(refined));
  REQUIRE(verdict_on(bare, subject) == Verdict::Failed);
  CHECK(std::ranges::find(bare, subject, &Check::subject)->note.ends_with("refine: false leaves a step bias"));
}

/// The fault is an engine that gives the bare form's numbers for the continuous model.
Verdict with_no_refinement(const std::string& text, const ValidateOptions& options) {
  const Model model = read_model_text(text);
  const EngineRun bare(bare_form(model), options.run);
  const Checks correct = check_steps(EngineRun(model, options.run), &bare, model, options);
  const Checks faulty = check_steps(bare, &bare, model, options);
  INFO(text << shown(correct) << shown(faulty));
  CHECK(verdict_on(correct, "y: mean") == Verdict::Passed);
  return verdict_on(faulty, "y: mean");
}

}  // namespace

TEST_CASE("the reference sees the bias of Euler steps, of a barrier that is watched at dates, and of a reset",
          "[slow]") {
  const ValidateOptions options = quick_options(100'000, 3e7);
  for (const char* text : {R"yaml(
state: {x: 0}
sde: {dx: -(x + x^3)*dt + dW}
time: {end: 1, steps: 8}
outputs: {y: x^2}
)yaml",
                           R"yaml(
state: {x: 0}
sde: {dx: dW}
time: {end: 1, steps: 8, watch: always}
outputs: {y: ever(x > 1)}
)yaml",
                           R"yaml(
state: {x: 0}
sde: {dx: dW}
events: [{when: x < 0, do: x = 0}]
time: {end: 1, steps: 8, watch: always}
outputs: {y: x}
)yaml"}) {
    CHECK(with_no_refinement(text, options) == Verdict::Failed);
  }
}

TEST_CASE("the steps of the dosing example pass, and fail with refine: false", "[slow]") {
  const Model model = read_model_text(
      "use: configs/repeated_dosing.yaml\ntime: {end: 119, dt: 0.125, watch: always}\nrun: {method: euler}\n");
  require_bias_is_seen(model, quick_options(200'000, 1e8), "level: mean");
}

TEST_CASE("the steps of the library's double well pass, and fail with refine: false", "[slow]") {
  require_bias_is_seen(read_model_text("use: double_well\n"), quick_options(500'000, 1e7), "energy: mean if refined");
}

TEST_CASE("leaps during growth pass, and fail with refine: false", "[slow]") {
  require_bias_is_seen(read_model("validation/suites/time/leaps-during-growth.yaml"), quick_options(2000, 1e8),
                       "cells: mean by ssa");
}

TEST_CASE("a bare scheme that blows up is skipped, and the refined run is still checked") {
  const Model model = read_model_text(R"yaml(
inputs: {start: "uniform(2, 3)"}
state: {x: start}
sde: {dx: -x^3*dt}
time: {end: 8, steps: 8}
outputs: {y: x}
run: {method: euler}
)yaml");
  const Checks checks = validate(model, quick_options(1000, 1e7));
  INFO(shown(checks));
  CHECK(verdict_on(checks, "outputs") == Verdict::Skipped);
  CHECK(verdict_on(checks, "y: mean") >= Verdict::Weak);
  CHECK(!any_failed(checks));
}

TEST_CASE("an expectation is tested against the total error") {
  EngineRun run(read_model_text("outputs:\n  x: {value: normal(), expect: {mean: 0.1, sd: 1.1}}\n"),
                quick_options(100'000).run);
  const auto failures = [&] {
    return std::ranges::count(check_expectations(run, 1e-6), Verdict::Failed, &Check::verdict);
  };
  CHECK(failures() == 2);
  Estimate& estimate = run.result.outputs[0].estimates[0];
  estimate.standard_error = estimate.step_error = 0.05;
  CHECK(failures() == 0);
}

}  // namespace mcsim::validation
