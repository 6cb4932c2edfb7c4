// What the parts of one lowering share.
#pragma once

#include "models/lower/language/globals.hpp"
#include "models/lower/language/names.hpp"
#include "models/lower/language/sites.hpp"
#include "models/lower/language/tables.hpp"
#include "models/lower/language/work_limit.hpp"
#include "models/lower/lower.hpp"
#include "models/lower/outputs/tallies.hpp"
#include "models/lower/time/path_functions.hpp"
#include "models/lower/time/time_grid.hpp"

namespace mcsim {

/// A place in the path that several parts add statements to. The blocks are joined, in their order, at the end.
struct PathPart {
  ir::Block block;
  std::shared_ptr<const Clock> clock;
};

struct PathParts {
  PathPart start_observers, start_records;  ///< after the inputs, the state and the first events
  PathPart over_interval;                   ///< of reactions: the state held from the clock's t for its dt
  PathPart before_events;                   ///< of a step, after its dynamics
  PathPart step_observers, step_records;    ///< at a step's end
};

struct Lowering {
  Lowering(const Model& source, const LowerOptions& how) : model(source), options(how), names(source) {}

  /// For a number that may depend on parameters alone.
  Context constants() { return {.lowering = this, .no_draws = "a value that is fixed before the run"}; }
  /// For what each path evaluates, under this entry of the model.
  Context on_path(std::string entry, std::shared_ptr<const Clock> clock) {
    return {.lowering = this, .on_path = true, .clock = std::move(clock), .entry = std::move(entry)};
  }

  const Model& model;
  LowerOptions options;
  ir::Builder builder;
  Names names;
  Globals globals{*this};
  Tables tables{*this};
  Tallies tallies{*this};
  Sites sites{*this};
  WorkLimit work{builder};
  std::optional<TimeGrid> grid;  ///< for a model with sde or step
  Timeline* timeline = nullptr;  ///< that, or the reactions'; none for a static model
  PathParts parts;
  Bridges bridges;
  std::optional<ir::Variable> stopped;  ///< if the model has a `stop`

  /// Of expressions, against hostile nesting.
  int depth = 0;
  int visits = 0;
};

}  // namespace mcsim
