// What each id of an SBML model becomes, and how math reads it. A species is always kept as an amount.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "models/sbml/math.hpp"

namespace mcsim::sbml {

using Ids = std::set<std::string>;

/// A compartment, a species or a parameter; or a reaction or a species reference, which math may read too.
struct Symbol {
  enum class Section { Parameters, State, Let };
  const SBase* element = nullptr;
  std::string name;
  Section section = Section::Parameters;
  std::string size;                   ///< the id of its compartment, if math sees a concentration
  const SBase* assignment = nullptr;  ///< the rule or the initial assignment that sets it
  const ASTNode* math = nullptr;      ///< of that assignment
  std::string start_name;             ///< of a parameter with its starting value, once one is needed
};

/// One entry of a section.
struct Entry {
  std::string name, value;
  const SBase* element = nullptr;
  std::string comment;
};

class Symbols {
 public:
  explicit Symbols(const Model& model);

  /// A name that nothing has, as near to `wanted` as can be.
  std::string fresh_name(std::string wanted);

  /// Throws Refusal, at `user`, if there is none.
  const Symbol& find(const std::string& id, const SBase& user) const;

  /// False for a boundary or constant species.
  bool is_changed_by(const SpeciesReference& term) const;

  /// Math at the start reads parameters only.
  Scope scope(const SBase& element, bool at_start = false);
  Entry function(const FunctionDefinition& definition);
  std::string propensity(const Reaction& reaction, bool at_start = false);

  /// The value, times the size of the compartment with the id `size` if there is one.
  static std::string amount(const Formula& value, const std::string& size, const Scope& scope);

  /// The ids that the math reads, also through rules and reactions' rates.
  Ids reads(const ASTNode* math) const;

  /// Call it last: it has the entries that the other members' formulas need.
  std::map<Symbol::Section, std::vector<Entry>> entries();

 private:
  void list(const std::string& id);
  void assign(const std::string& id, const SBase& assignment, const ASTNode* math);
  void classify();
  std::string function_name(const std::string& id, const SBase& user) const;
  Formula read(const std::string& id, const SBase& user, bool at_start);
  std::string definition(const Symbol& symbol, bool at_start);

  const Model& model_;
  Ids ids_, invented_;
  std::map<std::string, Symbol> symbols_;
  std::map<std::string, std::string> functions_;
  std::map<const SBase*, std::string> local_names_;
  std::vector<std::string> listed_;  ///< the ids that get an entry, in the file's order
  Ids is_listed_;
  std::vector<std::string> started_;  ///< the ids that have a start_name
};

}  // namespace mcsim::sbml
