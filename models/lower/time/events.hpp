// The `events` section.
#pragma once

#include "models/lower/time/schedule.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

class Events {
 public:
  /// Adds the reset of its variables to init.
  explicit Events(Lowering& lowering);

  /// Tests all the events, fires those that are due in file order, and repeats until none is.
  void emit(const std::shared_ptr<const Clock>& clock, const ir::Builder::Emit& after_firing = {});

 private:
  /// Emits a Flag that says whether the event fires in this round, and makes sure that it fires only once for each
  /// occasion.
  using Trigger = std::function<ir::Value(const Context&)>;

  Trigger on_condition(const Expr& condition);
  Trigger on_times(const std::vector<double>& times, const Position& at);
  Trigger on_period(const Event& event);
  ir::Variable started_at(ir::Value value, ir::Type type);

  Lowering& lowering_;
  std::vector<Trigger> triggers_;
};

}  // namespace mcsim
