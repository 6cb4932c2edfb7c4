// One step of a system of SDEs: the diffusion by the model's scheme, then the jumps.
#pragma once

#include <vector>

#include "validation/reference/interpreter.hpp"

namespace mcsim::reference {

/// Vectors here hold all the elements of the equations' variables, or of the Brownian increments, in order.
class SdeStepper {
 public:
  SdeStepper(const Sde& sde, Interpreter& interpreter) : sde_(sde), in_(interpreter) {}

  /// The interpreter's t and dt are those of this step.
  void step();

 private:
  Vector state() const;
  void set_state(const Vector& x);
  void set_increments(const Vector& w);
  template <class Part>
  Vector evaluate(const Part& part);
  Vector drift();
  Vector diffusion(const Vector& w);
  Vector diffusion_at(const Vector& x, const Vector& w);
  Vector self_derivative(const Vector& x, const Vector& w);

  Vector draw_increments(double dt);
  std::vector<Value> draw_jump_counts(double dt);
  Vector euler(const Vector& x, const Vector& dw);
  Vector milstein(const Vector& x, const Vector& dw, double dt);
  Vector weak2(const Vector& x, const Vector& dw, double dt);
  void draw_bridges(const Vector& from, const Vector& to, const Vector& variance);
  void widen_bridges();
  void jump(const std::vector<Value>& counts);

  const Sde& sde_;
  Interpreter& in_;
};

}  // namespace mcsim::reference
