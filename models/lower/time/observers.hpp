// What each path function keeps along the path, and how it is read.
#pragma once

#include "models/lower/time/path_functions.hpp"

namespace mcsim {

struct Observer : std::enable_shared_from_this<Observer> {
  ObserverList nested;  ///< These serve the path functions in its own argument.
  std::function<Tensor(const Context& reader)> read;
  /// Under a condition, a failure counts only if the observer is read. So this holds the first failure's place in
  /// `faults`, or -1.
  std::optional<ir::Variable> fault;
  std::shared_ptr<std::vector<ir::Origin>> faults = std::make_shared<std::vector<ir::Origin>>();
};

std::size_t path_function_arguments(const std::string& name);

/// Adds the call's statements to the PathParts that run along the path, and sets observer.read.
void start_observer(Observer& observer, const Expr& call, const Context& context);

}  // namespace mcsim
