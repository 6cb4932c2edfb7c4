// Moves a system of SDEs: over a piece of time by the model's scheme, or by one jump.
#pragma once

#include "validation/reference/interpreter.hpp"
#include "validation/reference/jumps.hpp"

namespace mcsim::reference {

/// Vectors here hold all the elements of the equations' variables, or of the Brownian increments, in order.
class SdeStepper {
 public:
  /// The path must be at its start.
  SdeStepper(const Sde& sde, Interpreter& interpreter);

  /// The interpreter's t must be `hair` after `from`. The piece's end is read as far before its time.
  void step(double from, double dt, double hair);
  void jump(const Jump& jump);

 private:
  Vector state() const;
  void set_state(const Vector& x);
  void set_increments(const Vector& w);
  template <class Part>
  Vector evaluate(const Part& part);
  Vector drift();
  Vector diffusion(const Vector& w);
  Vector diffusion_at(const Vector& x, const Vector& w);
  Vector derivative(const Vector& x, const Vector& w, const Vector& along);

  Random& step_random() { return in_.brownian ? in_.brownian->random : in_.random; }
  Vector draw_increments(double from, double dt);
  Vector euler(const Vector& x, const Vector& dw);
  Vector milstein(const Vector& x, const Vector& dw, double dt);
  Vector weak2(const Vector& x, const Vector& dw, double dt, double end);
  void draw_bridges(const Vector& from, const Vector& to, const Vector& variance);

  const Sde& sde_;
  Interpreter& in_;
  bool has_stratonovich_terms_;
};

}  // namespace mcsim::reference
