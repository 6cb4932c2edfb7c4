// An expression or a statement with its names resolved: each variable has a slot, and each call has its target.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "validation/reference/builtins.hpp"
#include "validation/reference/distributions.hpp"
#include "validation/reference/lookup.hpp"

namespace mcsim::reference {

inline constexpr int kTimeSlot = 0, kDtSlot = 1, kStepIndexSlot = 2;

// These are the bits of Node::reads.
inline constexpr unsigned kTime = 1U << 0U, kDraw = 1U << 1U;
inline constexpr unsigned kState = 1U << 2U;    ///< It reads a state variable or a path function.
inline constexpr unsigned kMoved = 1U << 3U;    ///< It reads a state that equations move, or reactions beside them.
inline constexpr unsigned kFlowing = 1U << 4U;  ///< It reads a state that has a drift or a Brownian term.
inline constexpr unsigned kSwitch = 1U << 5U;   ///< It turns at times that no flowing state decides.
inline constexpr unsigned kLeap = 1U << 6U;     ///< It is not continuous in the state.

/// An expression or a statement. Operands are as in Expr and Stmt unless noted.
struct Node {
  enum class Kind {
    Constant,  ///< value
    Variable,  ///< slot `id`
    Negate,
    Not,
    Binary,
    Compare,
    And,
    Or,
    Conditional,
    Builtin,  ///< `builtin`, or else the Distribution::Function `id` of `distribution`
    Lookup,
    Index,
    List,
    Range,
    Draw,           ///< from `distribution`, at site `id`
    Call,           ///< what the statements in args return
    Comprehension,  ///< a list of what the For in args[0] yields
    PathFunction,   ///< reads watch `id`
    MeanValue,      ///< args[0], the variable of a conditional mean, which must have had its first time
    Block,          ///< this and those below are statements
    Bind,           ///< slot `id` = args[0], whatever shape it had
    Assign,         ///< slot `id`, indexed by args[1...], = args[0]; or ops[0]= args[0]
    If,
    While,
    For,  ///< slot `id` in args[0]: args[1], or else args[1 + turn] where each turn has a body of its own
    Break,
    Continue,
    Stop,
    Return,
    Yield,
    Tally,  ///< scores in tally `id`
  };
  /// Says how the value jumps or bends as the operands move.
  enum class Turn { None, Order, Kink, Floor, Ceil, Round, Remainder, Quotient, Knot, Wave };

  Kind kind = Kind::Constant;
  Position at;
  std::vector<const Node*> args;
  int id = -1;
  Value value;  ///< for a Conditional, a Call, a PathFunction or an Assign, only its shape counts
  std::vector<Operator> ops;
  reference::Builtin builtin = nullptr;
  bool reduces_items = false;  ///< of a comprehension, so that vector items are reduced elementwise
  std::shared_ptr<const reference::Lookup> lookup;
  std::shared_ptr<const Distribution> distribution;

  int let = -1;  ///< If it is a let, this numbers the place where its value is kept.
  int depth = 1;
  unsigned reads = 0;
  double pace = 0;  ///< If it is computed from t by + - * / and %, it moves about this many times as fast as t.
  Turn turn = Turn::None;

  bool has(unsigned any_of) const { return (reads & any_of) != 0; }
  bool turns_in_time() const { return turn != Turn::None && has(kTime); }
};

/// Calls visit() for the node, and for each operand of a node for which it gave true. A let is visited once.
void walk(const Node& node, const std::function<bool(const Node&)>& visit);

/// Whether it reads any of those slots.
bool mentions(const Node& node, const std::set<int>& slots);

/// The value of a Builtin node.
Value apply_builtin(const Node& node, std::span<const Value> arguments);

}  // namespace mcsim::reference
