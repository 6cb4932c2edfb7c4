// What the path functions share: the means to add an observer's statements to the parts of a path.
#pragma once

#include "models/lower/lowering.hpp"
#include "models/lower/time/observers.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

/// Gathers what is needed to set up one observer.
struct Watcher {
  const Expr& call;
  Context context;
  Observer& observer;

  Lowering& lowering() const { return *context.lowering; }
  PathParts& parts() const { return lowering().parts; }
  Tensor argument(const Context& now) const;

  /// Returns the call's context with another clock.
  Context at(const std::shared_ptr<const Clock>& clock) const;
  /// Adds statements to a part of the path.
  void during(PathPart& stage, const std::function<void(const Context&)>& emit) const;
  /// Emits the statements at the start, and after each step at which the observer looks.
  void throughout(Looks looks, const std::function<void(const Context&, bool first)>& emit) const;
  /// Another path function is known only at the ends of the solver's steps. If the argument has one, this keeps those
  /// steps short, and says so.
  bool sees_only_ends_of_pieces() const;
  /// On a grid, makes pieces end where the call's arguments switch in t.
  void follow_switches(const Gauge& gauge) const;
};

}  // namespace mcsim
