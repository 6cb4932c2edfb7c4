#include "models/read/mentions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "models/read/for_each_expr.hpp"

namespace mcsim {
namespace {

template <class Part>
std::set<std::string> names_in(const Part& part) {
  std::set<std::string> names;
  for_each_expr(part, [&](const Expr& node) {
    if (node.kind == Expr::Kind::Name) names.insert(node.name);
  });
  return names;
}

/// Adds the names that the definitions of these names mention, and so on.
std::set<std::string> with_names_behind(std::set<std::string> names,
                                        const std::multimap<std::string, Expr>& definitions) {
  for (std::vector<std::string> unopened(names.begin(), names.end()); !unopened.empty();) {
    const auto [first, last] = definitions.equal_range(unopened.back());
    unopened.pop_back();
    for (auto definition = first; definition != last; ++definition) {
      for (const std::string& name : names_in(definition->second)) {
        if (names.insert(name).second) unopened.push_back(name);
      }
    }
  }
  return names;
}

/// Returns the names that paths can depend on: those of the model's other sections, and of the parameters behind them.
std::set<std::string> names_in_force(Model model) {
  const Sweep sweep = std::exchange(model.sweep, std::nullopt).value_or(Sweep{});
  std::multimap<std::string, Expr> definitions;
  for (const Parameter& parameter : std::exchange(model.parameters, {})) {
    definitions.emplace(parameter.name, parameter.value.expr);
  }
  for (const Named& entry : sweep.grid) definitions.erase(entry.name);
  for (const Named& entry : sweep.columns) definitions.erase(entry.name);
  for (const Named& entry : sweep.ranges) definitions.erase(entry.name);
  for (const std::vector<Definition>& point : sweep.points) {
    for (const Definition& entry : point) definitions.emplace(entry.name, entry.value);
  }
  return with_names_behind(mentioned_names(model), definitions);
}

}  // namespace

std::set<std::string> mentioned_names(const Model& model) {
  std::set<std::string> names = names_in(model);
  if (!model.sweep) return names;
  const auto add = [&](const auto& entries) {
    for (const Named& entry : entries) names.insert(entry.name);
  };
  add(model.sweep->grid);
  add(model.sweep->columns);
  add(model.sweep->ranges);
  for (const auto& point : model.sweep->points) add(point);
  return names;
}

std::set<std::string> mentioned_names(const Expr& expr) { return names_in(expr); }

bool paths_depend_on(Model model, const std::vector<std::string>& parameters) {
  std::multimap<std::string, Expr> definitions;
  for (const Parameter& entry : std::exchange(model.parameters, {})) definitions.emplace(entry.name, entry.value.expr);
  for (const Definition& entry : std::exchange(model.lets, {})) definitions.emplace(entry.name, entry.value);
  model.outputs.clear();
  model.derived.clear();
  model.sweep.reset();
  const std::set<std::string> used = with_names_behind(mentioned_names(model), definitions);
  return std::ranges::any_of(parameters, [&](const std::string& name) { return used.contains(name); });
}

std::vector<std::string> sweep_warnings(const Model& model, bool with_positions) {
  if (!model.sweep) return {};
  std::set<std::string> passed = names_in_force(model);
  std::vector<std::string> warnings;
  const auto check = [&](const auto& entries) {
    for (const Named& entry : entries) {
      if (entry.name.empty() || !passed.insert(entry.name).second) continue;
      warnings.push_back(fmt::format("{}the sweep varies '{}', which nothing uses, so it changes no result",
                                     with_positions ? to_string(entry.at) + ": " : "", entry.name));
    }
  };
  check(model.sweep->grid);
  check(model.sweep->columns);
  check(model.sweep->ranges);
  for (const std::vector<Definition>& point : model.sweep->points) check(point);
  return warnings;
}

}  // namespace mcsim
