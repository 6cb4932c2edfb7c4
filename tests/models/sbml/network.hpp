// Builds small SBML files, and runs them.
#pragma once

#include <fmt/core.h>
#include <sbml/math/L3Parser.h>
#include <sbml/math/MathML.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <regex>
#include <string>
#include <vector>

#include "models/read/sbml.hpp"
#include "tests/models/sbml/scratch.hpp"

LIBSBML_CPP_NAMESPACE_USE;  // some builds of libSBML have a namespace

namespace mcsim::test {

/// MathML on one line, from libSBML's formulas. `time` is the symbol, and draw_normal(0, 1) is that of `distrib`.
inline std::string math(const std::string& formula) {
  const std::unique_ptr<ASTNode> tree(SBML_parseL3Formula(formula.c_str()));
  REQUIRE(tree != nullptr);
  std::string text = writeMathMLToStdString(tree.get());
  std::ranges::replace(text, '\n', ' ');
  const std::string draw =
      "<csymbol encoding='text' definitionURL='http://www.sbml.org/sbml/symbols/distrib/$1'>$1</csymbol>";
  return std::regex_replace(text.substr(text.find("<math")), std::regex("<ci> draw_(\\w+) </ci>"), draw);
}

inline std::string element(const std::string& tag, const std::string& attributes, const std::string& content = "") {
  return fmt::format("<{0} {1}>{2}</{0}>", tag, attributes, content);
}
inline std::string list_of(const std::string& what, const std::string& content) {
  return element("listOf" + what, "", content);
}
inline std::string rule(const std::string& id, const std::string& formula) {
  return element("assignmentRule", "variable='" + id + "'", math(formula));
}
inline std::string rate_rule(const std::string& id, const std::string& formula) {
  return element("rateRule", "variable='" + id + "'", math(formula));
}
inline std::string start(const std::string& id, const std::string& formula) {
  return element("initialAssignment", "symbol='" + id + "'", math(formula));
}
inline std::string variable(const std::string& id, double value = 0) {
  return element("parameter", fmt::format("id='{}' value='{}' constant='false'", id, value));
}
inline std::string species(const std::string& id, const std::string& start, bool amount = true, bool boundary = false) {
  return element(
      "species",
      fmt::format("id='{}' compartment='cell' {} hasOnlySubstanceUnits='{}' boundaryCondition='{}' constant='false'",
                  id, start, amount, boundary));
}
inline std::string event(const std::string& trigger, const std::map<std::string, std::string>& assignments,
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
  std::string products{};  ///< These stand on the reactant's line.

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
        list_of("Reactants", element("speciesReference", "species='X' " + reactant)) + optional("Products", products),
        law.empty() ? "" : element("kineticLaw", "", math(law) + locals), optional("Events", events));
  }
};

inline Network in_level_2(Network network) {
  network.root = "xmlns='http://www.sbml.org/sbml/level2/version4' level='2' version='4'";
  network.reaction = network.reactant = "";
  return network;
}

/// The means of a list of expressions at t = 10.
inline std::vector<double> values_of(const std::string& sbml, const std::string& expressions, std::uint64_t paths = 2,
                                     const std::string& rest = "time: {end: 10}") {
  const Scratch scratch;
  const std::string file = scratch.write("model.xml", sbml);
  INFO(SbmlFile(file).yaml());
  const std::string yaml = fmt::format("use: {}\n{}\noutputs: {{all: '[{}]'}}", file, rest, expressions);
  std::vector<double> means;
  for (const OutputResult& output : run(read_model_text(yaml), {.paths = paths, .backend = "cpu"}).outputs) {
    means.push_back(output.estimates.at(0).mean);
  }
  return means;
}

using Values = std::vector<double>;

constexpr const char* kByOde = "time: {end: 10}\nrun: {method: ode}";

/// The solver's tolerance is 1e-8 a step.
inline void check_solved(const Values& values, const Values& expected) {
  REQUIRE(values.size() == expected.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    CAPTURE(i, values[i], expected[i]);
    CHECK(std::abs(values[i] - expected[i]) <= 1e-6 * std::abs(expected[i]));
  }
}

inline void check_says(const std::string& text, const std::string& words) {
  CAPTURE(text, words);
  CHECK(text.find(words) != std::string::npos);
}

/// Gives the message of what the action throws.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

inline std::string yaml_of(const std::string& sbml) { return SbmlFile(Scratch().write("model.xml", sbml)).yaml(); }

}  // namespace mcsim::test
