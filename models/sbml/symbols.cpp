#include "models/sbml/symbols.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mcsim::sbml {
namespace {

using Section = Symbol::Section;

std::vector<const Parameter*> local_parameters(const Reaction& reaction) {
  const KineticLaw& law = *reaction.getKineticLaw();
  return all<Parameter>(law.getLevel() > 2 ? law.getListOfLocalParameters() : law.getListOfParameters());
}

template <class Element>
const Element* as(const SBase* element) {
  return dynamic_cast<const Element*>(element);
}

/// Level 2 files that leave a compartment's size out mean 1, as it was in Level 1.
bool has_implied_size(const SBase* element) {
  const auto* compartment = as<Compartment>(element);
  return compartment && compartment->getLevel() == 2 && !compartment->isSetSize();
}

/// NaN if the file gives none.
double given_value(const SBase* element) {
  if (has_implied_size(element)) return 1;
  if (const auto* term = as<SpeciesReference>(element)) return term->getStoichiometry();
  if (const auto* it = as<Compartment>(element); it && it->isSetSize()) return it->getSize();
  if (const auto* it = as<Parameter>(element); it && it->isSetValue()) return it->getValue();
  if (const auto* it = as<Species>(element); it && it->isSetInitialAmount()) return it->getInitialAmount();
  if (const auto* it = as<Species>(element); it && it->isSetInitialConcentration()) {
    return it->getInitialConcentration();
  }
  return std::nan("");
}

Formula required_value(const SBase& element) {
  const double value = given_value(&element);
  if (!std::isnan(value)) return number(value);
  const char* what = as<Species>(&element) ? "initial amount" : as<Compartment>(&element) ? "size" : "value";
  throw Refusal(element.getLine(), fmt::format("{} '{}' has no {}", element.getElementName(), element.getId(), what));
}

bool is_declared_constant(const SBase* element) {
  return (as<Species>(element) && as<Species>(element)->getConstant()) ||
         (element->getLevel() > 2 && as<Parameter>(element) && as<Parameter>(element)->getConstant());
}

}  // namespace

Symbols::Symbols(const Model& model) : model_(model) {
  std::vector<const SBase*> elements;
  for (const ListOf* list : std::initializer_list<const ListOf*>{
           model.getListOfCompartments(), model.getListOfSpecies(), model.getListOfParameters(),
           model.getListOfFunctionDefinitions(), model.getListOfReactions()}) {
    for (const auto* element : all<SBase>(list)) elements.push_back(element);
  }
  const auto reactions = all<Reaction>(model.getListOfReactions());
  for (const Reaction* reaction : reactions) {
    for (const SpeciesReference* term : participants(*reaction)) {
      if (term->isSetId()) elements.push_back(term);
    }
  }
  for (const SBase* element : elements) {
    if (ids_.insert(element->getId()).second) continue;
    throw Refusal(element->getLine(), fmt::format("the id '{}' is given twice", element->getId()));
  }
  for (const SBase* element : elements) {
    const std::string& id = element->getId();
    const std::string name = is_reserved(id) ? fresh_name(id) : id;
    if (as<FunctionDefinition>(element)) {
      functions_[id] = name;
    } else {
      symbols_[id] = {element, name, as<Reaction>(element) ? Section::Let : Section::Parameters};
    }
  }
  for (const Reaction* reaction : reactions) {
    for (const Parameter* local : local_parameters(*reaction)) {
      local_names_[local] = fresh_name(reaction->getId() + "_" + local->getId());
    }
  }
  classify();
  follow_starts();
  for (const Reaction* reaction : reactions) {
    for (const SpeciesReference* term : participants(*reaction)) check_count(*term);
  }
  // The others are listed once math reads them, so a value that nothing needs may be missing.
  for (const SBase* element : elements) {
    if (as<FunctionDefinition>(element) || as<Reaction>(element) || as<SpeciesReference>(element)) continue;
    const Symbol& symbol = symbols_.at(element->getId());
    const bool given = !std::isnan(given_value(element)) && !has_implied_size(element);
    if (given || symbol.assignment || symbol.section == Section::State || as<Species>(element)) list(element->getId());
  }
}

void Symbols::list(const std::string& id) {
  if (is_listed_.insert(id).second) listed_.push_back(id);
}

void Symbols::assign(const std::string& id, const SBase& assignment, const ASTNode* math) {
  if (find(id, assignment).assignment) {
    throw Refusal(assignment.getLine(), fmt::format("'{}' has a rule or an initial assignment already", id));
  }
  symbols_.at(id).assignment = &assignment;
  symbols_.at(id).math = math;
}

void Symbols::classify() {
  const auto change = [&](const std::string& id, const SBase& by, Section section) {
    const Symbol& symbol = find(id, by);
    if (as<SpeciesReference>(symbol.element)) refuse(by, fmt::format("the variable stoichiometry '{}'", id));
    if (symbol.section == Section::Let || is_declared_constant(symbol.element)) {
      throw Refusal(by.getLine(), fmt::format("'{}' cannot be changed here: it is {}", id,
                                              symbol.section == Section::Let ? "set by a rule" : "constant"));
    }
    symbols_.at(id).section = section;
  };
  for (const auto* start : all<InitialAssignment>(model_.getListOfInitialAssignments())) {
    assign(start->getSymbol(), *start, start->getMath());
  }
  for (const auto* rule : all<Rule>(model_.getListOfRules())) {
    assign(rule->getVariable(), *rule, rule->getMath());
    change(rule->getVariable(), *rule, Section::Let);
  }
  for (const auto* event : all<Event>(model_.getListOfEvents())) {
    for (const auto* assignment : all<EventAssignment>(event->getListOfEventAssignments())) {
      change(assignment->getVariable(), *assignment, Section::State);
    }
  }
  for (const auto* reaction : all<Reaction>(model_.getListOfReactions())) {
    for (const SpeciesReference* term : participants(*reaction)) {
      if (is_changed_by(*term)) change(term->getSpecies(), *term, Section::State);
    }
  }
  for (const auto* species : all<Species>(model_.getListOfSpecies())) {
    Symbol& symbol = symbols_.at(species->getId());
    const Symbol& home = find(species->getCompartment(), *species);
    const auto* compartment = as<Compartment>(home.element);
    if (species->getHasOnlySubstanceUnits() || (compartment && compartment->getSpatialDimensionsAsDouble() == 0))
      continue;
    symbol.size = species->getCompartment();
    if (home.section == Section::Parameters) continue;
    refuse(*species,
           fmt::format("the concentration '{}' in the changing compartment '{}'", species->getId(), symbol.size),
           "set hasOnlySubstanceUnits=\"true\", and divide by the size in the math");
  }
}

/// A constant that starts from the state or from time cannot be a parameter: it is state that never changes.
void Symbols::follow_starts() {
  const auto varies = [&](const std::string& id) {
    return id == kTime || symbols_.at(id).section != Section::Parameters;
  };
  for (bool moved = true; moved;) {
    moved = false;
    for (auto& [id, symbol] : symbols_) {
      if (symbol.section != Section::Parameters) continue;
      Ids needs = reads(symbol.math);
      if (const auto* species = as<Species>(symbol.element)) {
        const bool scaled = symbol.assignment ? !symbol.size.empty() : !species->isSetInitialAmount();
        if (scaled) needs.insert(species->getCompartment());
      }
      const auto with_size = [&](const std::string& need) {
        return varies(need) || (!symbols_.at(need).size.empty() && varies(symbols_.at(need).size));
      };
      if (std::ranges::none_of(needs, with_size)) continue;
      symbol.section = Section::State;
      moved = true;
    }
  }
}

/// As math sees it. NaN unless it is a plain product, quotient or power.
double Symbols::start_value(const ASTNode* math, int& nodes_left) const {
  if (!math || --nodes_left < 0) return std::nan("");
  if (math->isNumber()) return math->getValue();
  if (math->getType() == AST_NAME && symbols_.contains(math->getName())) {
    const std::string& size = symbols_.at(math->getName()).size;
    return start_value(math->getName(), nodes_left) / (size.empty() ? 1 : start_value(size, nodes_left));
  }
  const auto part = [&](unsigned i) { return start_value(math->getChild(i), nodes_left); };
  if (math->getType() == AST_DIVIDE) return part(0) / part(1);
  if (math->getType() == AST_POWER || math->getType() == AST_FUNCTION_POWER) return std::pow(part(0), part(1));
  double product = math->getType() == AST_TIMES ? 1 : std::nan("");
  for (unsigned i = 0; i < math->getNumChildren(); ++i) product *= part(i);
  return product;
}

/// An amount, for a species.
double Symbols::start_value(const std::string& id, int& nodes_left) const {
  if (--nodes_left < 0) return std::nan("");
  const Symbol& symbol = symbols_.at(id);
  const auto* species = as<Species>(symbol.element);
  const bool scaled = symbol.assignment ? !symbol.size.empty() : species && !species->isSetInitialAmount();
  const double value = symbol.assignment ? start_value(symbol.math, nodes_left) : given_value(symbol.element);
  return scaled ? value * start_value(species->getCompartment(), nodes_left) : value;
}

void Symbols::check_count(const SpeciesReference& term) const {
  int nodes_left = 200;
  const double count = is_changed_by(term) ? start_value(term.getSpecies(), nodes_left) : 0;
  if (!(count > 0 && count < 0.5)) return;
  const Symbol& symbol = symbols_.at(term.getSpecies());
  throw Refusal((symbol.assignment ? symbol.assignment : symbol.element)->getLine(),
                fmt::format("'{}' starts at {:g} molecules, which rounds to 0\nunits are not converted: rescale the "
                            "model's amounts and kinetic laws from moles to molecules",
                            term.getSpecies(), count));
}

bool Symbols::is_changed_by(const SpeciesReference& term) const {
  const auto* species = as<Species>(find(term.getSpecies(), term).element);
  if (!species) throw Refusal(term.getLine(), fmt::format("'{}' is not a species", term.getSpecies()));
  return !species->getBoundaryCondition() && !species->getConstant() && term.getStoichiometry() > 0;
}

std::string Symbols::fresh_name(std::string wanted) {
  while (is_reserved(wanted) || ids_.contains(wanted) || !invented_.insert(wanted).second) wanted += '_';
  return wanted;
}

const Symbol& Symbols::find(const std::string& id, const SBase& user) const {
  const auto found = symbols_.find(id);
  if (found == symbols_.end()) throw Refusal(user.getLine(), fmt::format("the model does not define '{}'", id));
  return found->second;
}

std::string Symbols::function_name(const std::string& id, const SBase& user) const {
  if (functions_.contains(id)) return functions_.at(id);
  throw Refusal(user.getLine(), fmt::format("the model does not define the function '{}'", id));
}

Formula Symbols::read(const std::string& id, const SBase& user) {
  const Symbol& symbol = find(id, user);
  list(id);
  if (symbol.size.empty()) return {symbol.name};
  return {symbol.name + "/" + read(symbol.size, user).text, Binding::Product};
}

Scope Symbols::scope(const SBase& element) {
  return {element, [this, &element](const std::string& id) { return read(id, element); },
          [this, &element](const std::string& id) { return function_name(id, element); }};
}

Entry Symbols::function(const FunctionDefinition& definition) {
  std::map<std::string, std::string> arguments;
  std::string head;
  for (unsigned i = 0; i < definition.getNumArguments(); ++i) {
    const char* written = definition.getArgument(i)->getName();
    const std::string id = written ? written : "";
    const bool clashes = is_reserved(id) || functions_.contains(id) || invented_.contains(id);
    head += (i > 0 ? ", " : "") + (arguments[id] = clashes ? fresh_name(id + "_argument") : id);
  }
  Scope inside = scope(definition);
  inside.value = [&](const std::string& id) {
    if (arguments.contains(id)) return Formula{arguments.at(id)};
    throw Refusal(definition.getLine(), fmt::format("'{}' is not an argument of '{}'", id, definition.getId()));
  };
  return {fmt::format("{}({})", functions_.at(definition.getId()), head), translate(definition.getBody(), inside).text,
          &definition, definition.getName()};
}

std::string Symbols::propensity(const Reaction& reaction) {
  Scope inside = scope(*reaction.getKineticLaw());
  inside.value = [&, global = inside.value](const std::string& id) {
    for (const Parameter* local : local_parameters(reaction)) {
      if (local->getId() == id) return Formula{local_names_.at(local)};
    }
    return global(id);
  };
  return translate(reaction.getKineticLaw()->getMath(), inside).text;
}

std::string Symbols::amount(const Formula& value, const std::string& size, const Scope& scope) {
  return size.empty() ? value.text : value.within(Binding::Product) + "*" + scope.value(size).text;
}

Ids Symbols::reads(const ASTNode* math) const {
  Ids ids;
  for (std::vector<const ASTNode*> open = {math}; !open.empty();) {
    const ASTNode* node = open.back();
    open.pop_back();
    if (!node) continue;
    if (node->getType() == AST_NAME_TIME) ids.insert(kTime);
    for (unsigned i = 0; i < node->getNumChildren(); ++i) open.push_back(node->getChild(i));
    const auto found = node->getType() == AST_NAME ? symbols_.find(node->getName()) : symbols_.end();
    if (found == symbols_.end() || !ids.insert(found->first).second || found->second.section != Section::Let) continue;
    const auto* reaction = as<Reaction>(found->second.element);
    open.push_back(reaction ? reaction->getKineticLaw()->getMath() : found->second.math);
  }
  return ids;
}

std::string Symbols::definition(const Symbol& symbol) {
  if (const auto* reaction = as<Reaction>(symbol.element)) return propensity(*reaction);
  const Scope where = scope(symbol.assignment ? *symbol.assignment : *symbol.element);
  if (symbol.assignment) return amount(translate(symbol.math, where), symbol.size, where);
  const auto* species = as<Species>(symbol.element);
  const bool concentration = species && !species->isSetInitialAmount();
  return amount(required_value(*symbol.element), concentration ? species->getCompartment() : "", where);
}

std::map<Section, std::vector<Entry>> Symbols::entries() {
  // Writing a definition may add to the list.
  std::map<std::string, std::string> values;
  while (values.size() < listed_.size()) {
    const std::string id = listed_[values.size()];
    values[id] = definition(symbols_.at(id));
  }
  std::map<Section, std::vector<Entry>> sections;
  for (const std::string& id : listed_) {
    const Symbol& symbol = symbols_.at(id);
    const bool implied = has_implied_size(symbol.element) && !symbol.assignment;
    sections[symbol.section].push_back({symbol.name, values.at(id),
                                        symbol.assignment ? symbol.assignment : symbol.element,
                                        implied ? "the SBML file gives no size" : symbol.element->getName()});
  }
  std::vector<Entry>& parameters = sections[Section::Parameters];
  for (const auto* reaction : all<Reaction>(model_.getListOfReactions())) {
    for (const Parameter* local : local_parameters(*reaction)) {
      parameters.push_back({local_names_.at(local), required_value(*local).text, local, local->getName()});
    }
  }
  return sections;
}

}  // namespace mcsim::sbml
