// A model with its names resolved: the same tree, where each variable has a slot and each call has its target.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/syntax/model.hpp"
#include "validation/reference/builtins.hpp"
#include "validation/reference/correlation.hpp"
#include "validation/reference/distributions.hpp"
#include "validation/reference/grid.hpp"
#include "validation/reference/lookup.hpp"

namespace mcsim::reference {

inline constexpr int kTimeSlot = 0, kDtSlot = 1, kStepIndexSlot = 2;

// These are the bits of Node::reads.
inline constexpr unsigned kTime = 1U << 0U, kDraw = 1U << 1U;
inline constexpr unsigned kState = 1U << 2U;    ///< It reads a state variable or a path function.
inline constexpr unsigned kMoved = 1U << 3U;    ///< It reads a state that has an equation under sde.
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

/// An input, or a state variable.
struct Variable {
  std::string name;
  int slot = 0;
  const Node* start = nullptr;
  bool is_state = false;
  int copula = -1, member = 0;  ///< of a correlated input
};

/// A Brownian increment, or with a rate the count of a jump process.
struct Increment {
  std::string name;
  int slot = 0, site = 0;
  Value zero;  ///< in its shape
  const Node* rate = nullptr;
  bool is_stratonovich = false;
};

/// The right side of an SDE, taken apart.
struct Equation {
  int slot = 0;
  const Node* drift = nullptr;      ///< the terms in dt
  const Node* diffusion = nullptr;  ///< those in the Brownian increments
  std::vector<const Node*> jumps;   ///< those in each jump process
};

/// Puts in `slot` the least or the greatest value that a state variable took within the piece.
struct Bridge {
  int state_slot = 0, slot = 0;
  bool above = false;
};

struct Sde {
  Method method = Method::Euler;
  std::vector<Equation> equations;
  std::vector<Increment> brownian, jumps;
  Cholesky factor;  ///< over all the elements of `brownian`
  std::vector<Bridge> bridges;
  int signs_site = 0;
};

/// A reaction. Species are given by their places in the network.
struct Channel {
  std::string name;
  const Node* rate = nullptr;                        ///< the propensity, or the constant of mass action
  std::vector<std::pair<int, int>> chosen, changes;  ///< how many of each species mass action picks, and a firing adds
};

/// Something that t is compared with.
struct Threshold {
  const Node* time = nullptr;
  bool flips_after = false;  ///< The comparison changes just after that time, as `t > c` and `t == c` do.
};

struct Network {
  Method method = Method::Ssa;
  bool rounds_at_random = false;  ///< A count that is not whole is rounded up or down, so that its mean is kept.
  std::vector<Variable> species;
  std::vector<Channel> channels;
  double longest_step = kInfinity;  ///< of a leap
  bool follows_time = false;        ///< some propensity reads t
  Schedule readings;                ///< the times of series and of at()
  Schedule knots;                   ///< of the tables in propensities
  /// What t is compared with, in the events' conditions and in the propensities.
  std::vector<Threshold> event_thresholds, rate_thresholds;
  int time_site = 0, firings_site = 0;
};

/// Has a condition or a schedule.
struct Trigger {
  const Node* when = nullptr;
  Schedule schedule;
  const Node* body = nullptr;
  bool at_dates = false;            ///< The condition is tested at the start and at the dates alone.
  bool follows_time = false;        ///< Steps are cut where the condition switches in t.
  std::vector<int> deadline_slots;  ///< If the condition has a `t >= c`, these states decide it.
};

/// It is a decision or a conditional mean: something that the engine has learnt a function for.
struct Learner {
  struct Visible {
    const Node* value = nullptr;
    Value shape;
  };
  std::string name;
  Schedule schedule;
  const Node* target = nullptr;  ///< It is the output of a decision, or the `of` of a mean.
  double sign = 1;               ///< It is -1 if the target is to be made small.
  const Node* discount = nullptr;
  std::vector<Visible> visible;
};

/// It is a decision.
struct Choice : Learner {
  const Node* condition = nullptr;
  const Node* body = nullptr;
};

struct Mean : Learner {
  /// Within an instant, a mean comes as late as its readers allow.
  enum class Turn { BeforeEvents, BeforeDecisions, Last };
  int place = 0;  ///< This is its place in the model's section.
  int slot = 0;
  Turn turn = Turn::Last;
};

/// What a path function follows.
struct Watch {
  enum class Kind { At, Max, Min, Ever, FirstTime, Integral, Mean };
  Kind kind = Kind::At;
  const Node* value = nullptr;
  double time = 0;          ///< for At
  bool at_dates = false;    ///< It does not look between the dates.
  bool is_bridged = false;  ///< It is a crossing, whose value reads a Bridge.

  bool seeks_extreme() const { return kind != Kind::At && kind != Kind::Integral && kind != Kind::Mean; }
};

struct Histogram {
  struct Axis {
    double low = 0, high = 0, bins = 0;
    std::vector<double> edges;  ///< It is empty if the bins are even.
  };
  std::vector<Axis> axes;
};

/// One evaluation of an output: at one of its times, or at infinity for the path's end.
struct Reading {
  double time = kInfinity;
  int output = 0;
  int place = 0;  ///< among the output's times, as they were written
  const Node* value = nullptr;
  const Node* given = nullptr;
  const Node* parts = nullptr;  ///< It is the vector of its `contributions`.
};

struct Script {
  std::deque<Node> nodes;
  int slots = kStepIndexSlot + 1, lets = 0;
  std::vector<std::string> sites;   ///< as draw_names.hpp spells them
  std::vector<Variable> variables;  ///< each after those that it needs
  std::vector<Copula> copulas;
  bool is_static = true, reads_step_index = false;
  Grid grid;
  int splits = 1;           ///< Each step of the grid is taken as so many equal ones.
  bool cuts_steps = false;  ///< A step is cut into pieces at jumps, and where one of the `switching` nodes switches.
  std::vector<const Node*> switching;
  int piece_site = -1;
  std::optional<Sde> sde;
  std::optional<Network> network;
  const Node* step = nullptr;
  std::vector<Trigger> events;
  std::vector<Choice> choices;
  std::vector<Mean> means;               ///< Each comes after those that it depends on.
  std::shared_ptr<const Learnt> learnt;  ///< Without it no decision fires, and a mean is what its `of` is so far.
  std::vector<Watch> watches;            ///< inner ones first
  std::vector<Histogram> tallies;
  std::vector<Reading> readings;  ///< in the order of time
  const Node* weight = nullptr;   ///< It is read when the path ends.

  /// If not 0, operands that are not whole are moved by a few ULPs at random. What then changes is rounding's work.
  std::uint64_t jitter = 0;

  /// If not, path_mean is the mean over the dates.
  bool averages_over_time() const { return network || !grid.has_dates(); }
};

/// It says what the rule and each conditional mean see, unless `using` says otherwise.
struct Sights {
  struct Sight {
    int place = 0;  ///< A mean has this place in the model's section.
    std::vector<Expr> visible;
    std::set<std::string> means_behind;  ///< It depends on these conditional means.
  };
  Sight of_rule;
  std::vector<Sight> of_means;  ///< Each comes after those that it depends on.
};

struct ScriptOptions {
  std::uint64_t jitter = 0;
  /// This is Script::cuts_steps, unless the model has an sde and refines its steps, which are then always cut.
  bool cuts_steps = false;
  std::optional<int> splits;  ///< By default, an sde that is refined gets short steps.
  Sights sights;              ///< A model with decisions or conditional means needs them.
};

/// An sde with no steps and no dt is solved on this many steps, before any are split.
inline constexpr double kUndatedSteps = 64;

/// The model must be one that lower() accepts.
std::unique_ptr<const Script> make_script(const Model& model, const ScriptOptions& options = {});

/// Of an expression of the model's parameters, tables and functions. Throws PathFailure and InputError.
Value evaluate_constant(const Model& model, const Expr& expr);

}  // namespace mcsim::reference
