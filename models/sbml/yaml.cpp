#include "models/sbml/yaml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/sbml/events.hpp"
#include "models/sbml/formula.hpp"
#include "models/sbml/lines.hpp"

namespace mcsim::sbml {
namespace {

std::string in_quotes(std::string_view words) {
  std::string result = "\"";
  for (const char c : one_line(words)) result.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
  return result + '"';
}

Line entry(const Variable& variable) {
  std::string key = variable.name;
  if (variable.section == Variable::Section::Functions) {
    std::string arguments;
    for (const std::string& argument : variable.arguments) arguments += (arguments.empty() ? "" : ", ") + argument;
    key += "(" + arguments + ")";
  }
  const std::string note = variable.comment == variable.name ? "" : comment(variable.comment);
  return {fmt::format("  {}: {}{}", key, formula(variable.value.value()), note), variable.line};
}

bool is_spare_rate(const Variable& variable) { return variable.role == Variable::Role::Rate && !variable.is_read; }

Lines entries(const Scenario& scenario, Variable::Section section) {
  Lines lines;
  Lines rates = {
      {"  # The rates of the reactions, for outputs to read. Nothing else reads these copies.", scenario.line}};
  for (const Variable& variable : scenario.variables) {
    if (variable.section == section) (is_spare_rate(variable) ? rates : lines).push_back(entry(variable));
  }
  if (rates.size() > 1) lines.insert(lines.end(), rates.begin(), rates.end());
  return lines;
}

Lines equations(const Scenario& scenario) {
  Lines lines;
  for (const Variable& variable : scenario.variables) {
    if (!variable.rate) continue;
    lines.push_back({fmt::format("  d{}: {}*dt", variable.name, as_factor(*variable.rate)), variable.rate_line});
  }
  return lines;
}

std::string equation_side(const std::vector<Scenario::Term>& terms) {
  std::string side;
  for (const auto& [species, coefficient] : terms) {
    if (!side.empty()) side += " + ";
    const bool is_plain =
        coefficient.kind == Math::Kind::Number && coefficient.number >= 1e-3 && coefficient.number <= 1e4;
    if (!coefficient.is_number(1)) side += is_plain ? formula(coefficient) + " " : "(" + formula(coefficient) + ") ";
    side += species;
  }
  return side.empty() ? "0" : side;
}

Lines reaction_lines(const Scenario& scenario) {
  Lines lines;
  for (const Scenario::Reaction& reaction : scenario.reactions) {
    lines.push_back({fmt::format("  {}:{}", reaction.name, comment(reaction.comment)), reaction.line});
    lines.push_back(
        {fmt::format("    equation: {} -> {}", equation_side(reaction.reactants), equation_side(reaction.products)),
         reaction.line});
    lines.push_back({"    propensity: " + formula(reaction.propensity), reaction.law_line});
  }
  return lines;
}

/// Suggests the species and what rate rules move; or else what varies; or else all values.
Lines output_lines(const Scenario& scenario) {
  Lines lines;
  for (int choice = 0; choice < 3 && lines.empty(); ++choice) {
    for (const Variable& one : scenario.variables) {
      const bool is_chosen = choice == 0 ? one.role == Variable::Role::Species || one.rate : choice == 2 || one.varies;
      if (!is_chosen || one.id.empty() || !(one.varies || std::isfinite(one.start))) continue;
      lines.push_back({fmt::format("  {}: {}", is_reserved(one.id) ? in_quotes(one.id) : one.id, one.name), one.line});
    }
  }
  return lines.empty() ? Lines{{"  end: t", scenario.line}} : lines;
}

/// Events of equal priority fire in a random order.
bool is_left_to_chance(const Scenario& scenario) {
  const auto draws = [&](const std::optional<Math>& math) { return math && scenario.draws(*math); };
  int priorities = 0;
  for (const Scenario::Event& event : scenario.events) {
    priorities += event.priority ? 1 : 0;
    if (priorities > 1 || draws(event.delay)) return true;
    if (std::ranges::any_of(event.assignments, draws, &Scenario::Assignment::value)) return true;
  }
  return std::ranges::any_of(scenario.variables, draws, &Variable::value);
}

Lines run_lines(const Scenario& scenario, const Report& report) {
  const bool fires = report.is_countable() && !scenario.reactions.empty();
  Lines lines;
  for (const auto& [kind, line, text] : report.entries()) {
    if (kind != Piece::NotInCounts && kind != Piece::NotInFirings) continue;
    lines.push_back(
        {fmt::format("  # The file cannot be counted in molecules: {} (line {}).", one_line(text), line), line});
  }
  if (!fires) lines.push_back({"  method: ode", scenario.line});
  lines.push_back({fires || is_left_to_chance(scenario) ? "  paths: 10000" : "  paths: 2  # nothing is random"});
  return lines;
}

}  // namespace

void write_yaml(Scenario& scenario, Report& report) {
  using enum Variable::Section;
  const bool is_in_molecules = scenario.is_scaled || (report.is_countable() && !scenario.reactions.empty());
  Lines lines = {{fmt::format("# Converted from SBML. Every species is an amount, in {}.",
                              is_in_molecules ? "molecules" : "the file's own units")}};
  for (const auto& [kind, line, text] : report.entries()) {
    if (kind == Piece::Notice) lines.push_back({fmt::format("# Line {}: {}.", line, one_line(text))});
  }
  if (!scenario.title.empty()) lines.push_back({"name: " + in_quotes(scenario.title), scenario.line});
  if (!scenario.description.empty())
    lines.push_back({"description: " + in_quotes(scenario.description), scenario.line});
  const auto add = [&](const char* heading, const Lines& section) {
    if (section.empty()) return;
    lines.push_back({heading, section[0].source});
    lines.insert(lines.end(), section.begin(), section.end());
  };
  add("parameters:", entries(scenario, Parameters));
  add("functions:", entries(scenario, Functions));
  add("inputs:", entries(scenario, Inputs));
  add("state:", entries(scenario, State));
  add("sde:", equations(scenario));
  add("reactions:", reaction_lines(scenario));
  add("events:", event_lines(scenario));
  add("let:", entries(scenario, Let));
  add("time:", {{"  end: 100  # SBML does not say how long to run: edit this"}});
  lines.push_back(
      {R"yaml(# The values at the end. For a series, write X: {value: X, at: "linspace(0, 100, 11)"}.)yaml"});
  add("outputs:", output_lines(scenario));
  add("run:", run_lines(scenario, report));
  for (Line& line : lines) report.add(Piece::Yaml, line.source, std::move(line.text));
}

}  // namespace mcsim::sbml
