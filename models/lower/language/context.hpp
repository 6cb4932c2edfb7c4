// Where an expression stands: what its names mean there, and what it may do. Cheap to copy.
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
struct ObserverList;

/// Each emits its value where it is asked for.
struct Clock {
  std::function<ir::Value()> t, dt;
  std::function<ir::Value()> index;               ///< of the step or the point, a Whole
  std::function<ir::Value()> step_index = index;  ///< as the model sees it
  std::function<ir::Value()> position = index;    ///< see Timeline::mark
};

/// A loop's variable or a function's argument, in a list that starts with the innermost.
struct Binding {
  std::string name;
  Tensor value;
  std::shared_ptr<const Binding> outer;
  /// Computes the value again anywhere along the path, if it depends on inputs and parameters alone.
  std::function<Tensor()> recompute;
};

using TensorMap = std::map<std::string, Tensor>;

/// The path functions that an expression has reached so far.
struct ObserverCursor {
  ObserverList* list = nullptr;
  std::size_t next = 0;
};

struct Context {
  Lowering* lowering = nullptr;

  // What can be read.
  bool on_path = false;  ///< inputs and state, beside parameters
  std::shared_ptr<const Clock> clock;
  std::shared_ptr<const Binding> bindings;
  std::shared_ptr<Frame> frame;                 ///< the locals of the statements around it
  std::shared_ptr<const TensorMap> state;       ///< stands in for these state variables
  std::shared_ptr<const TensorMap> increments;  ///< dt and the noises, in an sde's equation
  std::shared_ptr<ObserverCursor> observers;    ///< set where path functions are allowed

  // How it draws.
  std::string entry;               ///< such as "inputs.x"
  std::vector<const Expr*> calls;  ///< the user's functions and lets around it, outermost first
  const char* no_draws = nullptr;  ///< the place, for a message, if it may not draw
  bool every_step = false;         ///< its draws are addressed by the clock's index
  bool repeated = false;           ///< it may run several times in a step
  bool conditional = false;        ///< it may not run
  int copies = 1;                  ///< how often the loops around it have been unrolled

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

/// The locals of one block of statements.
struct Frame {
  struct Local {
    int assignments = 0;  ///< in the text
    std::optional<Place> place;
    std::optional<Tensor> constant;     ///< its value, if that is uniform and it is assigned only once
    std::function<Tensor()> recompute;  ///< in a path function, for what was a Binding
  };
  std::map<std::string, Local> locals;
};

}  // namespace mcsim
