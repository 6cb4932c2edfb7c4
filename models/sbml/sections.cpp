#include "models/sbml/sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/sbml/evaluate.hpp"

namespace mcsim::sbml {
namespace {

std::set<std::string> needs_of(const Variable& variable) {
  return variable.value ? names_in(*variable.value) : std::set<std::string>{};
}

/// Gives each variable after those that its value reads. Chains may be long, so this does not recurse.
std::vector<Variable*> in_order(Scenario& scenario, Report& report) {
  std::vector<Variable*> order;
  std::map<const Variable*, bool> is_done;
  for (Variable& root : scenario.variables) {
    std::vector<std::pair<Variable*, std::set<std::string>>> open;
    if (is_done.emplace(&root, false).second) open.emplace_back(&root, needs_of(root));
    while (!open.empty()) {
      auto& [variable, needs] = open.back();
      if (needs.empty()) {
        is_done[variable] = true;
        variable->order = order.size();
        order.push_back(variable);
        open.pop_back();
        continue;
      }
      Variable& need = scenario.at(needs.extract(needs.begin()).value());
      if (is_done.emplace(&need, false).second) {
        open.emplace_back(&need, needs_of(need));
      } else if (!is_done[&need]) {
        report.fault(variable->line,
                     fmt::format("the value of '{}' depends on itself, through '{}'", variable->name, need.name));
      }
    }
  }
  return order;
}

/// A parameter can read only parameters, and must be a number. An input can also draw, and read inputs.
Variable::Section section_of_constant(const Variable& constant, const Scenario& scenario) {
  using enum Variable::Section;
  if (!constant.value || std::isnan(constant.start)) return Let;
  if (scenario.reads_time(*constant.value)) return State;
  Variable::Section section = scenario.draws(*constant.value) ? Inputs : Parameters;
  for (const std::string& name : needs_of(constant)) {
    const Variable::Section read = scenario.at(name).section;
    if (read == State || read == Let) return State;
    if (read == Inputs) section = Inputs;
  }
  return section;
}

void classify(Variable& variable, const Scenario& scenario) {
  using enum Variable::Section;
  const bool has_start = variable.value && variable.section != Functions;
  variable.start = has_start ? evaluate(*variable.value, scenario) : std::nan("");
  variable.varies = variable.section == State;
  if (variable.section == Parameters) {
    variable.section = section_of_constant(variable, scenario);
    // As a let, it would follow what it was only to start from.
    const bool would_move = variable.value && (scenario.varies(*variable.value) || scenario.draws(*variable.value));
    if (variable.section == Let && would_move) variable.value = number(variable.start);
  } else if (variable.section != State && variable.value) {
    variable.varies = scenario.varies(*variable.value);
    variable.reads_time = scenario.reads_time(*variable.value);
    variable.draws = scenario.draws(*variable.value);
  }
}

/// Gives the variables that the model's own math reads, or that move.
std::set<std::string> needed_names(const Scenario& scenario) {
  std::set<std::string> needed;
  for (const Variable& variable : scenario.variables) {
    if (variable.section == Variable::Section::State) needed.insert(variable.name);
    needed.merge(needs_of(variable));
    if (variable.rate) needed.merge(names_in(*variable.rate));
  }
  for (const Scenario::Reaction& reaction : scenario.reactions) {
    for (const auto* side : {&reaction.reactants, &reaction.products}) {
      for (const Scenario::Term& term : *side) needed.merge(names_in(term.coefficient));
    }
  }
  for (const Scenario::Event& event : scenario.events) {
    for (const auto& part : {std::optional(event.when), event.delay, event.priority}) {
      if (part) needed.merge(names_in(*part));
    }
    for (const Scenario::Assignment& one : event.assignments) needed.merge(names_in(one.value * one.factor));
  }
  return needed;
}

void check_missing_values(Scenario& scenario, Report& report) {
  // What an algebraic rule or a package would have set is not missing.
  const bool is_refused = report.has(Piece::Fault);
  const std::set<std::string> needed = needed_names(scenario);
  for (Variable& variable : scenario.variables) {
    const bool is_needed = needed.contains(variable.name);
    if (variable.is_guessed && is_needed) {
      report.add(Piece::Notice, variable.line, fmt::format("compartment '{}' has no size, so it is 1", variable.id));
    }
    if (variable.value) continue;
    if (is_needed && !is_refused) report.fault(variable.line, variable.if_missing);
    variable.value = number(variable.start);
    variable.comment = "the SBML file gives no value";
  }
}

void refuse_continual_draws(const Scenario& scenario, Report& report) {
  const auto check = [&](const Math& math, unsigned line) {
    bool draws = false;
    for_each_node(math, [&](const Math& node) {
      draws = draws || node.kind == Math::Kind::Draw || (node.kind == Math::Kind::Call && scenario.at(node.name).draws);
    });
    if (!draws) return;
    report.refuse(line, "a draw in a rule, a kinetic law or a trigger",
                  "it would be drawn anew at every instant: draw in an initial assignment or an event");
  };
  for (const Variable& variable : scenario.variables) {
    if (variable.section == Variable::Section::Let) check(variable.value.value(), variable.line);
    if (variable.rate) check(*variable.rate, variable.rate_line);
  }
  for (const Scenario::Event& event : scenario.events) check(event.when, event.line);
}

}  // namespace

void choose_sections(Scenario& scenario, Report& report) {
  for (Variable* variable : in_order(scenario, report)) classify(*variable, scenario);
  check_missing_values(scenario, report);
  refuse_continual_draws(scenario, report);
}

}  // namespace mcsim::sbml
