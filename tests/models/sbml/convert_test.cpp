#include <fmt/core.h>
#include <sbml/math/L3Parser.h>
#include <sbml/math/MathML.h>

#include <cmath>
#include <map>
#include <numbers>

#include "models/read/sbml.hpp"
#include "tests/models/sbml/scratch.hpp"
#include "tests/models/syntax/printing.hpp"

LIBSBML_CPP_NAMESPACE_USE;  // some builds of libSBML have a namespace

namespace mcsim::test {
namespace {

/// MathML on one line, from libSBML's formulas. A capital T is a name, and `time` is the symbol.
std::string math(const std::string& formula) {
  const std::unique_ptr<ASTNode> tree(SBML_parseL3Formula(formula.c_str()));
  REQUIRE(tree != nullptr);
  std::string text = writeMathMLToStdString(tree.get());
  std::ranges::replace(text, '\n', ' ');
  return text.substr(text.find("<math"));
}

std::string element(const std::string& tag, const std::string& attributes, const std::string& content = "") {
  return fmt::format("<{0} {1}>{2}</{0}>", tag, attributes, content);
}
std::string list_of(const std::string& what, const std::string& content) {
  return element("listOf" + what, "", content);
}
std::string rule(const std::string& id, const std::string& formula) {
  return element("assignmentRule", "variable='" + id + "'", math(formula));
}
std::string start(const std::string& id, const std::string& formula) {
  return element("initialAssignment", "symbol='" + id + "'", math(formula));
}
std::string variable(const std::string& id, double value = 0) {
  return element("parameter", fmt::format("id='{}' value='{}' constant='false'", id, value));
}
std::string species(const std::string& id, const std::string& start, bool amount = true, bool boundary = false) {
  return element(
      "species",
      fmt::format("id='{}' compartment='cell' {} hasOnlySubstanceUnits='{}' boundaryCondition='{}' constant='false'",
                  id, start, amount, boundary));
}
std::string event(const std::string& trigger, const std::map<std::string, std::string>& assignments,
                  const std::string& flags = "initialValue='false' persistent='true'", bool trigger_time = true,
                  const std::string& more = "") {
  std::string list;
  for (const auto& [id, value] : assignments) list += element("eventAssignment", "variable='" + id + "'", math(value));
  return element("event", fmt::format("useValuesFromTriggerTime='{}'", trigger_time),
                 element("trigger", flags, math(trigger)) + more + list_of("EventAssignments", list));
}

/// X decays in a cell of size 2. Each member is a line of the file, the first being line 2.
struct Network {
  std::string root = "xmlns='http://www.sbml.org/sbml/level3/version2/core' level='3' version='2'";
  std::string model{}, functions{};
  std::string cell = "size='2' constant='true'";
  std::string species{}, parameters{}, starts{}, rules{};
  std::string reaction = "reversible='false'";
  std::string reactant = "stoichiometry='1' constant='true'";
  std::string law = "0", locals{}, events{};

  std::string text() const {
    const auto optional = [](const char* what, const std::string& all) {
      return all.empty() ? "" : list_of(what, all);
    };
    return fmt::format(
        "<?xml version='1.0' encoding='UTF-8'?>\n<sbml {}>\n<model {}>\n{}\n{}\n{}\n{}\n{}\n{}\n"
        "<listOfReactions><reaction id='decay' {}>\n{}\n{}\n</reaction></listOfReactions>\n{}\n</model></sbml>\n",
        root, model, optional("FunctionDefinitions", functions),
        list_of("Compartments", element("compartment", "id='cell' " + cell)),
        list_of("Species", test::species("X", "initialAmount='10'") + species), optional("Parameters", parameters),
        optional("InitialAssignments", starts), optional("Rules", rules), reaction,
        list_of("Reactants", element("speciesReference", "species='X' " + reactant)),
        law.empty() ? "" : element("kineticLaw", "", math(law) + locals), optional("Events", events));
  }
};

Network in_level_2(Network network) {
  network.root = "xmlns='http://www.sbml.org/sbml/level2/version4' level='2' version='4'";
  network.reaction = network.reactant = "";
  return network;
}

/// The means of a list of expressions at t = 10.
std::vector<double> values_of(const std::string& sbml, const std::string& expressions, std::uint64_t paths = 2,
                              const std::string& rest = "time: {end: 10}") {
  const Scratch scratch;
  const std::string file = scratch.write("model.xml", sbml);
  INFO(sbml_to_yaml(file));
  const std::string yaml = fmt::format("use: {}\n{}\noutputs: {{all: '[{}]'}}", file, rest, expressions);
  std::vector<double> means;
  for (const OutputResult& output : run(read_model_text(yaml), {.paths = paths, .backend = "cpu"}).outputs) {
    means.push_back(output.estimates.at(0).mean);
  }
  return means;
}

using Values = std::vector<double>;

}  // namespace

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
  CHECK(after(event("3 < time", {{"a", "b"}, {"b", "a + time"}})) == Values{2, 4});
  CHECK(after(event("X > 5", {{"a", "7"}})) == Values{7, 2});
  CHECK(after(event("X > 5", {{"a", "7"}}, starts_true)) == Values{1, 2});
  CHECK(after(event("time >= 0", {{"a", "7"}}, starts_true)) == Values{1, 2});
  CHECK(after(event("time > 0", {{"a", "7"}}, starts_true)) == Values{7, 2});
  CHECK(after(event("a != 5", {{"b", "b + time"}}, starts_true) + set_a + event("time > 4", {{"a", "0"}})) ==
        Values{0, 6});
  CHECK(after(set_a + event("time >= 1", {{"b", "a"}})) == Values{5, 1});
  CHECK(after(set_a + event("time >= 1", {{"b", "a"}}, starts_true, false)) == Values{5, 5});
  CHECK(after(event("X > 0", {{"a", "5"}}) + event("a < 2", {{"b", "9"}}, "initialValue='false' persistent='false'")) ==
        Values{5, 2});
}

TEST_CASE("a trigger's tests of time fire once, on time") {
  const std::pair<const char*, double> cases[] = {{"time <= 0", 0},          {"!(time > 0)", 0}, {"time == 0", 0},
                                                  {"0.5 == time", 0.5},      {"clock >= 2", 2},  {"lt(3, time, 4)", 3},
                                                  {"leq(1, 2, time, 2)", 2}, {"late", 6},        {"time < 0", -1},
                                                  {"time == 1 && X < 5", -1}};
  for (const auto& [trigger, time] : cases) {
    const Network network{.parameters = variable("a", -1) + variable("n") + variable("clock") + variable("late"),
                          .rules = rule("clock", "time") + rule("late", "clock > 6"),
                          .events = event(trigger, {{"a", "time"}, {"n", "n + 1"}})};
    INFO(trigger);
    CHECK(values_of(network.text(), "a, n") == Values{time, time < 0 ? 0.0 : 1.0});
  }
}

TEST_CASE("the start follows the scenario's time and state") {
  const Network network{
      .species = species("Y", "") + species("Z", ""),
      .parameters = variable("a") + variable("b"),
      .starts = start("Y", "2*X") + start("Z", "Y + 1"),
      .events = event("time < 1 || time > 3", {{"a", "time"}}, "initialValue='true' persistent='true'") +
                event("time >= 1", {{"b", "1"}}, "initialValue='true' persistent='true'")};
  CHECK(values_of(network.text(), "Y, Z, a, b", 2, "time: {start: 2, end: 4}\nstate: {X: 100}") ==
        Values{200, 201, 3, 0});
}

TEST_CASE("a Level 2 law that is a net rate is found in any spelling") {
  const Scratch scratch;
  const auto convert = [&](const char* law) {
    std::string text = in_level_2({.functions = element("functionDefinition", "id='f'", math("lambda(a, b, a - b)")),
                                   .species = species("Y", "initialAmount='0'") + species("E", "initialAmount='1'"),
                                   .parameters = variable("v") + variable("minus", -1),
                                   .rules = rule("v", "X - Y"),
                                   .law = law})
                           .text();
    text.insert(text.find("<kineticLaw"), list_of("Products", "<speciesReference species='Y'/>"));
    return sbml_to_yaml(scratch.write("model.xml", text));
  };
  for (const char* law : {"E*(2*X - 3*Y)", "v", "E*v", "X + -1*Y", "E*(X + minus*Y)", "E*f(X, Y)", "-E*(Y - X)",
                          "E*X*(1 - Y/X/2)/(1 + X + Y)"}) {
    INFO(law);
    CHECK_THROWS_AS(convert(law), InputError);
  }
  for (const char* law :
       {"X*(X - 1)/2", "0.5*(100 - 2*Y)*(99 - 2*Y)", "X*(1 - X/100)", "E*f(X, 1)", "X*exp(-Y)", "X/(1 + Y)"}) {
    INFO(law);
    CHECK_NOTHROW(convert(law));
  }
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
  const Model model = read_model_text(sbml_to_yaml(file));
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
  const std::string function = element("functionDefinition", "id='f'", math("lambda(a, b, a >= b)"));
  const std::string flags = "initialValue='false' persistent='true'";
  const std::string package =
      Network{}.root + " xmlns:{0}='http://www.sbml.org/sbml/level3/version1/{0}/version1' {0}:required='true'";
  check_faults(
      [&](const std::string& text) {
        run(read_model(scratch.write("model.xml", text)), {.paths = 2, .backend = "cpu"});
      },
      {{Network{.root = fmt::format(fmt::runtime(package), "comp")}.text(), "2:0", "package 'comp'"},
       {Network{.root = fmt::format(fmt::runtime(package), "novel")}.text(), "2:0", "package 'novel'"},
       {"<?xml version='1.0' encoding='UTF-8'?>\n<sbml xmlns='http://www.sbml.org/sbml/level1' level='1' version='2'/>",
        "2:0", "Level 1"},
       {Network{.model = "conversionFactor='k'", .parameters = k}.text(), "3:0", "conversion factor"},
       {Network{.cell = "constant='true'", .law = "cell"}.text(), "5:0", "'cell' has no size"},
       {Network{.species = species("A", "")}.text(), "6:0", "'A' has no initial amount"},
       {Network{.species = species("A", "initialAmount='1'", false), .rules = rule("cell", "time")}.text(), "6:0",
        "changing compartment"},
       {Network{.parameters = "<parameter id='k' constant='true'/>", .law = "k"}.text(), "7:0", "'k' has no value"},
       {Network{.parameters = variable("X")}.text(), "7:0", "given twice"},
       {Network{.starts = start("X", "2.5")}.text(), "8:0", "whole"},
       {Network{.rules = element("algebraicRule", "", math("X"))}.text(), "9:0", "algebraic rule"},
       {Network{.parameters = k, .rules = element("rateRule", "variable='k'", math("1"))}.text(), "9:0", "rate rule"},
       {Network{.rules = list_of("Nonsense", "")}.text(), "9:0", "not valid SBML"},
       {Network{.reaction = "reversible='true'"}.text(), "10:0", "reversible reaction 'decay'"},
       {in_level_2({.law = "cell*(X - 2)/3"}).text(), "10:0", "reversible"},
       {Network{.root = in_level_2({}).root, .reaction = "reversible='true'", .reactant = ""}.text(), "10:0",
        "reversible"},
       {Network{.root = in_level_2({}).root, .reaction = "fast='true'", .reactant = ""}.text(), "10:0", "fast"},
       {Network{.law = ""}.text(), "10:0", "no kinetic law"},
       {Network{.reactant = "stoichiometry='1.5' constant='true'"}.text(), "11:0", "stoichiometry 1.5"},
       {Network{.reactant = "constant='true'"}.text(), "11:0", "is missing"},
       {Network{.rules = rule("n", "2"), .reactant = "id='n' constant='false'"}.text(), "11:0",
        "variable stoichiometry"},
       {Network{.rules = rule("X", "2")}.text(), "11:0", "set by a rule"},
       {Network{.law = "delay(X, 1)"}.text(), "12:0", "delay"},
       {Network{.law = "rateOf(X)"}.text(), "12:0", "rateOf"},
       {Network{.law = "normal(0, 1)"}.text(), "12:0", "normal"},
       {Network{.law = "q"}.text(), "12:0", "does not define 'q'"},
       {Network{.events = event("X > 1", {{"X", "0"}}, flags, true, element("delay", "", math("1")))}.text(), "14:0",
        "delay"},
       {Network{.events = event("X > 1", {{"X", "0"}}, flags, true, element("priority", "", math("1")))}.text(), "14:0",
        "priority"},
       {Network{.events = event("sin(time) > 0", {{"X", "0"}})}.text(), "14:0", "time through 'sin'"},
       {Network{.events = event("time - 1 >= 2", {{"X", "0"}})}.text(), "14:0", "time through 'minus'"},
       {Network{.functions = function, .events = event("f(time, 1)", {{"X", "0"}})}.text(), "14:0", "through 'f'"},
       {Network{.starts = start("X", "1e-15*cell")}.text(), "8:0", "rounds to 0"},
       {Network{}.text().insert(Network{}.text().find("<listOfReactions"),
                                list_of("Constraints", element("constraint", "", math("X > 0")))),
        "10:0", "constraint"},
       {repeated("<a>", 1000), "0:0", "nested"}});
}

}  // namespace mcsim::test
