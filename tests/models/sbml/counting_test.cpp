// Which files are counted in molecules, how their laws are split, and how they are scaled.
#include <cmath>
#include <tuple>

#include "engine/result/findings.hpp"
#include "tests/models/sbml/network.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

/// X turns into Y, in Level 2. E is a catalyst, and Free is what Y leaves of 20.
std::string conversion(const std::string& law, const std::string& flag = "") {
  Network network = in_level_2(
      {.functions = element("functionDefinition", "id='f'", math("lambda(a, b, a - b)")),
       .species = species("Y", "initialAmount='0'") + species("E", "initialAmount='1'") + species("Free", ""),
       .parameters = variable("v") + variable("minus", -1) + variable("off", 0),
       .rules = rule("v", "X - Y") + rule("Free", "20 - Y"),
       .law = law,
       .products = "<speciesReference species='Y'/>"});
  network.reaction = flag;
  return network.text();
}

std::vector<std::string> propensities(const std::string& sbml) {
  const std::string yaml = yaml_of(sbml);
  const std::regex key("propensity: (.*)");
  std::vector<std::string> found;
  for (auto at = std::sregex_iterator(yaml.begin(), yaml.end(), key); at != std::sregex_iterator(); ++at) {
    found.push_back((*at)[1]);
  }
  return found;
}

Model used(const std::string& sbml, const std::string& rest, const std::string& scale = "") {
  const Scratch scratch;
  const std::string file = scratch.write("model.xml", sbml);
  return read_model_text(
      fmt::format("use: {{file: {}{}}}\n{}", file, scale.empty() ? "" : ", molecules_per_unit: " + scale, rest));
}

std::string in_units(const std::string& unit) {
  std::string text = in_level_2({.law = "0.1*X"}).text();
  return text.insert(
      text.find("<listOfComp"),
      list_of("UnitDefinitions", element("unitDefinition", "id='substance'", list_of("Units", element("unit", unit)))));
}

}  // namespace

TEST_CASE("a net rate becomes two reactions, in any spelling") {
  const std::vector<std::string> cases[] = {{"E*(2*X - 3*Y)", "E*(2*X)", "E*(3*Y)"},
                                            {"v", "X", "Y"},
                                            {"E*v", "E*X", "E*Y"},
                                            {"E*f(X, Y)/(1 + X)", "E*X/(1 + X)", "E*Y/(1 + X)"},
                                            {"X*(X - 1)/2 - Y", "X*(X - 1)/2", "Y"},
                                            {"X*(20 - Y) - Y", "X*(20 - Y)", "Y"},
                                            {"X*Free - Y", "X*Free", "Y"},
                                            {"X - off*Y", "X", "off*Y"}};
  for (const std::vector<std::string>& one : cases) {
    for (const char* flag : {"", "reversible='true'", "reversible='false'"}) {
      CAPTURE(one[0], flag);
      CHECK(propensities(conversion(one[0], flag)) == std::vector{one[1], one[2]});
    }
  }
}

TEST_CASE("the two directions have the right spread") {
  // Each of 10 molecules is a two-state chain that has long settled, so Y is binomial with p = 1/4.
  constexpr std::uint64_t kPaths = 4000;
  for (const char* law : {"X + minus*3*Y", "-E*(3*Y - X)", "piecewise(X - 3*Y, E > 0, 0)"}) {
    INFO(law);
    const Values means = values_of(conversion(law), "Y, Y == 0", kPaths);
    const double none = std::pow(0.75, 10);
    CHECK(std::abs(means.at(0) - 2.5) < 4.9 * std::sqrt(1.875 / kPaths));
    CHECK(std::abs(means.at(1) - none) < 4.9 * std::sqrt(none * (1 - none) / kPaths));
  }
}

TEST_CASE("a law that runs one way stays whole, whatever its flag") {
  for (const char* law : {"X*(X - 1)/2", "X*X - X", "X*(20 - Y)", "X*Free", "X*(100 - 2*Y)*(99 - 2*Y)", "X*(1 - X/100)",
                          "X*exp(-Y)", "X/(1 + Y)"}) {
    for (const char* flag : {"", "reversible='true'", "reversible='false'"}) {
      CAPTURE(law, flag);
      const Model model = used(conversion(law, flag), "");
      CHECK((model.reactions.size() == 1 && model.run.method == Method::Default && model.notices.empty()));
    }
  }
}

TEST_CASE("a file that cannot be counted runs by ode and says so, and ssa refuses it") {
  const std::string scale = "molecules_per_unit: N";
  const std::tuple<std::string, const char*, std::string> cases[] = {
      {in_units("kind='mole' scale='-6'"), "moles", scale},
      {Network{.model = "substanceUnits='mole'"}.text(), "moles", scale},
      {Network{.starts = start("X", "2.5")}.text(), "starts at 2.5", scale},
      {Network{.starts = start("X", "1e-15*cell")}.text(), "starts at 2e-15", scale},
      {Network{.events = event("time >= 1", {{"X", "0.5"}})}.text(), "an event sets 'X'", scale},
      {Network{.reactant = "stoichiometry='1.5' constant='true'"}.text(), "fixed whole number",
       "hint: write 'method: ode'"},
      {conversion("ln(X/(Y + 1))", "reversible='true'"), "can be negative", "hint: write 'method: ode'"},
      {conversion("-X", "reversible='false'"), "can be negative", "hint: write 'method: ode'"}};
  for (const auto& [sbml, reason, line_to_add] : cases) {
    INFO(reason);
    const Model model = used(sbml, "");
    CHECK(model.run.method == Method::Ode);
    check_says(model.notices.at(0), reason);
    CHECK(read_model_text(yaml_of(sbml)).run.method == Method::Ode);
    CHECK(used(sbml, kByOde).notices.empty());
    for (const std::string method : {"ssa", "tau_leap"}) {
      const std::string error = error_of([&, &file = sbml] { used(file, "run: {method: " + method + "}"); });
      check_says(error, reason);
      check_says(error, line_to_add);
    }
  }
  CHECK(used(in_units("kind='item'"), "").run.method == Method::Default);
  CHECK(used(in_units("kind='mole' multiplier='1.66054e-24'"), "").run.method == Method::Default);
}

TEST_CASE("a countable file has its exact rate equations, and fails under ssa if its law goes wrong") {
  check_solved(values_of(conversion("0.1*(X - 3*Y)"), "Y", 2, kByOde), {2.5 * (1 - std::exp(-4))});
  check_solved(values_of(Network{.law = "2"}.text(), "X", 2, kByOde), {-10});
  check_says(error_of([&] { values_of(Network{.law = "20"}.text(), "X"); }), "decay");
  check_says(error_of([&] { values_of(Network{.law = "X - 5.5"}.text(), "X", 20); }), "negative");
}

TEST_CASE("molecules_per_unit scales the species, and leaves the rest in the file's units") {
  const std::string text = Network{.model = "substanceUnits='mole'",
                                   .species = species("A", "initialConcentration='0.25'", false, true),
                                   .parameters = variable("seen"),
                                   .starts = start("X", "1.001"),
                                   .rules = rule("seen", "A + 1"),
                                   .law = "0.8*X*X*A",
                                   .events = event("time >= 10", {{"A", "2"}})}
                               .text();
  const auto means = [&](const std::string& scale, const std::string& method) {
    const Model model =
        used(text, "time: {end: 10}\noutputs: {all: '[at(X, 0), X, A, seen]'}\nrun: {method: " + method + "}", scale);
    Values values;
    for (const OutputResult& output : run(model, {.paths = 400, .backend = "cpu"}).outputs)
      values.push_back(output.estimates.at(0).mean);
    return values;
  };
  // x' = -0.2 x^2 takes 1 to 1/3.
  check_solved(means("300", "ode"), {300, 100, 1200, 3});
  // The count's variance is below the 200 firings, and its mean is within 1 of the rate equation's.
  CHECK(std::abs(means("3*100", "ssa").at(1) - 100) < 1 + 4.9 * std::sqrt(200.0 / 400));
  check_says(used(text, "", "0.1").notices.at(0), "rounds to 0");
  for (const char* bad : {"0", "-1", "[1]", "1 +"}) CHECK_THROWS_AS(used(text, "", bad), InputError);
  check_says(error_of([&] { read_model_text("use: {file: gbm, molecules_per_unit: 2}"); }), "only an SBML file");
}

TEST_CASE("few paths are suggested only where nothing is random") {
  const auto paths = [](const std::string& sbml, const std::string& rest) {
    return run(used(sbml, rest + "\ntime: {end: 0.01}"), {.backend = "cpu"}).paths;
  };
  CHECK(paths(in_units("kind='mole'"), "") == 2);
  CHECK(paths(in_units("kind='mole'"), "inputs: {cell: 'uniform(1, 2)'}") == 10'000);
  CHECK(paths(in_units("kind='item'"), "") == 10'000);
  CHECK(paths(in_units("kind='item'"), "run: {method: ode}") == 2);
}

TEST_CASE("the imported YAML gives the bits that the file gives") {
  const Scratch scratch;
  for (const std::string& sbml : {conversion("X - 3*Y"), in_units("kind='mole'")}) {
    const std::string file = scratch.write("model.xml", sbml);
    const RunOptions options{.paths = 8, .backend = "cpu"};
    CHECK(digest(run(read_model_text(yaml_of(sbml)), options)) == digest(run(read_model(file), options)));
  }
}

}  // namespace mcsim::test
