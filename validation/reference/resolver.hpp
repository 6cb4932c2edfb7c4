// Turns the syntax tree into Nodes. Parameters become constants, and each call of a function gets a copy of its body.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "validation/reference/interpreter.hpp"
#include "validation/reference/script.hpp"
#include "validation/reference/shapes.hpp"

namespace mcsim::reference {

class Resolver {
 public:
  /// A name that a section binds. With no slot it is a constant, and else the slot takes the value's shape.
  struct Local {
    std::string name;
    const Node* value = nullptr;
    int slot = -1;
  };
  using Locals = std::vector<Local>;

  Resolver(const Model& model, Script& script);

  /// `entry` is the part of the model that it stands in, which names its draws.
  const Node* resolve(const Expr& expr, const std::string& entry, const Locals& locals = {});
  const Node* resolve(const Statements& statements, const std::string& entry, const Locals& locals = {});
  /// The right side of an SDE, where dt is the increment even if a parameter has that name.
  const Node* resolve_equation(const Expr& expr, const std::string& entry);
  /// Of an expression that is the same on every path.
  Value constant(const Expr& expr);
  /// Tells whether the node is the same on every path, and so may be evaluated here.
  bool is_steady(const Node& node) const;
  Value evaluate(const Node& node);
  /// Gives the values of the loops' names for each member of a family. A lone reaction is one member.
  std::vector<Locals> members_of(const Reaction& reaction);
  /// change() looks back from this time in all that is resolved from now on.
  void set_reading_time(double time);
  bool has_looked_back() const { return looks_back_ > 0; }
  /// What a name means outside all functions. An input or a state variable joins the script when it is first asked for.
  const Node* global(const std::string& name, const Position& at);

  const Node* add(Node node);
  Value shape_of(const Node& node) { return shapes_.of(node); }
  int site(const std::string& name);
  /// The slots of the increments that were met.
  const std::map<std::string, int>& increments() const { return increments_; }

 private:
  /// A local name. A path function's argument is evaluated all along the path, outside the function or the loop that
  /// it stands in, so there the name stands for what defined it.
  struct Binding {
    std::string name;
    int slot = 0;
    int watch_depth = 0;
    const Expr* definition = nullptr;
    const Binding* definition_scope = nullptr;
    const Node* constant = nullptr;
    const Binding* outer = nullptr;
  };

  const Node* expression(const Expr& expr);
  const Node* name(const Expr& expr);
  const Node* define_global(const std::string& name, const Position& at);
  const Node* define_let(const Expr& value);
  void define_from_far_end(const std::string& name, const Position& at);
  const Node* call(const Expr& expr);
  const Node* call_function(const Expr& expr, const Function& function);
  const Node* path_function(const Expr& expr);
  const Node* change(const Expr& expr);
  const Node* start_of(const Definition& variable, const std::string& entry);
  const Node* watched(const Expr& expr);
  const Node* watch(Watch watch, const Position& at, std::vector<const Node*> args = {});
  const Node* bridge_extreme(const Node& state, bool above);
  const Node* comprehension(const Expr& expr);
  const Node* block(const Statements& statements);
  const Node* statement(const Stmt& stmt);
  const Node* assignment(const Stmt& stmt);
  template <class Body>
  const Node* for_loop(const Position& at, Binding variable, const Expr& items, bool follows_path, const Body& body);
  const Node* folded(Node node);
  const Node* shaped(Node node);
  Value numbers(const Numbers& numbers);
  const Binding* find_local(const std::string& name) const;
  void bind(Binding binding);
  void bind_all(const Locals& locals);
  bool is_path_function(const Expr& expr) const;
  bool follows_path(const Expr& expr) const;
  bool follows_path(const Statements& statements) const;

  const Model& model_;
  Script& script_;
  Interpreter scratch_;
  Shapes shapes_;
  std::map<std::string, const Node*> globals_;
  std::map<std::string, std::shared_ptr<const Lookup>> tables_;
  std::map<std::string, int> increments_, sites_;
  std::deque<Binding> bindings_;
  const Binding* scope_ = nullptr;
  std::string entry_;
  int watch_depth_ = 0;
  int nesting_ = 0;  ///< So many names are being defined, each for the one before.
  std::set<std::string> queued_;
  std::optional<double> reading_time_;
  int looks_back_ = 0;                     ///< So often has change() been met since the reading time was set.
  std::set<std::string> looking_globals_;  ///< These lets hold for that time alone.
};

inline InputError beyond_reference(const Position& at, const std::string& what) {
  return {at, "the reference simulator cannot follow " + what};
}

/// Null if there is none.
template <class Entry>
const Entry* find_entry(const std::vector<Entry>& entries, const std::string& name) {
  for (const Entry& entry : entries) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

}  // namespace mcsim::reference
