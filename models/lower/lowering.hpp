// What the parts of one lowering share.
#pragma once

#include "models/lower/language/globals.hpp"
#include "models/lower/language/lets.hpp"
#include "models/lower/language/names.hpp"
#include "models/lower/language/sites.hpp"
#include "models/lower/language/tables.hpp"
#include "models/lower/language/work_limit.hpp"
#include "models/lower/lower.hpp"
#include "models/lower/outputs/tallies.hpp"
#include "models/lower/path.hpp"
#include "models/lower/time/path_functions.hpp"
#include "models/lower/time/piece.hpp"
#include "models/lower/time/switches.hpp"
#include "models/lower/time/time_arithmetic.hpp"
#include "models/lower/time/time_grid.hpp"

namespace mcsim {

/// A place in the path that several parts add statements to. The blocks are joined, in their order, at the end.
struct PathPart {
  ir::Block block;
  std::shared_ptr<const Clock> clock;
};

struct PathParts {
  PathPart start_observers, start_records;  ///< These follow the inputs, the state and the first events.
  PathPart over_interval;                   ///< Firings or the solver have moved on by the clock's dt.
  PathPart piece_start, piece_end;          ///< On a grid, these stand before and after the motion over a piece.
  PathPart before_events;                   ///< This follows a step's dynamics.
  PathPart step_observers, step_records;    ///< These follow its events.
};

class SdeSystem;

inline constexpr int kMaxLoweringDepth = 600;
inline constexpr int kMaxExpressionVisits = 5'000'000;

struct Lowering {
  Lowering(const Model& source, const LowerOptions& how, PathPlan path_plan = {})
      : model(source), options(how), plan(std::move(path_plan)), names(source) {}

  /// Says that something has an error which falls as the step to this power.
  void note_step_error(double order) { step_order = step_order > 0 ? std::min(step_order, order) : order; }

  /// Makes a variable of the paths, and adds its first value to init.
  ir::Variable started_at(ir::Value value, ir::Type type = ir::Type::Real) {
    ir::Variable variable{};
    builder.in_path(builder.program().init, [&] { variable = builder.started_at(value, type); });
    return variable;
  }

  /// For a number that may depend on parameters alone.
  Context constants() { return {.lowering = this, .no_draws = "a value that is fixed before the run"}; }
  /// For what each path evaluates, under this entry of the model.
  Context on_path(std::string entry, std::shared_ptr<const Clock> clock) {
    return {.lowering = this, .on_path = true, .clock = std::move(clock), .entry = std::move(entry)};
  }

  const Model& model;
  LowerOptions options;
  PathPlan plan;
  ir::Builder builder;
  Names names;
  Globals globals{*this};
  Lets lets{*this};
  Tables tables{*this};
  Tallies tallies{*this};
  Sites sites{*this};
  WorkLimit work{builder};
  TimeArithmetic time_arithmetic{builder};
  std::optional<TimeGrid> grid;  ///< A model with an sde or a step has a grid, whose steps have pieces.
  std::optional<Piece> piece;
  Timeline* timeline = nullptr;  ///< It is the grid, or the reactions' time, and null for a static model.
  const SdeSystem* sde = nullptr;
  /// Those states that equations change are moved. They flow if they do so between jumps too.
  NameSet moved, flowing;
  bool uses_solver = false;         ///< The ode solver takes the grid's steps, and `sde` is null.
  bool needs_short_pieces = false;  ///< Something looks only at the ends of the solver's steps.
  PathParts parts;
  std::vector<TimeReader> time_readers;  ///< Pieces end where these observers and events switch.
  /// Bridges of one noisy equation from one side have one entry here. Any other bridge has its own.
  std::set<std::pair<const void*, int>> watched_sides;
  double step_order = 0;         ///< It is 0 while there is no step error.
  bool has_dear_steps = false;   ///< A step costs so much that dates which nothing reads should go.
  bool must_test_noise = false;  ///< The scheme needs noise that commutes, and its form does not show that it does.
  std::optional<ir::Variable> pieces_taken;  ///< It is set if steps can be cut.
  std::optional<ir::Variable> stopped;       ///< if the model has a `stop`
  std::map<std::string, ObserverList> observers_of_outputs;
  std::map<const Expr*, std::shared_ptr<Observer>> observers_of_rare;  ///< The key is a call in the rare output.
  bool progress_follows_path = false;
  int weight_column = -1;
  std::shared_ptr<const Occasions> occasions;
  std::vector<std::string> warnings;
  std::vector<UnmeasuredPair> unmeasured_pairs;

  /// Of expressions, against hostile nesting.
  int depth = 0;
  int visits = 0;
};

}  // namespace mcsim
