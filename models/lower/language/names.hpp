// The model's own names, and which names an expression reaches.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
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
  NameSet reached_by(const Expr& expr);

  /// These throw InputError if the expression, or a let or a function (even an unused one), names what does not exist.
  void require_known(const Expr& expr) const;
  void check_definitions() const;

 private:
  void require_known_name(const Expr& node) const;
  const NameSet& reached_from(const std::string& name);

  const Model& model_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, NameSet> reached_;
};

/// Returns words for a message, such as "a parameter" or "an input".
const char* describe(Names::Kind kind);

/// Calls visit(node) for each Name and Call that `bound`, or a comprehension around it, does not bind.
void for_each_free_name(const Expr& expr, const NameSet& bound, const std::function<void(const Expr&)>& visit);

/// Calls visit(statement) for each statement, nested ones too.
void for_each_stmt(const Statements& body, const std::function<void(const Stmt&)>& visit);

bool contains(const Statements& body, Stmt::Kind kind);

/// Tells whether the model's step or one of its events says `stop`.
bool can_stop(const Model& model);

/// Returns the name that an Assign or an Update writes to.
const Expr& assigned_name(const Stmt& statement);
NameSet assigned_names(const Statements& body);

}  // namespace mcsim
