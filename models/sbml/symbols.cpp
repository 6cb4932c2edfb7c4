#include "models/sbml/symbols.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "models/sbml/formula.hpp"

namespace mcsim::sbml {
namespace {

using Section = Variable::Section;

/// Level 2 files often leave a parameter's `constant` at its default, and set the parameter all the same.
bool is_declared_constant(const SBase* element) {
  const auto* species = dynamic_cast<const Species*>(element);
  const auto* parameter = dynamic_cast<const Parameter*>(element);
  return (species && species->getConstant()) ||
         (parameter && element->getLevel() > 2 && parameter->isSetConstant() && parameter->getConstant());
}

}  // namespace

Math Symbol::seen() const {
  Math value = named(holder->name);
  for (const Math& divisor : divisors) value = value / divisor;
  return value;
}

Math Symbol::factor() const {
  Math product = number(1);
  for (const Math& divisor : divisors) product = product * divisor;
  return product;
}

Symbols::Symbols(const Model& model, const std::string& molecules_per_unit, Scenario& scenario, Report& report)
    : model_(model), scenario_(scenario), report_(report) {
  declare_all();
  if (!molecules_per_unit.empty()) {
    scenario.is_scaled = true;
    scale_ = named(scenario.fresh_name("molecules_per_unit"));
    // An expression cannot be evaluated here. It is written as it came, and the converter judges the model at 1.
    const double value = std::strtod(molecules_per_unit.c_str(), nullptr);
    const bool is_number = molecules_per_unit.find_first_not_of("0123456789.e") == std::string::npos && value > 0;
    scenario.add({.name = scale_.name, .value = Math{.number = is_number ? value : 1, .name = molecules_per_unit}});
  }
  find_setters();
  for (Symbol& symbol : symbols_) {
    if (symbol.variable->role == Variable::Role::Rate) symbol.divisors = {scale_};
    if (symbol.variable->role == Variable::Role::Species) place(symbol);
  }
}

Symbol& Symbols::declare(const SBase& element, const std::string& name) {
  Variable& variable = scenario_.add({.name = name, .comment = element.getName(), .line = element.getLine()});
  if (dynamic_cast<const Species*>(&element)) variable.role = Variable::Role::Species;
  if (dynamic_cast<const Reaction*>(&element)) {
    variable.role = Variable::Role::Rate;
    variable.section = Section::Let;
  }
  return symbols_.emplace_back(Symbol{&element, &variable, &variable});
}

void Symbols::declare_all() {
  std::vector<const SBase*> elements;
  const auto claim = [&](const SBase* element) {
    const std::string& id = element->getId();
    if (scenario_.reserve(id)) return elements.push_back(element);
    // Before Level 3, math cannot read a species reference.
    if (model_.getLevel() < 3 && dynamic_cast<const SpeciesReference*>(element)) return;
    report_.fault(element->getLine(), fmt::format("the id '{}' is given twice", id));
  };
  for (const ListOf* list : std::initializer_list<const ListOf*>{
           model_.getListOfFunctionDefinitions(), model_.getListOfCompartments(), model_.getListOfSpecies(),
           model_.getListOfParameters(), model_.getListOfReactions()}) {
    std::ranges::for_each(all<SBase>(list), claim);
  }
  const auto reactions = all<Reaction>(model_.getListOfReactions());
  for (const Reaction* reaction : reactions) {
    for (const SpeciesReference* term : participants(*reaction)) {
      if (term->isSetId()) claim(term);
    }
  }
  for (const SBase* element : elements) {
    if (dynamic_cast<const FunctionDefinition*>(element)) continue;
    const std::string& id = element->getId();
    globals_[id] = &declare(*element, is_reserved(id) ? scenario_.fresh_name(id) : id);
    globals_[id]->variable->id = id;
  }
  for (const Reaction* reaction : reactions) {
    const KineticLaw* law = reaction->getKineticLaw();
    if (!law) continue;
    const ListOf* locals = law->getListOfParameters();
    for (const auto* local : all<Parameter>(law->getLevel() > 2 ? law->getListOfLocalParameters() : locals)) {
      locals_[{law, local->getId()}] = &declare(*local, scenario_.fresh_name(reaction->getId() + "_" + local->getId()));
    }
  }
}

/// Gives null, after a fault, unless something other than an initial assignment may set the symbol.
Symbol* Symbols::target(const std::string& id, const SBase& setter) {
  if (!find(id, setter)) return nullptr;
  Symbol& symbol = *globals_.at(id);
  const bool is_formula = symbol.variable->section == Section::Let;
  if (!is_formula && !is_declared_constant(symbol.element)) return &symbol;
  report_.fault(setter.getLine(),
                fmt::format("'{}' cannot be changed here: it is {}", id, is_formula ? "set by a rule" : "constant"));
  return nullptr;
}

void Symbols::find_setters() {
  const auto refuse_second = [&](const std::string& id, const SBase& setter) {
    report_.fault(setter.getLine(), fmt::format("'{}' has a rule or an initial assignment already", id));
  };
  for (const auto* rule : all<Rule>(model_.getListOfRules())) {
    Symbol* symbol = rule->isSetMath() && !rule->isAlgebraic() ? target(rule->getVariable(), *rule) : nullptr;
    if (!symbol) continue;
    if (symbol->rule) refuse_second(rule->getVariable(), *rule);
    symbol->rule = rule;
    symbol->variable->section = rule->isRate() ? Section::State : Section::Let;
  }
  for (const auto* start : all<InitialAssignment>(model_.getListOfInitialAssignments())) {
    if (!start->isSetMath() || !find(start->getSymbol(), *start)) continue;
    Symbol& symbol = *globals_.at(start->getSymbol());
    if (symbol.start || symbol.variable->section == Section::Let) refuse_second(start->getSymbol(), *start);
    symbol.start = start;
  }
  for (const auto* event : all<Event>(model_.getListOfEvents())) {
    for (const auto* assignment : all<EventAssignment>(event->getListOfEventAssignments())) {
      Symbol* symbol = assignment->isSetMath() ? target(assignment->getVariable(), *assignment) : nullptr;
      if (symbol) symbol->variable->section = Section::State;
    }
  }
  for (const auto* reaction : all<Reaction>(model_.getListOfReactions())) {
    for (const SpeciesReference* term : participants(*reaction)) {
      Symbol* symbol = is_changed_by(*term) ? target(term->getSpecies(), *term) : nullptr;
      if (!symbol) continue;
      if (symbol->rule) {
        report_.fault(term->getLine(), fmt::format("'{}' cannot be changed here: it is set by a rule\n"
                                                   "give it boundaryCondition=\"true\"",
                                                   term->getSpecies()));
      }
      symbol->variable->section = Section::State;
      symbol->variable->is_counted = true;
    }
  }
}

void Symbols::place(Symbol& symbol) {
  const auto& species = dynamic_cast<const Species&>(*symbol.element);
  symbol.divisors = {scale_};
  const Symbol* home = find(species.getCompartment(), species);
  const auto* compartment = home ? dynamic_cast<const Compartment*>(home->element) : nullptr;
  if (!compartment || species.getHasOnlySubstanceUnits()) return;
  const bool has_size = compartment->isSetSize() || home->rule || home->start;
  if (compartment->getSpatialDimensionsAsDouble() == 0 && (model_.getLevel() < 3 || !has_size)) return;
  symbol.size = home;
  symbol.divisors.push_back(home->seen());

  // The amount's rate would need the derivative of the size's rule; and a size's math may read the concentration.
  const bool needs_own =
      symbol.rule && (home->has_assignment_rule() || (symbol.has_assignment_rule() && home->start != nullptr));
  if (!needs_own) return;
  Variable& amount = *symbol.variable;
  symbol.holder = &scenario_.add(
      {.name = scenario_.fresh_name(amount.name + "_concentration"), .line = amount.line, .section = amount.section});
  amount.section = Section::Let;
  amount.value = named(symbol.holder->name) * symbol.factor();
  symbol.divisors.clear();
  if (symbol.has_rate_rule()) scenario_.concentrations.push_back({symbol.holder->name, home->variable->name});
}

const Symbol* Symbols::find(const std::string& id, const SBase& user) const {
  if (const auto local = locals_.find({&user, id}); local != locals_.end()) return local->second;
  if (const auto global = globals_.find(id); global != globals_.end()) return global->second;
  report_.fault(user.getLine(), fmt::format("the model does not define '{}'", id));
  return nullptr;
}

const Symbol* Symbols::of(const SpeciesReference& term) const {
  const auto found = globals_.find(term.getId());
  return found != globals_.end() && found->second->element == &term ? found->second : nullptr;
}

bool Symbols::is_changed_by(const SpeciesReference& term) const {
  const Symbol* symbol = find(term.getSpecies(), term);
  const auto* species = symbol ? dynamic_cast<const Species*>(symbol->element) : nullptr;
  if (symbol && !species) report_.fault(term.getLine(), fmt::format("'{}' is not a species", term.getSpecies()));
  const bool is_none = term.getStoichiometry() == 0 && !of(term) && !term.isSetStoichiometryMath();
  return species && !species->getBoundaryCondition() && !species->getConstant() && !is_none;
}

Math Symbols::rate_of(const Symbol& symbol, const SBase& user) {
  const auto wanted = std::ranges::find(wanted_rates_, &symbol, &WantedRate::symbol);
  if (wanted != wanted_rates_.end()) return named(wanted->variable->name);
  Variable& rate = scenario_.add({.name = scenario_.fresh_name("rate_of_" + symbol.variable->name),
                                  .line = user.getLine(),
                                  .section = Section::Let});
  wanted_rates_.push_back({&symbol, &rate});
  return named(rate.name);
}

}  // namespace mcsim::sbml
