#include "models/read/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "models/read/firing_counts.hpp"
#include "models/read/mentions.hpp"
#include "models/read/values.hpp"

namespace mcsim {

std::filesystem::path Draft::path_of(const YamlNode& name) const {
  const std::string text = to_text(name);
  std::filesystem::path path = folder / text;
  if (!fence.empty()) {
    const std::filesystem::path inside = path.lexically_normal().lexically_relative(fence.lexically_normal());
    if (inside.empty() || *inside.begin() == "..") {
      throw InputError(name.at, fmt::format("'{}' is outside the folder {}", excerpt(text), fence.string()));
    }
  }
  std::error_code error;
  if (text.find('\0') == std::string::npos && std::filesystem::is_regular_file(path, error)) return path;
  const bool backslash = text.find('\\') != std::string::npos;
  throw InputError(name.at, fmt::format("there is no file '{}'", excerpt(path.string(), 300)),
                   backslash ? "write '/' between folders" : "a path is relative to the file that names it");
}

bool Draft::claim(std::string_view section, const Named& name) {
  const auto [found, added] = names_.try_emplace(name.name, Claim{section, name.at, files_, files_});
  if (added) return false;
  Claim& before = found->second;
  if (before.file == files_) {
    throw InputError(name.at, fmt::format("'{}' is defined twice: in '{}' on line {}, and in '{}' on line {}",
                                          excerpt(name.name), before.section, before.at.line, section, name.at.line));
  }
  const bool same_section = before.section == section;
  if (!same_section) remove(name.name);
  if (!same_section || section != "parameters") forget_inherited_expectations();
  before = {section, name.at, files_, before.first_file};
  return same_section;
}

bool Draft::claim_own(std::string_view section, const Named& name) {
  const auto [found, added] = own_names_.try_emplace({section, name.name}, files_);
  if (!added && found->second == files_) {
    throw InputError(name.at, fmt::format("'{}' is given twice in '{}'", excerpt(name.name), section));
  }
  found->second = files_;
  return !added;
}

void Draft::remove(const std::string& name) {
  const auto erase_from = [&](auto&... sections) {
    (std::erase_if(sections, [&](const Named& entry) { return entry.name == name; }), ...);
  };
  erase_from(model.parameters, model.tables, model.functions, model.inputs, model.state, model.lets, model.noise,
             model.tallies, model.conditional_means);
  // The used file's equation and correlations for the name go with it. The using file's own are read later.
  erase_from(model.sde);
  const bool had_equation = own_names_.erase({"sde", name}) > 0;
  if (had_equation) return;
  std::erase_if(model.correlations, [&](const Correlation& correlation) {
    return correlation.of.size() == 2 && (correlation.of[0].name == name || correlation.of[1].name == name);
  });
}

void Draft::release(std::string_view section, const std::string& name) {
  if (own_names_.erase({section, name}) == 0) {
    names_.erase(name);
    remove(name);
  }
  if (section != "outputs" && section != "derived" && section != "tallies") forget_inherited_expectations();
}

void Draft::refuse_drop(std::string_view section, const Named& name, const std::vector<std::string>& names) {
  throw InputError(
      name.at, fmt::format("null drops an entry, and no earlier file has '{}' in '{}'", excerpt(name.name), section),
      did_you_mean(name.name, names));
}

void Draft::forget_inherited_expectations() {
  if (expectations_forgotten_in_ == files_) return;
  expectations_forgotten_in_ = files_;
  for (Output& output : model.outputs) output.expect.reset();
  for (Derived& derived : model.derived) derived.expect.reset();
}

void Draft::check_equations() const {
  for (const Definition& equation : model.sde) {
    const auto found = names_.find(equation.name);
    if (found != names_.end() && found->second.section == "state") continue;
    std::vector<std::string> keys;
    keys.reserve(model.state.size());
    for (const Definition& variable : model.state) keys.push_back("d" + variable.name);
    const std::string nearest = did_you_mean("d" + equation.name, keys);
    const std::string name = excerpt(equation.name);
    throw InputError(
        equation.at, fmt::format("'d{0}' is the equation of '{0}', which is not in 'state'", name),
        nearest.empty() ? fmt::format("give its starting value, as in 'state: {{{}: 0}}'", name) : nearest);
  }
}

void Draft::check_reactions() const {
  if (steps_by_firings(model) && model.step) {
    throw InputError(model.reactions[0].at, "'reactions' cannot stand beside 'step'",
                     "'events' can change the state of a reaction network");
  }
  const auto check = [&](const Reaction::Term& term) {
    const auto found = names_.find(term.species.name);
    if (found != names_.end() && found->second.section == "state") return;
    std::vector<std::string> species;
    species.reserve(model.state.size());
    for (const Definition& variable : model.state) species.push_back(variable.name);
    const std::string name = excerpt(term.species.name);
    const std::string hint = found == names_.end()
                                 ? did_you_mean(term.species.name, species)
                                 : fmt::format("it is in '{}': move it, or use it in the rate", found->second.section);
    throw InputError(term.species.at, fmt::format("the species '{}' is not in 'state'", name),
                     hint.empty() ? fmt::format("give its starting count, as in 'state: {{{}: 0}}'", name) : hint);
  };
  for (const Reaction& reaction : model.reactions) {
    std::ranges::for_each(reaction.reactants, check);
    std::ranges::for_each(reaction.products, check);
  }
}

// A misspelt override would otherwise leave the used model's value in force without a word.
void Draft::check_added_parameters() const {
  if (files_ == 1) return;
  const std::set<std::string> mentioned = mentioned_names(model);
  for (const Parameter& parameter : model.parameters) {
    const int file = names_.at(parameter.name).first_file;
    if (file == 1 || mentioned.contains(parameter.name)) continue;
    std::vector<std::string> inherited;
    std::string all;
    for (const Parameter& other : model.parameters) {
      if (names_.at(other.name).first_file >= file) continue;
      inherited.push_back(other.name);
      all += (all.empty() ? "its parameters are: " : ", ") + other.name;
    }
    const std::string nearest = did_you_mean(parameter.name, inherited);
    // A file that is itself used, such as one of market data, may well hold more than this scenario needs.
    if (file < files_ && nearest.empty()) continue;
    throw InputError(parameter.at,
                     fmt::format("nothing uses the parameter '{}', and the model in 'use' has none of that name",
                                 excerpt(parameter.name)),
                     nearest.empty() ? excerpt(all, 300) : nearest);
  }
}

/// Where a later file has made a parameter an input, the used file's parameters that read it become inputs too.
void Draft::let_parameters_follow_inputs() {
  const auto replaced_input_read_by = [&](const Parameter& parameter) -> const Claim* {
    for (const std::string& name : mentioned_names(parameter.value.expr)) {
      const auto read = names_.find(name);
      if (read == names_.end() || read->second.section != "inputs") continue;
      if (read->second.file > names_.at(parameter.name).file) return &read->second;
    }
    return nullptr;
  };
  for (bool has_moved = files_ > 1; std::exchange(has_moved, false);) {
    std::erase_if(model.parameters, [&](const Parameter& parameter) {
      const Claim* input = replaced_input_read_by(parameter);
      if (input == nullptr) return false;
      Claim& own = names_.at(parameter.name);
      own = {input->section, own.at, input->file, own.first_file};
      model.inputs.push_back({{parameter.name, parameter.at}, parameter.value.expr});
      return has_moved = true;
    });
  }
}

Model Draft::finish() {
  if (model.outputs.empty()) {
    throw InputError(model.at, "the scenario has no 'outputs'", "say what to estimate, as in 'outputs: {x: normal()}'");
  }
  check_equations();
  check_reactions();
  check_added_parameters();
  let_parameters_follow_inputs();
  add_firing_counts(model);
  // A conditional mean is infinite until its first time, which is how a read that comes too early is caught.
  for (const ConditionalMean& mean : model.conditional_means)
    model.state.push_back({{mean.name, mean.at}, {.at = mean.at, .number = HUGE_VAL}});
  return std::move(model);
}

}  // namespace mcsim
