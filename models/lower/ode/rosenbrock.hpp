// One step of Rodas5P (Steinebach, BIT Numerical Mathematics 63, 2023). It is a Rosenbrock method of order 5: each of
// its eight stages solves a linear system, so it copes with stiffness and has no iteration that could fail.
#pragma once

#include <array>
#include <functional>

#include "models/lower/ode/jacobian.hpp"

namespace mcsim {

/// It gives the unknowns at any time of the last step, as a polynomial of degree 4.
class Interpolant {
 public:
  Interpolant(ir::Builder& builder, const Cells& like);

  ir::Value at(ir::Value index, ir::Value t) const;

  /// With s the share of the step, y = start + s (change + (1 - s) (bends[0] + s (bends[1] + s bends[2]))).
  Cells start, change;
  std::array<Cells, 3> bends;
  ir::Variable start_time, length;

 private:
  ir::Builder& builder_;
};

struct RosenbrockStep {
  const Cells& start;
  ir::Value length;
  /// Emits the rates at a point, which it may change, and at this share of the step.
  std::function<void(const Cells& y, ir::Value share, const Cells& f)> emit_rates;
  const Interpolant* interpolant = nullptr;  ///< If there is one, its `bends` are filled.
};

struct StepOutcome {
  Cells change, error;
};

/// Factors the linearisation's matrix, which is left ready for further solves.
StepOutcome emit_rosenbrock_step(ir::Builder& builder, const Linearisation& at_start, const RosenbrockStep& step);

}  // namespace mcsim
