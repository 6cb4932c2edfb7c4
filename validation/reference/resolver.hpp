// Turns the syntax tree into Nodes. Parameters become constants, and each call of a function gets a copy of its body.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "validation/reference/interpreter.hpp"
#include "validation/reference/script.hpp"
#include "validation/reference/shapes.hpp"

namespace mcsim::reference {

class Resolver {
 public:
  Resolver(const Model& model, Script& script);

  /// `entry` is the part of the model that it stands in, which names its draws.
  const Node* resolve(const Expr& expr, const std::string& entry);
  const Node* resolve(const Statements& statements, const std::string& entry);
  /// The right side of an SDE, where dt is the increment even if a parameter has that name.
  const Node* resolve_equation(const Expr& expr, const std::string& entry);
  /// Of an expression that is the same on every path.
  Value constant(const Expr& expr);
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
  Value evaluate(const Node& node);
  const Node* shaped(Node node);
  Value numbers(const Numbers& numbers);
  const Binding* find_local(const std::string& name) const;
  void bind(Binding binding);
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
};

/// Null if there is none.
template <class Entry>
const Entry* find_entry(const std::vector<Entry>& entries, const std::string& name) {
  for (const Entry& entry : entries) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

}  // namespace mcsim::reference
