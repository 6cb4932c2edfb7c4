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
};

/// One entry of a section.
struct Entry {
  std::string name, value;
  const SBase* element = nullptr;
  std::string comment;
};

class Symbols {
 public:
  static constexpr const char* kTime = "<time>";  ///< stands for time among the ids that math reads

  explicit Symbols(const Model& model);

  /// A name that nothing has, as near to `wanted` as can be.
  std::string fresh_name(std::string wanted);

  /// Throws Refusal, at `user`, if there is none.
  const Symbol& find(const std::string& id, const SBase& user) const;

  /// False for a boundary or constant species.
  bool is_changed_by(const SpeciesReference& term) const;

  Scope scope(const SBase& element);
  Entry function(const FunctionDefinition& definition);
  std::string propensity(const Reaction& reaction);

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
  void follow_starts();
  double start_value(const std::string& id, int& nodes_left) const;
  double start_value(const ASTNode* math, int& nodes_left) const;
  void check_count(const SpeciesReference& term) const;
  std::string function_name(const std::string& id, const SBase& user) const;
  Formula read(const std::string& id, const SBase& user);
  std::string definition(const Symbol& symbol);

  const Model& model_;
  Ids ids_, invented_;
  std::map<std::string, Symbol> symbols_;
  std::map<std::string, std::string> functions_;
  std::map<const SBase*, std::string> local_names_;
  std::vector<std::string> listed_;  ///< the ids that get an entry, in the file's order
  Ids is_listed_;
};

}  // namespace mcsim::sbml
