#include "tests/models/estimators/support.hpp"

namespace mcsim::testing {
namespace {

TEST_CASE("with no estimator the program is the plain one") {
  const std::string yaml = "outputs: {a: {value: normal(), control: {value: uniform(), mean: 0.5}}}";
  const Experiment experiment = design(yaml);
  CHECK(print(experiment.model.program) == print(lower(read_model_text(yaml)).program));
  CHECK(experiment.columns[0].controls == std::vector<Quantity>{{1}});
}

TEST_CASE("derived values are the sample's own moments, whatever the offset") {
  const Experiment experiment = design(R"(
parameters: {k: 2}
inputs: {x: normal(), y: x + normal()}
outputs: {v: '[x, y]', far: 1e9 + x, tail: {value: y, given: x > 0}, sum: x + y}
derived:
  ratio: k*mean(v[1])/exp(mean(v[0]))
  var: var(far)
  sd: sd(tail)
  mean: mean(tail)
  cov: cov(v[0], v[1])
  corr: corr(far, v[0])
  twice: 2*ratio
)");
  const Units units(experiment, 1000);
  const auto variance = [&](int column) {
    const auto n = static_cast<double>(units.values({column}).size());
    return units[{column}].variance * (n - 1) / n;
  };
  const double ratio = 2 * units[{1}].mean / std::exp(units[{0}].mean);
  const double truths[] = {
      ratio, variance(0), std::sqrt(variance(3)), units[{3}].mean, (variance(4) - variance(0) - variance(1)) / 2,
      1,     2 * ratio};
  for (int i = 0; i < 7; ++i) {
    CAPTURE(experiment.derived[i].name);
    CHECK(std::abs(units.value_of(experiment.derived[i]) - truths[i]) < 1e-7);
  }
}

TEST_CASE("what would mislead is refused, with the reason") {
  const std::string fixed = "parameters: {n: 3, w: [1, 2]}\noutputs: {a: 'binomial(n, 0.5)', v: w*normal()}\n";
  const std::string sde = "parameters: {T: 1}\nstate: {x: 0}\nsde: {dx: dW}\ntime: {end: T, dt: 0.25}\n";
  const std::string precise = sde + "outputs: {a: {value: x, precision: {abs: 0.1}";
  struct Case {
    std::string yaml, reason;
    bool step_bias = false;
  };
  const Case cases[] = {
      {fixed + "derived: {d: a}", "write mean(a)"},
      {fixed + "derived: {d: mean(b)}", "unknown output 'b'"},
      {fixed + "derived: {d: 'quantile(v, 95)'}", "between 0 and 1"},
      {fixed + "derived: {d: mean(a + 1)}", "the name of an output"},
      {fixed + "derived: {d: mean(a)*normal()}", "draws a random number"},
      {fixed + "derived: {d: e, e: d}", "depends on itself"},
      {sde + "outputs: {a: {value: [x, x], at: [1]}}\nderived: {d: mean(a)}", "two dimensions"},
      {fixed + "sensitivities: [n]", "no derivative"},
      {fixed + "sensitivities: ['w[2]']", "w[0] to w[1]"},
      {fixed + "sensitivities: [{of: w, step: 0}]", "one number above 0"},
      {fixed + "sensitivities: [w, {of: 'w[1]', step: 1}]", "give one a 'name'"},
      {fixed + "sensitivities: [x]", "a parameter or a table"},
      {sde + "outputs: {a: x}\nsensitivities: [T]", "number of steps"},
      {fixed + "run: {multilevel: true}", "an sde"},
      {precise + "}}\nrun: {sampling: latin_hypercube}", "fixed number of paths"},
      {fixed + "run: {sampling: antithetic, on_failure: skip}", "partner"},
      {fixed, "no steps", true},
      {"state: {x: 0}\nstep: x += 1\ntime: {steps: 2}\noutputs: {x: x}", "discrete", true},
  };
  for (const Case& c : cases) {
    std::string message;
    try {
      design(c.yaml, {.step_bias = c.step_bias});
    } catch (const InputError& error) {
      message = error.what();
    }
    CAPTURE(c.yaml, message);
    CHECK(message.find(c.reason) != std::string::npos);
  }
}

}  // namespace
}  // namespace mcsim::testing
