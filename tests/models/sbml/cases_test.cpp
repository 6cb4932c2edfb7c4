// Files that are easy to misread in silence, or to refuse for no good reason.
#include <cmath>

#include "tests/models/sbml/network.hpp"

namespace mcsim::test {
namespace {

constexpr std::uint64_t kCasePaths = 4000;

void check_mean(const std::string& sbml, const std::string& value, double mean, double variance) {
  CHECK(std::abs(values_of(sbml, value, kCasePaths).at(0) - mean) < 4.9 * std::sqrt(variance / kCasePaths));
}

void check_survivors(const std::string& sbml, const std::string& value, double count, double chance) {
  check_mean(sbml, value, count * chance, count * chance * (1 - chance));
}

}  // namespace

TEST_CASE("a function whose annotation names a law draws from it") {
  const std::string annotation =
      "<annotation><distribution xmlns='http://sbml.org/annotations/distribution' "
      "definition='http://en.wikipedia.org/wiki/Uniform_distribution_(continuous)'/></annotation>";
  const Network network{
      .functions = element("functionDefinition", "id='uniform'", annotation + math("lambda(a, b, (a + b)/2)")),
      .parameters = "<parameter id='k' constant='false'/>",
      .starts = start("k", "uniform(0, 10)")};
  check_says(yaml_of(network.text()), "'uniform' draws");
  check_mean(network.text(), "k^2", 100.0 / 3, 2000 - 10000.0 / 9);
}

TEST_CASE("a large concentration gives a count that is whole but for rounding") {
  const Network network{.cell = "size='1.1' constant='true'",
                        .species = species("Y", "initialConcentration='110000000'", false),
                        .products = "<speciesReference species='Y' stoichiometry='1' constant='true'/>"};
  CHECK(values_of(network.text(), "Y", 2, "time: {end: 1}\nrun: {method: ssa}") == Values{121'000'000});
}

TEST_CASE("layout changes nothing") {
  Network network = in_level_2({.law = "0.1*X"});
  network.root += " xmlns:layout='http://www.sbml.org/sbml/level3/version1/layout/version1' layout:required='false'";
  std::string text = network.text();
  check_survivors(text.insert(text.find("</model>"), "<layout:listOfLayouts/>"), "X", 10, std::exp(-1));
}

TEST_CASE("logic gives 0 or 1") {
  const Network network{.parameters = variable("both") + variable("either"),
                        .rules = rule("both", "and(2, 3)") + rule("either", "or(0, 3)")};
  CHECK(values_of(network.text(), "both, either") == Values{1, 1});
}

TEST_CASE("micromoles are not molecules") {
  std::string text = in_level_2({}).text();
  text.insert(text.find("<listOfComp"),
              list_of("UnitDefinitions",
                      element("unitDefinition", "id='substance'", list_of("Units", "<unit kind='mole' scale='-6'/>"))));
  check_says(error_of([&] { values_of(text, "t", 2, "time: {end: 1}\nrun: {method: ssa}"); }), "molecules_per_unit");
}

TEST_CASE("a delayed event resets a count") {
  const Network network{.law = "0.4*X",
                        .events = event("time >= 7", {{"X", "70"}}, "initialValue='false' persistent='true'", true,
                                        element("delay", "", math("1")))};
  check_survivors(network.text(), "X", 70, std::exp(-0.8));
}

TEST_CASE("a reaction that is flagged reversible may run one way") {
  check_survivors(Network{.reaction = "reversible='true'", .law = "0.09*X"}.text(), "X", 10, std::exp(-0.9));
}

TEST_CASE("reversible mass action is a two-state chain for each molecule") {
  const Network network{.species = species("Y", "initialAmount='0'"),
                        .reaction = "reversible='true'",
                        .law = "0.18*X - 0.06*Y",
                        .products = "<speciesReference species='Y' stoichiometry='1' constant='true'/>"};
  check_survivors(network.text(), "Y", 10, 0.75 * (1 - std::exp(-2.4)));
}

TEST_CASE("Level 3's flags may be left out") {
  const Network network{.cell = "size='1'",
                        .species = "<species id='Y' compartment='cell' initialAmount='0'/>",
                        .parameters = "<parameter id='k' value='0.1'/>",
                        .reaction = "",
                        .reactant = "",
                        .law = "k*X",
                        .products = "<speciesReference species='Y'/>"};
  check_survivors(network.text(), "Y", 10, 1 - std::exp(-1));
}

TEST_CASE("triggers are tested between two events") {
  const std::string flags = "initialValue='true' persistent='true'";
  const std::string add_one = event("time >= 1", {{"x", "x + 1"}}, flags, false);
  const Network network{.parameters = variable("x") + variable("seen"),
                        .events = add_one + add_one + event("x == 1", {{"seen", "1"}}, flags)};
  CHECK(values_of(network.text(), "x, seen") == Values{2, 1});
}

}  // namespace mcsim::test
