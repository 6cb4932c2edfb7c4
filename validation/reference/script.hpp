// A model in the form that the reference runs: its sections, with nodes for their expressions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/syntax/model.hpp"
#include "validation/reference/correlation.hpp"
#include "validation/reference/grid.hpp"
#include "validation/reference/node.hpp"

namespace mcsim::reference {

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

/// One number of the state.
struct Place {
  int slot = 0;
  std::size_t element = 0;
};

struct Species {
  std::string name;
  Place place;
  std::vector<std::size_t> exits;  ///< These channels take each individual `after` a time.
};

/// A reaction, or one member of a family. Species are given by their places in the network.
struct Channel {
  struct Term {
    std::size_t species = 0;
    double count = 1;
    const Node* factor = nullptr;  ///< Under the solver, this is a coefficient that is no constant.
  };
  std::string name;
  bool is_mass_action = false;
  const Node* rate = nullptr;  ///< This is the propensity or the constant of mass action, unless there is an `after`.
  const Node* after = nullptr;
  const Node* delay = nullptr;
  std::vector<Term> reactants, products;
  std::optional<Place> counter;  ///< It is there if the model reads firings() of the reaction.
};

/// Something that t is compared with.
struct Threshold {
  const Node* time = nullptr;
  bool flips_after = false;  ///< The comparison changes just after that time, as `t > c` and `t == c` do.
};

struct Network {
  Method method = Method::Ssa;
  bool rounds_at_random = false;  ///< A count that is not whole is rounded up or down, so that its mean is kept.
  std::vector<Species> species;
  std::vector<Channel> channels;
  double longest_step = kInfinity;  ///< of a leap
  bool follows_time = false;        ///< some propensity reads t
  bool computes_with_time = false;  ///< Some event's condition reads t other than to compare it with a threshold.
  Schedule readings;                ///< the times of series and of at()
  Schedule knots;                   ///< of the tables in propensities
  /// What t is compared with, in the events' conditions and in the propensities.
  std::vector<Threshold> event_thresholds, rate_thresholds;
  int time_site = 0, firings_site = 0;
};

/// Has a condition or a schedule.
struct Trigger {
  struct Kept {
    const Node* value = nullptr;
    int slot = 0;  ///< The body reads it here.
  };
  const Node* when = nullptr;
  Schedule schedule;
  const Node* body = nullptr;
  const Node* delay = nullptr;
  const Node* priority = nullptr;
  std::vector<Kept> kept;
  bool is_cancellable = false, skips_start = false;
  bool is_strict = false;           ///< As in SBML, `t > c` is false at c, and the event cannot fire again by moving c.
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
  bool is_bridged = false;  ///< It is a crossing, whose value reads a Bridge if there is noise.
  std::set<int> inner;      ///< Its value depends on these other watches.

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

/// The equations have no noise, and are solved on adaptive steps.
struct Solver {
  double tolerance = 0;  ///< This is the engine's. The reference's is tighter.

  /// Each of the engine's steps may err by its tolerance, so two results may differ by this share of their size, even
  /// where the equations amplify no error.
  double leeway() const { return 100 * tolerance; }
  /// The engine follows one path function within another only to the square of its step.
  double nested_leeway() const { return std::max(leeway(), 10 * std::sqrt(tolerance)); }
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
  std::optional<Solver> solver;
  const Node* step = nullptr;
  std::vector<Trigger> events;
  bool fires_singly = false;  ///< Events fire one at a time, and not in rounds.
  int tie_site = -1;
  double max_pending = kInfinity;
  std::vector<Choice> choices;
  std::vector<Mean> means;               ///< Each comes after those that it depends on.
  std::shared_ptr<const Learnt> learnt;  ///< Without it no decision fires, and a mean is what its `of` is so far.
  std::vector<Watch> watches;            ///< inner ones first
  std::vector<Histogram> tallies;
  std::vector<Reading> readings;  ///< in the order of time
  const Node* weight = nullptr;   ///< It is read when the path ends.

  /// If not 0, operands that are not whole are moved by a few ULPs at random. What then changes is rounding's work.
  /// The solver's state is moved too, as far as the engine's tolerance allows.
  std::uint64_t jitter = 0;

  /// If not, path_mean is the mean over the dates.
  bool averages_over_time() const { return (network && !sde && !step) || !grid.has_dates(); }
  /// Tells whether the state moves between the dates.
  bool has_equations() const { return sde || solver; }
  /// If not, time passes over the grid.
  bool steps_by_firings() const { return network && !has_equations(); }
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
  bool uses_solver = false;   ///< The equations have no noise, and take adaptive steps.
};

/// An sde with no steps and no dt is solved on this many steps, before any are split.
inline constexpr double kUndatedSteps = 64;

/// The model must be one that lower() accepts.
std::unique_ptr<const Script> make_script(const Model& model, const ScriptOptions& options = {});

/// Of an expression of the model's parameters, tables and functions. Throws PathFailure and InputError.
Value evaluate_constant(const Model& model, const Expr& expr);

}  // namespace mcsim::reference
