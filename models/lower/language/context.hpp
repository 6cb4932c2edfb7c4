// A Context says where an expression stands: what its names mean there, and what it may do. It is cheap to copy.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/ir/tensor.hpp"
#include "models/syntax/tree.hpp"

namespace mcsim {

struct Lowering;
struct Frame;
struct LetValues;
struct ObserverList;

/// Gives the time as an expression sees it. Each member emits its value at the place where it is called.
struct Clock {
  std::function<ir::Value()> t, dt;
  std::function<ir::Value()> index;               ///< It numbers the step or the point, and is a Whole.
  std::function<ir::Value()> step_index = index;  ///< This is `step_index` in a model.
  std::function<ir::Value()> position = index;    ///< It compares with what Timeline::mark gives.
  std::function<ir::Value()> dates = index;       ///< It counts the dates that have passed.
  /// Draws are numbered along the path and not within each step, so that they are the same on any grid.
  bool numbers_draws_along_path = false;
  /// Inside a step of the ode solver, this gives a state that moves, by its index, at any time.
  std::function<std::optional<Tensor>(int state, ir::Value t)> state_at;
};

/// Binds a loop's variable or a function's argument. Bindings form a list that starts with the innermost.
struct Binding {
  std::string name;
  Tensor value;
  std::shared_ptr<const Binding> outer;
  /// Computes the value again anywhere along the path, if it depends on inputs and parameters alone.
  std::function<Tensor()> recompute;
};

using TensorMap = std::map<std::string, Tensor>;

/// Counts the path functions that an expression has reached so far.
struct ObserverCursor {
  ObserverList* list = nullptr;
  std::size_t next = 0;
  bool shares_those_of_rare = false;  ///< A call that stands in the rare output reads that output's observer.
  bool is_nested = false;             ///< The expression is the argument of a path function.
  /// In a series, these are its times, and the place among them of the one that is being recorded.
  const std::vector<double>* series_times = nullptr;
  ir::Value series_place;
};

struct Context {
  Lowering* lowering = nullptr;

  // These say what the expression can read.
  bool on_path = false;  ///< Inputs and state can be read, and not only parameters.
  std::shared_ptr<const Clock> clock;
  std::shared_ptr<const Binding> bindings;
  std::shared_ptr<Frame> frame;                 ///< It holds the locals of the statements around it.
  std::shared_ptr<const TensorMap> state;       ///< These values stand in for state variables.
  std::shared_ptr<const TensorMap> increments;  ///< In an sde's equation, these are dt and the noises.
  std::shared_ptr<ObserverCursor> observers;    ///< It is set only where path functions are allowed.
  std::shared_ptr<const LetValues> lets;        ///< These lets have been computed already.
  bool is_within_expression = false;            ///< The expression around it has seen to the lets that it shares.

  // These say how it draws.
  std::string entry;               ///< It names the model's entry, such as "inputs.x".
  std::vector<const Expr*> calls;  ///< These are the user's functions and lets around it, outermost first.
  const char* no_draws = nullptr;  ///< Where draws are forbidden, this names the place for a message.
  bool every_step = false;         ///< Its draws are addressed by the clock's index.
  bool repeated = false;           ///< It may run several times in a step.
  bool conditional = false;        ///< A path may skip it.
  int copies = 1;                  ///< Unrolling the loops around it has made this many copies.

  ir::Builder& builder() const;

  Context with(std::string name, Tensor value, std::function<Tensor()> recompute = {}) const {
    Context inner = *this;
    inner.bindings =
        std::make_shared<Binding>(Binding{std::move(name), std::move(value), bindings, std::move(recompute)});
    return inner;
  }

  Context guarded() const {
    Context inner = *this;
    inner.conditional = true;
    return inner;
  }

  Context without_draws(const char* place) const {
    Context inner = *this;
    inner.no_draws = place;
    return inner;
  }
};

/// Holds the locals of one block of statements.
struct Frame {
  struct Local {
    int assignments = 0;  ///< The model's text assigns to it in this many places.
    std::optional<Place> place;
    std::optional<Tensor> constant;  ///< It is set if the value is uniform and is assigned only once.
    /// In a path function, this is the `recompute` of the Binding that the local replaces.
    std::function<Tensor()> recompute;
  };
  std::map<std::string, Local> locals;
};

}  // namespace mcsim
