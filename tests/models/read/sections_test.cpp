#include "models/read/read_model.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

Model with_an_output(const std::string& text) { return read_model_text(text + "\noutputs: {out: 1}"); }
Model whole_scenario(const std::string& text) { return read_model_text(text); }
std::string shown(const std::optional<Expr>& e) { return e ? show(*e) : "none"; }

}  // namespace

TEST_CASE("every section reaches the model") {
  const Model m = read_model_text(R"yaml(
description: All of it
outputs:
  "P(loss > 5)": X > 5
  late: {value: X, at: [1, 2], given: X > 0, expect: [3, 4]}
  tail: {value: X, expect: {sd: 2, quantiles: {0.99: 7}, tail_means: {0.9: 8}, tolerance: 1e-3}}
parameters: {b: [1, 2], a: 3}
tables:
  f: {x: [0, 1], y: b, interpolate: cubic}
functions:
  g(s, k): s - k
inputs: {u: uniform(), w: normal()}
correlation:
  - [u, w, 0.5]
  - {of: [dW1, dW2], matrix: a, measure: spearman, copula: t, df: 4}
state: {X: 0}
let: {twice: 2*X}
noise: {dB: {size: 2, correlation: 0.1}, dN: {rate: a}}
sde: {dX: dt}
step: stop
events:
  - {when: X > 1, do: X = 0}
  - {every: 2, from: 1, do: stop}
  - {at: [3], do: stop}
time: {start: 1, end: 2, dt: 0.5, points: [1.1]}
tallies: {dose: {range: [0, 1], bins: 4}}
run: {paths: 1e3, seed: 18_446_744_073_709_551_615, confidence: 0.9, max_steps: 5, backend: cuda, threads: 2,
      devices: [1, 0], method: weak2, on_failure: skip}
)yaml",
                                  "folder/my model.yaml");
  CHECK(m.name == "my model");
  CHECK(m.description == "All of it");
  CHECK(m.outputs.at(0).name == "P(loss > 5)");
  CHECK(shown(m.outputs.at(1).times) + shown(m.outputs.at(1).given) == "(list 1 2)(> X 0)");
  CHECK(shown(m.outputs.at(1).expect.value().mean) == "(list 3 4)");
  const Expectation tail = m.outputs.at(2).expect.value();
  CHECK(shown(tail.mean) + " " + shown(tail.sd) + " " + shown(tail.tolerance) == "none 2 0.001");
  CHECK(tail.quantiles.at(0).first.number == 0.99);
  CHECK(tail.tail_means.at(0).second.number == 8);
  CHECK(m.parameters.at(0).name + show(m.parameters.at(0).value.expr) == "b(list 1 2)");
  CHECK(m.tables.at(0).interpolation == Table::Interpolation::Cubic);
  CHECK(m.functions.at(0).arguments == std::vector<std::string>{"s", "k"});
  CHECK(show(m.functions.at(0).body) == "return (- s k)");
  CHECK(m.inputs.size() == 2);
  CHECK(m.correlations.at(0).measure == Measure::Unsaid);
  CHECK(m.correlations.at(1).measure == Measure::Spearman);
  CHECK(shown(m.correlations.at(1).t_copula_df) == "4");
  CHECK(m.lets.at(0).name == "twice");
  CHECK(shown(m.noise.at(0).size) + shown(m.noise.at(0).correlation) + shown(m.noise.at(1).rate) == "20.1a");
  CHECK(m.sde.at(0).name == "X");
  CHECK(show(m.step.value()) == "stop");
  CHECK(shown(m.events.at(0).when) + show(m.events.at(0).body) == "(> X 1)set X 0");
  CHECK(shown(m.events.at(1).every) + shown(m.events.at(1).from) + shown(m.events.at(2).times) == "21(list 3)");
  const Time time = m.time.value();
  CHECK(shown(time.start) + shown(time.end) + shown(time.steps) + shown(time.dt) + shown(time.points) ==
        "12none0.5(list 1.1)");
  CHECK(shown(m.tallies.at(0).range) + shown(m.tallies.at(0).bins) == "(list 0 1)4");
  CHECK(shown(m.run.paths) + " " + shown(m.run.confidence) + " " + shown(m.run.max_steps) + shown(m.run.threads) ==
        "1000 0.9 52");
  CHECK(m.run.seed == UINT64_MAX);
  CHECK(m.run.backend.value_or(Named()).name == "cuda");
  CHECK(m.run.devices == std::vector{1, 0});
  CHECK(m.run.method == Method::Weak2);
  CHECK(m.run.skip_failures);
}

TEST_CASE("looser forms of sections") {
  CHECK(with_an_output("parameters:\nevents:\ntime:\nrun:").parameters.empty());
  CHECK(with_an_output("correlation: [a, b, 0.5]").correlations.size() == 1);
  CHECK(with_an_output("correlation: {of: [a, b], matrix: 0.5}").correlations.size() == 1);
  CHECK(shown(with_an_output("run: {seed: 1+2}").run.seed_expression) == "(+ 1 2)");
  CHECK(with_an_output("name: Dur\xE9"
                       "e")
            .name == "Dur\uFFFDe");
}

TEST_CASE("faults of structure") {
  check_faults(with_an_output, {
                                   {"paramters: {a: 1}", "1:1", "did you mean 'parameters'?"},
                                   {"time: {step: 1}", "1:8", "did you mean 'steps'?"},
                                   {"run: {colour: 1}", "1:7", "choose from: paths"},
                                   {"run: {method: rk4}", "1:15", "'rk4'"},
                                   {"run: {seed: 18446744073709551616}", "1:13", "64 bits"},
                                   {"run: {devices: [0, x]}", "1:20", "device"},
                                   {"parameters:\n  a = 1", "2:3", "a colon and a space"},
                                   {"parameters:\n  - a: 1", "2:3", "list"},
                                   {"parameters: {interest rate: 1}", "1:14", "cannot be a name"},
                                   {"parameters: {in: 1}", "1:14", "word of the language"},
                                   {"parameters: {a: 1}\nstate: {a: 2}", "2:9", "'parameters' on line 1"},
                                   {"parameters: {\u00B5: 1, \u03BC: 2}", "1:20", "defined twice"},
                                   {"inputs:\n  x: {normal: 1}", "2:6", "normal(mean=5, sd=1)"},
                                   {"functions: {f: 1}", "1:13", "payoff(s, k)"},
                                   {"functions:\n  f(a, a): 1", "2:8", "twice"},
                                   {"functions:\n  f(a=1): 1", "2:7", "no default"},
                                   {"state: {S: 1}\nsde: {S: dt}", "2:7", "'d' and the name"},
                                   {"state: {S: 1}\nsde: {ds: dt}", "2:7", "did you mean 'dS'?"},
                                   {"correlation: [[a, b]]", "1:15", "[a, b, rho]"},
                                   {"correlation: [[a, b, 0,5]]", "1:15", "with a point"},
                                   {"correlation: [[a, a, 1]]", "1:19", "twice"},
                                   {"correlation:\n- [a, b, 1]\n- [b, a, 0]", "3:3", "lines 2 and 3"},
                                   {"correlation: {of: [a, b], matrix: 1, df: 4}", "1:42", "copula: t"},
                                   {"correlation: {of: [a, b], matrix: 1, copula: t}", "1:14", "needs 'df'"},
                                   {"noise: {dN: {rate: 1, correlation: 0}}", "1:36", "jump"},
                                   {"events: [{when: 1, every: 2, do: stop}]", "1:10", "exactly one of"},
                                   {"events: [{when: 1, from: 2, do: stop}]", "1:26", "'every'"},
                                   {"events: [{when: 1}]", "1:10", "needs 'do'"},
                                   {"tallies: {a: {bins: 1}}", "1:14", "exactly one of"},
                                   {"tables: {f: {x: a, y: b, interpolate: cubik}}", "1:39", "did you mean 'cubic'?"},
                               });
  check_faults(whole_scenario, {
                                   {"name: x", "0:0", "no 'outputs'"},
                                   {"just words", "1:1", "'name: value'"},
                                   {"outputs: {x: {expect: 1}}", "1:14", "needs 'value'"},
                                   {"outputs: {x: {value: 1, expect: {tolerance: 1}}}", "1:33", "no value to test"},
                               });
}

TEST_CASE("--set replaces a parameter") {
  Model model = with_an_output("parameters: {sigma: 1, τ: 2}");
  set_parameter(model, " τ = [sigma, 2]");
  CHECK(show(model.parameters[1].value.expr) == "(list sigma 2)");
  check_faults([&](const std::string& text) { set_parameter(model, text); },
               {{"sgima=2", "1:1", "did you mean 'sigma'?"}, {"sigma", "1:1", "name=value"}, {"τ=5%", "1:3", "5/100"}});
}

}  // namespace mcsim::test
