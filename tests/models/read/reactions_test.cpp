#include "models/read/read_model.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

/// The equation starts at 4:15.
Model with_equation(const std::string& text) {
  return read_model_text("state: {A: 1, B: 1, E1: 1, N2O2: 1, Prey: 1}\nreactions:\n  r:\n    equation: " + text +
                         "\n    mass_action: 1\noutputs: {A: A}");
}

std::string side_as_text(const std::vector<Reaction::Term>& terms) {
  std::string text;
  for (const Reaction::Term& term : terms) text += fmt::format("({} {})", term.count, term.species.name);
  return text;
}

}  // namespace

TEST_CASE("the spellings of an equation") {
  for (const auto& [typed, meant] :
       std::vector<std::pair<std::string, std::string>>{{"2 A + B -> Prey", "(2 A)(1 B)>(1 Prey)"},
                                                        {"2E1->N2O2", "(2 E1)>(1 N2O2)"},
                                                        {"-> A", ">(1 A)"},
                                                        {"A ->", "(1 A)>"},
                                                        {"0 -> 2*A", ">(2 A)"},
                                                        {"A + B + A \u2192 \u2205", "(2 A)(1 B)>"},
                                                        {"A\u00A0-->\u00A02.0 A", "(1 A)>(2 A)"}}) {
    const Reaction reaction = with_equation(typed).reactions.at(0);
    CHECK(side_as_text(reaction.reactants) + ">" + side_as_text(reaction.products) == meant);
  }
}

TEST_CASE("faults of reactions") {
  check_faults(with_equation, {{"A <-> B", "4:17", "two reactions"},
                               {"A B -> 0", "4:17", "'+' or '->'"},
                               {"A + -> B", "4:19", "name of a species"},
                               {"A -> B -> A", "4:22", "one arrow"},
                               {"0.0 A -> B", "4:15", "a number above 0"},
                               {"99999999999 A -> B", "4:15", "at most 1000000"},
                               {"0 -> 0", "4:15", "no species"},
                               {"A \u2192 prey", "4:19", "did you mean 'Prey'?"},
                               {"A -> B\n    rate: 1", "5:5", "'mass_action' or 'propensity'"},
                               {"A -> B\n    propensity: 1", "4:5", "exactly one"}});
  check_faults([](const std::string& text) { read_model_text("use: sir\n" + text); },
               {{"reactions: {r: S -> I}", "2:16", "needs an 'equation'"},
                {"reactions: {r: {equation: N -> I, mass_action: 1}}", "2:27", "it is in 'parameters'"}});
  CHECK_THROWS_AS(read_model_text("use: sir\nstep: stop"), InputError);
}

TEST_CASE("a reaction replaces the used model's of its name") {
  const Model model =
      read_model_text("use: sir\nparameters: {k: 1}\nreactions:\n  recovery: {equation: I -> S, propensity: k}");
  REQUIRE(model.reactions.size() == 2);
  CHECK(side_as_text(model.reactions[1].products) == "(1 S)");
  CHECK((model.reactions[1].propensity && !model.reactions[1].mass_action));
}

TEST_CASE("the estimators' keys reach the model") {
  const Model m = read_model_text(R"yaml(
outputs:
  x: {value: 1, quantiles: [0.5], tail_means: 0.9, lower_tail_means: [0.1], histogram: true, precision: {rel: 0.1},
      control: {value: a, mean: b}, expect: {sensitivities: {a: 1, a,a: 2, a, b: 3, "v[2], a": 4}}}
  y: {value: 1, histogram: {range: [0, 1], bins: 5}}
  z: {value: 1, histogram: false}
derived: {ratio: mean(x)/mean(y)}
sensitivities: [a, "v[2]", [a, b]]
run: {time_limit: 2min, sampling: sobol, replicates: 8, multilevel: true, method: tau_leap}
)yaml");
  const Output& x = m.outputs.at(0);
  CHECK(show(x.quantiles.value()) + show(x.tail_means.value()) + show(x.lower_tail_means.value()) ==
        "(list 0.5)0.9(list 0.1)");
  CHECK(show(x.controls.at(0).mean) + show(x.precision.value().relative.value()) == "b0.1");
  std::string known;
  for (const Definition& entry : x.expect.value().sensitivities) known += entry.name + "=" + show(entry.value) + " ";
  CHECK(known == "a=1 a,a=2 a,b=3 v[2],a=4 ");
  CHECK((x.histogram && m.outputs.at(1).histogram.value().bins && !m.outputs.at(2).histogram));
  CHECK(m.derived.at(0).name == "ratio");
  CHECK(m.sensitivities.at(1).of.at(0).name + m.sensitivities.at(2).of.at(1).name == "v[2]b");
  CHECK((m.run.sampling == Sampling::Sobol && m.run.multilevel && m.run.method == Method::TauLeap && m.run.replicates));

  const auto with_run = [](const std::string& text) { return read_model_text(text + "\noutputs: {x: 1}").run; };
  CHECK(with_run("").method == Method::Default);
  for (const auto& [typed, seconds] :
       {std::pair{"30s", 30.0}, {"500ms", 0.5}, {"2m", 120}, {"1.5 h", 5400}, {"7", 7}}) {
    CHECK(with_run(fmt::format("run: {{time_limit: {}}}", typed)).time_limit == seconds);
  }
  check_faults(with_run, {{"run: {time_limit: 3 weeks}", "1:19", "30s"},
                          {"run: {time_limit: -1s}", "1:19", "positive"},
                          {"run: {multilevel: 3}", "1:19", "true or false"},
                          {"sensitivities: [2*a]", "1:18", "to a parameter"},
                          {"sensitivities: [[a, b, c]]", "1:17", "pair"},
                          {"sensitivities: [a, a]", "1:20", "[[S0, S0]]"}});
}

}  // namespace mcsim::test
