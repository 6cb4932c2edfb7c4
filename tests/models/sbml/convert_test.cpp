#include <cmath>
#include <numbers>
#include <tuple>

#include "tests/models/sbml/network.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {

TEST_CASE("MathML keeps its meaning") {
  const std::vector<std::pair<std::string, double>> cases = {
      {"a - (b - 1) - -a", 2},
      {"a/(b*2)/4", 2.0 / 24},
      {"(-a)^2 - a^2 + -a^2", -4},
      {"(a^b)^2 + a^-1", 64.5},
      {"plus() + times() + plus(a)", 3},
      {"1.1e-3", 1.1e-3},
      {"exponentiale + pi", std::numbers::e + std::numbers::pi},
      {"avogadro", 6.02214179e23},
      {"sqrt(9) + root(3, -8) + root(a + 2, 16)", 3},
      {"log(100) + log(b, 9) + ln(1)", 4},
      {"factorial(b + 2)", 120},
      {"abs(-a) + floor(-0.5) + ceil(0.5)", 2},
      {"quotient(-7, a)", -3},
      {"rem(-7, b)", -1},
      {"min(a, b, 1) + max(a)", 3},
      {"piecewise(1, a > b, 2, a == b, 3) + 1", 4},
      {"piecewise(5, true)", 5},
      {"lt(1, a, b) + (a > b == false)", 1},
      {"xor(true, a < b, true)", 1},
      {"implies(a > b, false)", 1},
      {"!(a < b || a != a) && true", 0},
      {"and(a, b) + or(0, b) + and(b) + xor(a, 0) + implies(a, b)", 5},
      {"time", 10},
      {"1/sec(a)", std::cos(2)},
      {"csc(a)*cot(a)", 1 / std::sin(2) / std::tan(2)},
      {"sech(a) + csch(a) + coth(a)", 1 / std::cosh(2) + 1 / std::sinh(2) + 1 / std::tanh(2)},
      {"arcsec(a) + 2*arccsc(a) + arccot(a)", std::acos(0.5) + 2 * std::asin(0.5) + std::atan(0.5)},
      {"arcsinh(-a)", std::asinh(-2)},
      {"arccosh(a + 1)", std::acosh(3)},
      {"arctanh(1/a)", std::atanh(0.5)},
      {"arcsech(1/a)", std::acosh(2)},
      {"arccsch(a - 5)", std::asinh(-1.0 / 3)},
      {"arccoth(a + 1)", std::atanh(1.0 / 3)}};
  Network network{.parameters = variable("a", 2) + variable("b", 3)};
  std::string names;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    network.parameters += variable(fmt::format("p{}", i));
    network.rules += rule(fmt::format("p{}", i), cases[i].first);
    names += fmt::format("p{}, ", i);
  }
  const Values values = values_of(network.text(), names);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    CAPTURE(cases[i].first, values.at(i));
    CHECK(std::abs(values.at(i) - cases[i].second) <= 1e-14 * std::abs(cases[i].second));
  }
}

TEST_CASE("species are amounts, and math sees concentrations") {
  const Network network{.species = species("A", "initialConcentration='3'", false) + species("B", "", false) +
                                   species("C", "initialConcentration='4'") + species("D", "", false) +
                                   species("E", "initialAmount='0'", false),
                        .parameters = variable("seen") + variable("first"),
                        .starts = start("B", "A + 1") + start("first", "D + X + time"),
                        .rules = rule("seen", "A + C") + rule("D", "X + time"),
                        .events = event("time > 1", {{"E", "A + 2"}, {"X", "1"}})};
  CHECK(values_of(network.text(), "A, B, C, seen, D, first, E") == Values{6, 8, 8, 11, 22, 20, 10});
}

TEST_CASE("local parameters shadow, and clashing ids are renamed") {
  const Network network{.functions = element("functionDefinition", "id='round'", math("lambda(t, in, 10*t + in)")),
                        .parameters = variable("k", 100) + variable("decay_k", 200) + variable("t", 3) +
                                      variable("t_", 4) + variable("null", 5) + variable("lambda", 6) +
                                      variable("rate") + variable("sum"),
                        .rules = rule("rate", "decay") + rule("sum", "round(t, t_) + null + k + time"),
                        .law = "k*1e-30",
                        .locals = list_of("LocalParameters", element("localParameter", "id='k' value='2'"))};
  CHECK(values_of(network.text(), "rate, sum, decay_k, decay_k_, lambda") == Values{2e-30, 149, 200, 2, 6});
}

TEST_CASE("a kinetic law is the propensity, and a boundary species stays") {
  std::string text = Network{.species = species("Sink", "initialAmount='7'", true, true), .law = "0.1*X"}.text();
  text.insert(text.find("<kineticLaw"),
              list_of("Products", element("speciesReference", "species='Sink' stoichiometry='1' constant='true'")));
  const double p = std::exp(-1);  // X is binomial
  const Values values = values_of(text, "X, Sink", 10'000);
  CHECK(std::abs(values.at(0) - 10 * p) < 4.9 * std::sqrt(10 * p * (1 - p) / 10'000));
  CHECK(values.at(1) == 7);
}

TEST_CASE("events follow SBML's rules") {
  const auto after = [](const std::string& events) {
    return values_of(Network{.parameters = variable("a", 1) + variable("b", 2), .events = events}.text(), "a, b");
  };
  const std::string starts_true = "initialValue='true' persistent='true'";
  const std::string set_a = event("time >= 1", {{"a", "5"}});
  check_solved(after(event("3 < time", {{"a", "b"}, {"b", "a + time"}})), {2, 4});
  CHECK(after(event("X > 5", {{"a", "7"}})) == Values{7, 2});
  CHECK(after(event("X > 5", {{"a", "7"}}, starts_true)) == Values{1, 2});
  CHECK(after(event("time >= 0", {{"a", "7"}}, starts_true)) == Values{1, 2});
  CHECK(after(event("time > 0", {{"a", "7"}}, starts_true)) == Values{7, 2});
  CHECK(after(event("a != 5", {{"b", "b + time"}}, starts_true) + set_a + event("time >= 4", {{"a", "0"}})) ==
        Values{0, 6});
  CHECK(after(set_a + event("time >= 1", {{"b", "a"}})) == Values{5, 1});
  CHECK(after(set_a + event("time >= 1", {{"b", "a"}}, starts_true, false)) == Values{5, 5});
  CHECK(after(event("X > 0", {{"a", "5"}}) + event("a < 2", {{"b", "9"}}, "initialValue='false' persistent='false'")) ==
        Values{5, 2});
}

TEST_CASE("events wait for their delay, and fire by priority") {
  const auto after = [](const std::string& events) {
    return values_of(Network{.parameters = variable("a", 1) + variable("b", 2), .events = events}.text(), "a, b");
  };
  const std::string lasting = "initialValue='false' persistent='true'";
  const std::string delay = element("delay", "", math("b"));
  const auto priority = [](const char* formula) { return element("priority", "", math(formula)); };
  CHECK(after(event("time >= 1", {{"a", "time"}}, lasting, true, delay)) == Values{1, 2});
  CHECK(after(event("time >= 1", {{"a", "time"}}, lasting, false, delay)) == Values{3, 2});
  CHECK(after(event("time < 1", {{"a", "9"}}, lasting, true, delay)) == Values{9, 2});
  CHECK(after(event("time < 1", {{"a", "9"}}, "initialValue='false' persistent='false'", true, delay)) == Values{1, 2});
  CHECK(after(event("time >= 1", {{"a", "2*a"}}, lasting, false, priority("1")) +
              event("time >= 1", {{"a", "a + 3"}}, lasting, false, priority("b"))) == Values{8, 2});
}

TEST_CASE("a trigger's tests of time fire once, on time") {
  const std::pair<const char*, double> cases[] = {{"time <= 0", 0},          {"!(time > 0)", 0},
                                                  {"time == 0", 0},          {"0.5 == time", 0.5},
                                                  {"clock >= 2", 2},         {"lt(3, time, 4)", 3},
                                                  {"leq(1, 2, time, 2)", 2}, {"late", 6},
                                                  {"time < 0", -1},          {"time == 1 && X < 5", -1},
                                                  {"time > 10", -1},         {"(time - 1)/2 >= 2", 5},
                                                  {"3 - 2*clock <= 0", 1.5}, {"xor(time >= 2, time >= 7)", 2},
                                                  {"time^2 >= 9", 3}};
  for (const auto& [trigger, time] : cases) {
    const Network network{.parameters = variable("a", -1) + variable("n") + variable("clock") + variable("late"),
                          .rules = rule("clock", "time") + rule("late", "clock > 6"),
                          .events = event(trigger, {{"a", "time"}, {"n", "n + 1"}})};
    INFO(trigger);
    const bool is_instant = std::string(trigger).find("==") != std::string::npos;
    CHECK((yaml_of(network.text()).find("step over it") != std::string::npos) == is_instant);
    check_solved(values_of(network.text(), "a, n"), {time, time < 0 ? 0.0 : 1.0});
  }
}

TEST_CASE("the start follows the scenario's time and state") {
  const Network network{
      .species = species("Y", "") + species("Z", ""),
      .parameters = variable("a") + variable("b"),
      .starts = start("Y", "2*X") + start("Z", "Y + 1"),
      .events = event("time < 1 || time >= 3", {{"a", "time"}}, "initialValue='true' persistent='true'") +
                event("time >= 1", {{"b", "1"}}, "initialValue='true' persistent='true'")};
  CHECK(values_of(network.text(), "Y, Z, a, b", 2, "time: {start: 2, end: 4}\nstate: {X: 100}") ==
        Values{200, 201, 3, 0});
}

TEST_CASE("rate rules, and concentrations in a compartment that grows") {
  // The cell's size is 2 + t. X's law reads an amount.
  const Network network{
      .cell = "size='2' constant='false'",
      .species = species("A", "initialConcentration='3'", false) + species("B", "initialConcentration='3'", false),
      .parameters = variable("seen") + variable("slope") + variable("loss"),
      .rules = rate_rule("cell", "1") + rate_rule("B", "2") + rule("seen", "A") + rule("slope", "rateOf(A)") +
               rule("loss", "rateOf(X)"),
      .law = "0.1*X"};
  check_solved(values_of(network.text(), "cell, A, seen, slope, B, X, loss, decay", 2, kByOde),
               {12, 6, 0.5, -6.0 / 144, 23 * 12, 10 / std::numbers::e, -1 / std::numbers::e, 1 / std::numbers::e});
}

TEST_CASE("an event that changes a size keeps the amounts in it") {
  Network network{.cell = "size='2' constant='false'",
                  .species = species("A", "initialConcentration='3'", false) + species("B", "initialAmount='0'", false),
                  .parameters = variable("v", 2),
                  .rules = rate_rule("A", "1"),
                  .events = event("time >= 4", {{"B", "5"}, {"cell", "8"}})};
  // A has 7*2 at t = 4, and then gains 8 in a unit of time.
  check_solved(values_of(network.text(), "A, B", 2, kByOde), {14 + 6 * 8, 10});
  network.rules += rule("cell", "v");
  network.events = event("time >= 4", {{"B", "5"}, {"v", "8"}});
  check_solved(values_of(network.text(), "A, B", 2, kByOde), {14 + 6 * 8, 10});
}

TEST_CASE("stoichiometries may be real and may vary, and conversion factors multiply them") {
  const Network network{.model = "conversionFactor='half'",
                        .species = species("Y", "initialAmount='0'"),
                        .parameters = variable("half", 0.5),
                        .rules = rule("n", "time"),
                        .reactant = "stoichiometry='1.5' constant='true'",
                        .law = "1",
                        .products = "<speciesReference id='n' species='Y' constant='false'/>"};
  check_solved(values_of(network.text(), "X, Y, n"), {2.5, 25, 10});
}

TEST_CASE("elements with no math do nothing, and a value that nothing needs may be undefined") {
  const Network network{
      .parameters = variable("a", 1) + variable("unknown", std::nan("")) + "<parameter id='none' constant='true'/>",
      .starts = "<initialAssignment symbol='a'/>",
      .rules = "<assignmentRule variable='a'/><algebraicRule/>",
      .law = "",
      .events = "<event useValuesFromTriggerTime='true'/>"};
  CHECK(values_of(std::regex_replace(network.text(), std::regex("'nan'"), "'NaN'"), "X, a, decay") == Values{10, 1, 0});
}

TEST_CASE("draws have the package's meanings") {
  const std::tuple<const char*, double, double> cases[] = {
      // The mean and the variance follow each.
      {"draw_normal(3, 2)", 3, 4},
      {"draw_normal(0, 1, 0, INF)", std::sqrt(2 / std::numbers::pi), 1 - 2 / std::numbers::pi},
      {"draw_uniform(1, 4)", 2.5, 0.75},
      {"draw_bernoulli(0.2)", 0.2, 0.16},
      {"draw_binomial(10, 0.2)", 2, 1.6},
      {"draw_poisson(1, 1, 2)", 4.0 / 3, 2.0 / 9},
      {"draw_chisquare(3)", 3, 6},
      {"draw_exponential(4)", 0.25, 0.0625},
      {"draw_gamma(2, 3)", 6, 18},
      {"draw_laplace(1, 2)", 1, 8},
      {"draw_lognormal(0, 0.5)", std::exp(0.125), std::exp(0.5) - std::exp(0.25)},
      {"draw_rayleigh(2)", std::sqrt(2 * std::numbers::pi), 8 - 2 * std::numbers::pi}};
  constexpr std::uint64_t kPaths = 20'000;
  Network network;
  std::string names;
  for (std::size_t i = 0; i < std::size(cases); ++i) {
    network.parameters += variable(fmt::format("p{}", i));
    network.starts += start(fmt::format("p{}", i), std::get<0>(cases[i]));
    names += fmt::format("p{}, ", i);
  }
  const Values means = values_of(network.text(), names, kPaths);
  for (std::size_t i = 0; i < std::size(cases); ++i) {
    const auto& [formula, mean, variance] = cases[i];
    CAPTURE(formula, means.at(i));
    CHECK(std::abs(means.at(i) - mean) < 4.9 * std::sqrt(variance / kPaths));
  }
}

TEST_CASE("a constraint is a let, with a notice") {
  std::string text = Network{.law = "X"}.text();
  text.insert(text.find("<listOfReactions"), list_of("Constraints", element("constraint", "", math("X > 5"))));
  CHECK(values_of(text, "ever(not constraint_1)") == Values{1});
  CHECK(read_model(Scratch().write("model.xml", text)).notices.at(0).starts_with("model.xml:10: a constraint"));
}

TEST_CASE("a function whose head is too long for YAML is written out") {
  std::string names;
  for (int i = 0; i < 100; ++i) names += fmt::format("argument_{}, ", i);
  const Network network{
      .functions = element("functionDefinition", "id='f'", math("lambda(" + names + "last, last - argument_0)")),
      .parameters = variable("p"),
      .rules = rule("p", "f(" + repeated("1, ", 100) + "X)")};
  CHECK(values_of(network.text(), "p") == Values{9});
}

TEST_CASE("Level 1 is read") {
  const std::string text = R"(<?xml version='1.0' encoding='UTF-8'?>
    <sbml xmlns='http://www.sbml.org/sbml/level1' level='1' version='2'><model name='m'>
    <listOfCompartments><compartment name='cell' volume='2'/></listOfCompartments>
    <listOfSpecies><species name='X' compartment='cell' initialAmount='10'/></listOfSpecies>
    <listOfReactions><reaction name='decay' reversible='false'>
    <listOfReactants><speciesReference species='X'/></listOfReactants>
    <kineticLaw formula='k*X'><listOfParameters><parameter name='k' value='0.2'/></listOfParameters></kineticLaw>
    </reaction></listOfReactions></model></sbml>)";
  check_solved(values_of(text, "X", 2, kByOde), {10 / std::numbers::e});
}

TEST_CASE("Level 2's defaults") {
  CHECK(values_of(
            in_level_2({.cell = "", .parameters = variable("p"), .rules = rule("p", "cell"), .law = "0*X*(X - 1)/2"})
                .text(),
            "p, X") == Values{1, 10});
}

TEST_CASE("the converted text runs, and users' words stay text") {
  const Scratch scratch;
  std::string text = Network{.model = "name='a: \"b\" \\n #c&#10;run: x'",
                             .species = species("if", "initialAmount='3' name='x&#10;sweep: {'")}
                         .text();
  text.insert(text.find("<listOfComp"),
              "<notes><p xmlns='http://www.w3.org/1999/xhtml'>Caf\u00E9 <b>- [</b>\n---</p></notes>");
  const std::string file = scratch.write("model.xml", "\uFEFF" + text);
  const Model model = read_model_text(SbmlFile(file).yaml());
  CHECK(model.name == "a: \"b\" \\n #c run: x");
  CHECK(model.description == "Caf\u00E9 - [ ---");
  const Result result = run(model, {.paths = 2, .backend = "cpu"});
  CHECK(result.outputs.at(1).name == "if");
  CHECK(result.outputs.at(1).estimates.at(0).mean == 3);

  CHECK(read_model(file).outputs.size() == 2);
  const Model user = read_model_text("use: " + file + "\noutputs: {extinct: t}");
  CHECK((user.outputs.size() == 1 && !user.time && !user.run.paths));
}

TEST_CASE("the rest of SBML is refused by name, at its line") {
  const Scratch scratch;
  const std::string k = variable("k");
  const std::string endless = element("functionDefinition", "id='f'", math("lambda(a, f(a) + f(a))"));
  const auto with_package = [](const char* name, bool is_required) {
    return Network{}.root +
           fmt::format(" xmlns:p='http://www.sbml.org/sbml/level3/version1/{}/version1' p:required='{}'", name,
                       is_required);
  };
  check_faults(
      [&](const std::string& text) {
        run(read_model(scratch.write("model.xml", text)), {.paths = 2, .backend = "cpu"});
      },
      {{Network{.root = with_package("comp", true)}.text(), "2:0", "package 'comp'"},
       {Network{.root = with_package("fbc", false), .law = ""}.text(), "2:0", "package 'fbc'"},
       {Network{.root = with_package("novel", true)}.text(), "2:0", "package 'novel'"},
       {Network{.species = species("A", ""), .law = "A"}.text(), "6:0", "'A' has no initial amount"},
       {Network{.parameters = "<parameter id='k' constant='true'/>", .law = "k"}.text(), "7:0", "'k' has no value"},
       {Network{.parameters = variable("X")}.text(), "7:0", "given twice"},
       {Network{.rules = element("algebraicRule", "", math("X"))}.text(), "9:0", "algebraic rule"},
       {Network{.parameters = k, .rules = rule("k", "k + 1")}.text(), "9:0", "depends on itself"},
       {Network{.parameters = k, .rules = rule("k", "draw_normal(0, 1)")}.text(), "9:0", "a draw in a rule"},
       {Network{.rules = list_of("Nonsense", "")}.text(), "9:0", "not valid SBML"},
       {Network{.root = in_level_2({}).root, .reaction = "fast='true'", .reactant = ""}.text(), "10:0", "fast"},
       {Network{.rules = rule("X", "2")}.text(), "11:0", "set by a rule"},
       {Network{.law = "delay(X, 1)"}.text(), "12:0", "delay"},
       {Network{.parameters = k, .rules = rule("k", "X"), .law = "rateOf(k)"}.text(), "12:0", "rateOf"},
       {Network{.law = "normal(0, 1)"}.text(), "12:0", "the function 'normal'"},
       {Network{.law = "q"}.text(), "12:0", "does not define 'q'"},
       {Network{.functions = endless, .law = "f(X)"}.text(), "12:0", "call itself"},
       {Network{.events = event("X > 1", {{"X", "draw_zipf(2)"}})}.text(), "14:0", "distribution 'zipf'"},
       {repeated("<a>", 1000), "0:0", "nested"}});
}

TEST_CASE("a refusal names all its reasons") {
  const Network network{.root = in_level_2({}).root,
                        .rules = element("algebraicRule", "", math("X")),
                        .reaction = "fast='true'",
                        .reactant = "",
                        .law = "delay(X, 1)*q"};
  for (const char* reason : {"4 reasons", "model.xml:9: an algebraic rule", "model.xml:10: the fast reaction 'decay'",
                             "model.xml:12: the function delay", "model.xml:12: the model does not define 'q'"}) {
    check_says(error_of([&] { yaml_of(network.text()); }), reason);
  }
}

}  // namespace mcsim::test
