// The model's own names, and which names an expression reaches.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "models/syntax/model.hpp"

namespace mcsim {

using NameSet = std::set<std::string>;

class Names {
 public:
  enum class Kind { Parameter, Table, Function, Input, State, Let, Noise, Tally };
  struct Entry {
    Kind kind;
    int index;  ///< This is its place in its section.
  };

  explicit Names(const Model& model);

  const Entry* find(const std::string& name) const;
  bool is(const std::string& name, Kind kind) const { return find(name) != nullptr && find(name)->kind == kind; }
  std::vector<std::string> all(std::initializer_list<Kind> kinds) const;

  /// Returns the names in an expression and in the lets and functions that it uses, less those that they bind. The name
  /// of a called function ends in "(".
  /// The search does not go into the lets that are `closed`.
  NameSet reached_by(const Expr& expr, const NameSet& closed = {});
  /// Spells a Name or a Call as reached_by() does.
  static std::string key_of(const Expr& node) { return node.kind == Expr::Kind::Call ? node.name + "(" : node.name; }

  /// Says which definitions a search goes into.
  enum class Through { Lets, LetsAndFunctions, All };
  /// Tells whether the expression reaches one of these names. Each definition is searched once for each question.
  bool reaches_any(const Expr& expr, const NameSet& wanted, Through through = Through::LetsAndFunctions);
  /// Returns the names that stand in a name's own definition.
  const NameSet& used_by(const std::string& name, Through through = Through::LetsAndFunctions);
  /// Calls visit() for the name and for those that it reaches, each after those that it uses, however long the chain.
  /// It passes over a name for which enter() is false, as that must be when it is asked again.
  void visit_in_order(const std::string& name, Through through, const std::function<bool(const std::string&)>& enter,
                      const std::function<void(const std::string&)>& visit);

  /// Gives the let's expression if this is the name of one, and else null.
  const Expr* let_named_by(const Expr& expr) const;
  /// Calls visit(node) for the expression, and for the parts of each node for which it gives true. The part of a let's
  /// name is the let's expression, which is visited once.
  void search(const Expr& expr, const std::function<bool(const Expr&)>& visit) const;

  /// These throw InputError if the expression, or a let or a function (even an unused one), names what does not exist.
  void require_known(const Expr& expr) const;
  void check_definitions() const;

 private:
  void require_known_name(const Expr& node) const;

  const Model& model_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, NameSet> used_;
  std::map<std::pair<Through, NameSet>, std::map<std::string, bool>> answers_;
};

/// Returns words for a message, such as "a parameter" or "an input".
const char* describe(Names::Kind kind);

/// Calls visit(node) for each Name and Call that `bound`, or a comprehension around it, does not bind.
void for_each_free_name(const Expr& expr, const NameSet& bound, const std::function<void(const Expr&)>& visit);

/// Calls visit(statement) for each statement, nested ones too.
void for_each_stmt(const Statements& body, const std::function<void(const Stmt&)>& visit);

bool contains(const Statements& body, Stmt::Kind kind);

/// Lists the statements of the model's step, events and decisions.
std::vector<const Statements*> bodies_of(const Model& model);
/// These tell whether any of those says `stop`, any but a decision's does, or any assigns to the name.
bool can_stop(const Model& model);
bool can_stop_undecided(const Model& model);
bool is_assigned(const std::string& name, const Model& model);

/// Gives the conditional mean that has this place in the model's `state`, or null.
const ConditionalMean* conditional_mean_at(int state, const Model& model);

/// Returns the name that an Assign or an Update writes to.
const Expr& assigned_name(const Stmt& statement);
NameSet assigned_names(const Statements& body);

}  // namespace mcsim
