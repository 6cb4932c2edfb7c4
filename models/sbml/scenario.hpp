// An SBML model in our own terms: named values, reactions between amounts, and events.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/sbml/math.hpp"

namespace mcsim::sbml {

/// An entry of one of the sections that define names.
struct Variable {
  /// What never changes starts in Parameters, and choose_sections moves it if it cannot be one.
  enum class Section { Parameters, Inputs, Functions, State, Let };
  enum class Role { Other, Species, Rate };

  std::string name;
  std::string id;  ///< This is empty if the file has no such id.
  std::string comment;
  unsigned line = 0;  ///< The value is given here.
  Section section = Section::Parameters;
  Role role = Role::Other;
  std::optional<Math> value;  ///< It is absent if the file gives none. That of state is its start.
  std::string if_missing;     ///< This is the fault, if there is no value and the model needs one.
  std::vector<std::string> arguments;
  std::optional<Math> rate;
  unsigned rate_line = 0;
  bool is_counted = false;  ///< An equation names it.
  bool is_read = false;     ///< The file's own math reads it.
  bool is_guessed = false;  ///< It is a size that the file leaves out.

  // choose_sections finds these.
  std::size_t order = 0;  ///< Its value reads only variables of a lower order.
  double start = 0;       ///< A draw counts as a typical value.
  bool varies = false, reads_time = false, draws = false;
};

struct Scenario {
  struct Term {
    std::string species;
    Math coefficient;
  };
  struct Reaction {
    enum class Reversible { No, Unstated, Yes };
    std::string name, comment;
    unsigned line = 0, law_line = 0;
    std::vector<Term> reactants, products;
    Math propensity;
    Reversible reversible = Reversible::No;
  };
  struct Assignment {
    std::string target;
    unsigned line = 0;
    Math value;   ///< This may be taken when the event is set off.
    Math factor;  ///< This makes an amount of it, as the event fires.
  };
  struct Event {
    std::string name, comment;
    unsigned line = 0;
    Math when;
    std::optional<Math> delay, priority;
    bool takes_values_early = true, is_cancellable = false, skips_start = true;
    std::vector<Assignment> assignments;
  };
  /// This state is a concentration, whose amount an event must keep if it changes the size.
  struct Concentration {
    std::string name, size;
  };

  std::string title, description;
  unsigned line = 0;
  std::deque<Variable> variables;  ///< They stand in the file's order.
  std::vector<Reaction> reactions;
  std::vector<Event> events;
  std::vector<Concentration> concentrations;
  bool is_scaled = false;  ///< It has `molecules_per_unit`.

  /// No invented name will be this one. Tells whether it was still free.
  bool reserve(const std::string& name) { return taken_.insert(name).second; }
  /// Gives a name that nothing has, as near to `wanted` as can be.
  std::string fresh_name(std::string wanted);

  Variable& add(Variable variable);
  Variable& at(const std::string& name) { return variables[places_.at(name)]; }
  const Variable& at(const std::string& name) const { return variables[places_.at(name)]; }

  /// Gives what the math reads, also through lets and functions, in order.
  std::vector<const Variable*> reached_by(const Math& math) const;

  /// Gives the math of a let, or of a call with its arguments put in. Anything else gives nothing.
  std::optional<Math> opened(const Math& math) const;

  // These look into lets and functions too.
  bool varies(const Math& math) const;
  bool reads_time(const Math& math) const;
  bool draws(const Math& math) const;

 private:
  std::set<std::string> taken_;
  std::map<std::string, std::size_t> places_;
};

/// Gives the variables and functions that the math itself names.
std::set<std::string> names_in(const Math& math);

}  // namespace mcsim::sbml
