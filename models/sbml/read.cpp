#include "models/sbml/read.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/sbml/mathml.hpp"
#include "models/sbml/symbols.hpp"
#include "models/sbml/units.hpp"

namespace mcsim::sbml {
namespace {

/// The words of XHTML, without its tags.
std::string words_of(const XMLNode& node) {
  std::string words = node.getCharacters();
  for (unsigned i = 0; i < node.getNumChildren(); ++i) words += " " + words_of(node.getChild(i));
  return words;
}

Scenario::Reaction::Reversible reversibility(const Reaction& reaction) {
  // libSBML does not show whether a Level 2 file says so, and there a reaction that does not say is reversible.
  struct Declared : Reaction {
    static constexpr auto flag() { return &Declared::mExplicitlySetReversible; }
  };
  using enum Scenario::Reaction::Reversible;
  const bool is_stated = reaction.getLevel() > 2 ? reaction.isSetReversible() : reaction.*Declared::flag();
  return !is_stated ? Unstated : reaction.getReversible() ? Yes : No;
}

bool tests_for_instant(const Math& trigger) {
  const auto is_time = [](const Math& side) { return side.kind == Math::Kind::Time; };
  if (trigger.is(AST_RELATIONAL_EQ) && std::ranges::any_of(trigger.args, is_time)) return true;
  return std::ranges::any_of(trigger.args, tests_for_instant);
}

class ModelReader {
 public:
  ModelReader(const Model& model, const std::string& molecules_per_unit, Scenario& scenario, Report& report)
      : model_(model),
        scenario_(scenario),
        report_(report),
        symbols_(model, molecules_per_unit, scenario, report),
        math_(model, symbols_, scenario, report) {}

  void read() {
    for (const Symbol& symbol : symbols_.in_order()) define(symbol);
    for (const auto* reaction : all<Reaction>(model_.getListOfReactions())) add(*reaction);
    for (const auto* event : all<Event>(model_.getListOfEvents())) add(*event);
    for (unsigned i = 0; i < model_.getNumConstraints(); ++i) add(*model_.getConstraint(i), i + 1);
    // A rate may want a further one.
    for (std::size_t next = 0; next < symbols_.wanted_rates().size();) {
      const auto [symbol, variable] = symbols_.wanted_rates()[next++];
      variable->value = rate_of(*symbol, variable->line);
    }
    if (scenario_.reactions.empty() && std::ranges::none_of(symbols_.in_order(), &Symbol::has_rate_rule)) add_clock();
    if (!scenario_.is_scaled) report_declared_moles(model_, symbols_, report_);
  }

 private:
  /// Gives nothing for an element that is absent, or has no math.
  template <class Element>
  std::optional<Math> math_of(const Element* element) {
    if (!element || !element->isSetMath()) return {};
    return math_.read(*element->getMath(), *element);
  }

  void define(const Symbol& symbol) {
    Variable& holder = *symbol.holder;
    if (holder.role == Variable::Role::Rate) return;
    const SBase* setter = symbol.has_assignment_rule() ? static_cast<const SBase*>(symbol.rule) : symbol.start;
    if (setter) {
      holder.line = setter->getLine();
      holder.value = without_own_size(math_of(setter).value(), symbol) * symbol.factor();
    } else {
      give_value(symbol);
    }
    if (holder.is_counted && scenario_.is_scaled && holder.value) holder.value = rounded(*holder.value);
    if (!symbol.has_rate_rule()) return;
    holder.rate_line = symbol.rule->getLine();
    holder.rate = math_of(symbol.rule).value() * symbol.factor();
    // An amount also grows with its compartment: d(c V) = V dc + c dV.
    if (symbol.size && symbol.size->has_rate_rule()) {
      holder.rate = *holder.rate + symbol.seen() * symbols_.scale() * symbols_.rate_of(*symbol.size, *symbol.rule);
    }
  }

  /// A size may start from a concentration that the file gives inside it, which as amount/size would be circular.
  Math without_own_size(Math math, const Symbol& symbol) const {
    if (!symbol.start || !dynamic_cast<const Compartment*>(symbol.element)) return math;
    if (math.is(AST_DIVIDE) && math.args[1].name == symbol.variable->name) {
      const Math& amount = math.args[0].is(AST_DIVIDE) ? math.args[0].args[0] : math.args[0];
      const Species* species = model_.getSpecies(amount.kind == Math::Kind::Name ? scenario_.at(amount.name).id : "");
      if (species && species->isSetInitialConcentration() && !model_.getInitialAssignment(species->getId())) {
        return number(species->getInitialConcentration());
      }
    }
    for (Math& arg : math.args) arg = without_own_size(std::move(arg), symbol);
    return math;
  }

  void give_value(const Symbol& symbol) {
    Variable& holder = *symbol.holder;
    const SBase& element = *symbol.element;
    if (const auto* parameter = dynamic_cast<const Parameter*>(&element)) {
      if (parameter->isSetValue()) holder.value = number(parameter->getValue());
      holder.if_missing = fmt::format("{} '{}' has no value", element.getElementName(), element.getId());
    } else if (const auto* compartment = dynamic_cast<const Compartment*>(&element)) {
      holder.is_guessed = !compartment->isSetSize() && compartment->getLevel() > 2;
      holder.value = number(compartment->isSetSize() ? compartment->getSize() : 1);
      if (!compartment->isSetSize()) holder.comment = "the SBML file gives no size";
    } else if (const auto* term = dynamic_cast<const SpeciesReference*>(&element)) {
      holder.value = stated_count(*term);
      if (term->isSetStoichiometryMath()) holder.section = Variable::Section::Let;
    } else {
      holder.value = stated_start(dynamic_cast<const Species&>(element), symbol);
      holder.if_missing = fmt::format("species '{}' has no initial amount", element.getId());
    }
  }

  std::optional<Math> stated_start(const Species& species, const Symbol& symbol) const {
    const Symbol* home = symbols_.find(species.getCompartment(), species);
    if (!home || !(species.isSetInitialAmount() || species.isSetInitialConcentration())) return {};
    const bool is_amount = species.isSetInitialAmount();
    const Math value = number(is_amount ? species.getInitialAmount() : species.getInitialConcentration());
    if (symbol.holder != symbol.variable) return is_amount ? value / home->seen() : value;
    return (is_amount ? value : value * home->seen()) * symbols_.scale();
  }

  Math stated_count(const SpeciesReference& term) {
    if (const std::optional<Math> count = math_of(term.getStoichiometryMath())) return *count;
    const bool is_given = term.getLevel() < 3 || term.isSetStoichiometry();
    return number(is_given ? term.getStoichiometry() : 1) / number(term.getDenominator());
  }

  std::vector<Scenario::Term> side(const ListOf* list) {
    std::vector<Scenario::Term> terms;
    for (const auto* term : all<SpeciesReference>(list)) {
      if (!symbols_.is_changed_by(*term)) continue;
      const Symbol& symbol = *symbols_.find(term->getSpecies(), *term);
      Math count = symbols_.of(*term) ? symbols_.of(*term)->seen() : stated_count(*term);
      const auto& species = dynamic_cast<const Species&>(*symbol.element);
      const std::string& id =
          species.isSetConversionFactor() ? species.getConversionFactor() : model_.getConversionFactor();
      if (const Symbol* factor = id.empty() ? nullptr : symbols_.find(id, species)) count = count * factor->seen();
      terms.push_back({symbol.variable->name, count});
    }
    return terms;
  }

  void add(const Reaction& reaction) {
    const Symbol* symbol = symbols_.find(reaction.getId(), reaction);
    if (!symbol || symbol->element != &reaction) return;
    Variable& rate = *symbol->variable;
    const std::optional<Math> law = math_of(reaction.getKineticLaw());
    if (law) rate.line = reaction.getKineticLaw()->getLine();
    if (!law) {
      report_.add(Piece::Notice, rate.line,
                  fmt::format("reaction '{}' has no kinetic law, so it never fires", rate.id));
    }
    rate.value = law.value_or(number(0)) * symbols_.scale();
    Scenario::Reaction added{rate.name,
                             reaction.getName(),
                             reaction.getLine(),
                             rate.line,
                             side(reaction.getListOfReactants()),
                             side(reaction.getListOfProducts()),
                             *rate.value,
                             reversibility(reaction)};
    if (!added.reactants.empty() || !added.products.empty()) scenario_.reactions.push_back(std::move(added));
  }

  /// A flag that the file leaves out has the value that Level 2 fixes.
  void add(const Event& event) {
    const Trigger* trigger = event.getTrigger();
    const std::optional<Math> when = math_of(trigger);
    if (!when) return;
    Scenario::Event added{
        .name = event.isSetId() ? event.getId() : "event",
        .comment = event.isSetName() ? event.getName() : event.getId(),
        .line = trigger->getLine(),
        .when = *when,
        .delay = math_of(event.getDelay()),
        .priority = math_of(event.getPriority()),
        .takes_values_early = !event.isSetUseValuesFromTriggerTime() || event.getUseValuesFromTriggerTime(),
        .is_cancellable = trigger->isSetPersistent() && !trigger->getPersistent(),
        .skips_start = !trigger->isSetInitialValue() || trigger->getInitialValue()};
    for (const auto* assignment : all<EventAssignment>(event.getListOfEventAssignments())) {
      const std::optional<Math> value = math_of(assignment);
      const Symbol* target = value ? symbols_.find(assignment->getVariable(), *assignment) : nullptr;
      if (target) added.assignments.push_back({target->holder->name, assignment->getLine(), *value, target->factor()});
    }
    if (added.assignments.empty()) return;
    if (tests_for_instant(*when)) {
      report_.add(Piece::Notice, added.line,
                  "a trigger 'time == c' fires at c, as SBML says, where some simulators step over it");
    }
    scenario_.events.push_back(std::move(added));
  }

  void add(const Constraint& constraint, unsigned ordinal) {
    const std::optional<Math> test = math_of(&constraint);
    if (!test) return;
    const Variable& holds = scenario_.add({.name = scenario_.fresh_name(fmt::format("constraint_{}", ordinal)),
                                           .line = constraint.getLine(),
                                           .section = Variable::Section::Let,
                                           .value = test});
    report_.add(Piece::Notice, holds.line,
                fmt::format("a constraint is not enforced; the output 'ever(not {})' tells if it breaks", holds.name));
  }

  void add_clock() {
    scenario_.add({.name = scenario_.fresh_name("elapsed"),
                   .comment = "nothing else moves, and the solver that finds the events needs an equation",
                   .line = model_.getLine(),
                   .section = Variable::Section::State,
                   .value = number(0),
                   .rate = number(1),
                   .rate_line = model_.getLine()});
  }

  /// Events do not count: rateOf is the slope between them.
  Math rate_of(const Symbol& symbol, unsigned line) {
    if (symbol.has_rate_rule()) return math_of(symbol.rule).value();
    const bool needs_derivative =
        symbol.holder->section == Variable::Section::Let || (symbol.size && symbol.size->has_assignment_rule());
    if (needs_derivative) {
      report_.fault(line, fmt::format("SBML does not allow rateOf('{}'), since a rule or a law gives it or its size",
                                      symbol.element->getId()));
    }
    Math change = number(0);
    for (const Scenario::Reaction& reaction : scenario_.reactions) {
      const auto flow = [&](const Scenario::Term& term) {
        if (term.species != symbol.variable->name) return number(0);
        scenario_.at(reaction.name).is_read = true;
        return term.coefficient * named(reaction.name);
      };
      for (const Scenario::Term& term : reaction.products) change = change + flow(term);
      for (const Scenario::Term& term : reaction.reactants) change = change - flow(term);
    }
    for (const Math& divisor : symbol.divisors) change = change / divisor;
    if (!symbol.size || !symbol.size->has_rate_rule()) return change;
    return change - symbol.seen() * symbols_.rate_of(*symbol.size, *symbol.element) / symbol.size->seen();
  }

  const Model& model_;
  Scenario& scenario_;
  Report& report_;
  Symbols symbols_;
  MathReader math_;
};

}  // namespace

Scenario read_scenario(const Model& model, const std::string& molecules_per_unit, Report& report) {
  Scenario scenario;
  scenario.title = model.isSetName() ? model.getName() : model.getId();
  scenario.description = model.isSetNotes() ? words_of(*model.getNotes()) : "";
  scenario.line = model.getLine();
  ModelReader(model, molecules_per_unit, scenario, report).read();
  return scenario;
}

}  // namespace mcsim::sbml
