// Enforces max_steps, which is one budget for all the steps, loop turns and jumps of a path.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

class WorkLimit {
 public:
  static constexpr const char* kMessage =
      "the path does not end within max_steps, which counts steps, loop turns and jumps";

  explicit WorkLimit(ir::Builder& builder) : builder_(builder) {}

  /// Returns the limit that will hold, which is capped at what a counter can reach.
  double set_limit(double max_steps);
  double limit() const { return limit_; }

  /// Counts loop turns or jumps, and fails the path if they and the steps so far are over the limit.
  void charge(ir::Value turns, const Context& context);

  /// These go at the start of init, and of finish, once all else is lowered.
  void emit_start();
  void emit_final_check(ir::Value steps);

 private:
  void check(ir::Value used);

  ir::Builder& builder_;
  double limit_ = 1e8;
  ir::Value limit_value_ = limit_;
  std::optional<ir::Variable> path_turns_, setup_turns_;
};

}  // namespace mcsim
