// Judges a step of the solver against the tolerance, at each unknown's own scale.
#pragma once

#include "models/lower/ode/rosenbrock.hpp"

namespace mcsim {

class ErrorControl {
 public:
  /// Adds the reset of its variables to init. `y` is a vector for its use there.
  ErrorControl(Lowering& lowering, const RateEquations& equations, const Cells& y);

  void drop_vanished(const Cells& y) const;
  /// Takes an unknown that is barely below 0 for 0, on a path that has met a rate with no value.
  void clip(const Cells& y) const;

  /// Emits the greatest of the errors, each over what is allowed. It is infinite if any is not a number.
  ir::Value ratio(const Cells& y, const Linearisation& at_start, const StepOutcome& step,
                  const Interpolant* curve) const;
  /// Emits a Flag that is 1 if the errors are small beside the unknowns' peaks, whatever their present sizes.
  ir::Value is_negligible(const StepOutcome& step) const;
  /// A rate that is a difference of large terms has their rounding, which no step can bring within the tolerance. Each
  /// call allows more of that, up to the rounding of the largest scale.
  void allow_for_rounding() const;
  /// Fails the path, and names the unknown at fault.
  void fail_if(ir::Value flag, std::string_view why, ir::Value t, const Cells& y, const Linearisation& at_start) const;

 private:
  ir::Value scale_of(ir::Value index) const;

  Lowering& lowering_;
  ir::Builder& builder_;
  const RateEquations& equations_;
  ir::Value asked_, tolerance_;  // The second is that of the level.
  Cells peaks_, ratios_;
  ir::Variable least_scale_, clipped_share_, rounding_share_;
};

}  // namespace mcsim
