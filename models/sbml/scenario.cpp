#include "models/sbml/scenario.hpp"

#include <algorithm>

#include "models/sbml/formula.hpp"

namespace mcsim::sbml {
namespace {

bool is_reference(const Math& node) { return node.kind == Math::Kind::Name || node.kind == Math::Kind::Call; }

Math with_arguments(Math body, const std::vector<std::string>& names, const std::vector<Math>& values) {
  if (body.kind == Math::Kind::Argument) return values[std::ranges::find(names, body.name) - names.begin()];
  for (Math& arg : body.args) arg = with_arguments(std::move(arg), names, values);
  return body;
}

/// Tells whether the math has a node of the kind, or names a variable with the flag.
bool has(const Scenario& scenario, const Math& math, Math::Kind kind, bool Variable::*flag) {
  if (math.kind == kind || (is_reference(math) && scenario.at(math.name).*flag)) return true;
  return std::ranges::any_of(math.args, [&](const Math& arg) { return has(scenario, arg, kind, flag); });
}

}  // namespace

std::set<std::string> names_in(const Math& math) {
  std::set<std::string> names;
  for_each_node(math, [&](const Math& node) {
    if (is_reference(node)) names.insert(node.name);
  });
  return names;
}

std::string Scenario::fresh_name(std::string wanted) {
  while (is_reserved(wanted) || !reserve(wanted)) wanted += '_';
  return wanted;
}

Variable& Scenario::add(Variable variable) {
  places_[variable.name] = variables.size();
  return variables.emplace_back(std::move(variable));
}

std::vector<const Variable*> Scenario::reached_by(const Math& math) const {
  std::vector<const Variable*> reached;
  std::set<std::string> seen;
  const auto look_at = [&](const Math& part) {
    for (const std::string& name : names_in(part)) {
      if (seen.insert(name).second) reached.push_back(&at(name));
    }
  };
  look_at(math);
  for (std::size_t next = 0; next < reached.size();) {
    const Variable& one = *reached[next++];
    const bool is_formula = one.section == Variable::Section::Let || one.section == Variable::Section::Functions;
    if (is_formula && one.value) look_at(*one.value);
  }
  std::ranges::sort(reached, {}, &Variable::order);
  return reached;
}

std::optional<Math> Scenario::opened(const Math& math) const {
  if (!is_reference(math)) return {};
  const Variable& one = at(math.name);
  if (math.kind == Math::Kind::Call && one.value) return with_arguments(*one.value, one.arguments, math.args);
  return one.section == Variable::Section::Let ? one.value : std::nullopt;
}

bool Scenario::varies(const Math& math) const { return has(*this, math, Math::Kind::Time, &Variable::varies); }
bool Scenario::reads_time(const Math& math) const { return has(*this, math, Math::Kind::Time, &Variable::reads_time); }
bool Scenario::draws(const Math& math) const { return has(*this, math, Math::Kind::Draw, &Variable::draws); }

}  // namespace mcsim::sbml
