// What each id of an SBML model becomes, and how its math sees that. A species' id always names its amount.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/sbml/document.hpp"
#include "models/sbml/scenario.hpp"

namespace mcsim::sbml {

/// A compartment, a species, a parameter, a reaction or a species reference.
struct Symbol {
  const SBase* element = nullptr;
  Variable* variable = nullptr;  ///< This has the id's name.
  /// Rules and events set this. It is `variable`, unless a concentration has to stand beside the amount.
  Variable* holder = nullptr;
  std::vector<Math> divisors;    ///< Math sees the holder over these.
  const Symbol* size = nullptr;  ///< This is its compartment, if math sees a concentration.
  const Rule* rule = nullptr;    ///< Like `start`, it is null if it has no math.
  const InitialAssignment* start = nullptr;

  bool has_assignment_rule() const { return rule && rule->isAssignment(); }
  bool has_rate_rule() const { return rule && rule->isRate(); }

  /// Gives its value in the model's math.
  Math seen() const;
  /// Gives what takes such a value to the holder's.
  Math factor() const;
};

class Symbols {
 public:
  /// Adds a variable to the scenario for each symbol, with no value yet.
  Symbols(const Model& model, const std::string& molecules_per_unit, Scenario& scenario, Report& report);

  /// Gives null, and reports a fault at `user`, if there is none. A law's own parameters come first.
  const Symbol* find(const std::string& id, const SBase& user) const;

  /// Gives null if the reference has no id of its own.
  const Symbol* of(const SpeciesReference& term) const;

  const std::deque<Symbol>& in_order() const { return symbols_; }

  /// Tells whether the reaction's firings change the species.
  bool is_changed_by(const SpeciesReference& term) const;

  /// Gives the number of molecules in a unit of amount.
  const Math& scale() const { return scale_; }

  /// Gives the variable for rateOf the symbol. Its value comes later, once all math has been read.
  Math rate_of(const Symbol& symbol, const SBase& user);
  struct WantedRate {
    const Symbol* symbol;
    Variable* variable;
  };
  const std::vector<WantedRate>& wanted_rates() const { return wanted_rates_; }

 private:
  Symbol& declare(const SBase& element, const std::string& name);
  void declare_all();
  Symbol* target(const std::string& id, const SBase& setter);
  void find_setters();
  void place(Symbol& species);

  const Model& model_;
  Scenario& scenario_;
  Report& report_;
  Math scale_ = number(1);
  std::deque<Symbol> symbols_;
  std::map<std::string, Symbol*> globals_;
  std::map<std::pair<const SBase*, std::string>, Symbol*> locals_;  ///< The key has the kinetic law.
  std::vector<WantedRate> wanted_rates_;
};

}  // namespace mcsim::sbml
