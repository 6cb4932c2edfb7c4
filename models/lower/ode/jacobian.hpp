// The exact derivatives of the rate equations, taken from their IR.
#pragma once

#include <optional>

#include "models/lower/ode/rate_equations.hpp"
#include "models/lower/ode/sparse_lu.hpp"

namespace mcsim {

/// It describes the code of the rates.
struct RateTraits {
  int statements = 0;
  bool has_roots = false;  ///< Some rate has no value below 0.
  bool may_pulse = false;  ///< Some rate has a test, a corner, a table or an exponential.
};

/// It holds the rates at one point, and their derivatives there. One that is not finite, as of sqrt(x) at 0, is 0.
struct Linearisation {
  SparseLu matrix;  ///< Its cells hold -df/dy.
  Cells rates;
  std::optional<Cells> time_slopes;  ///< These are df/dt, if any rate reads t.
  RateTraits traits;
};

Linearisation linearise(ir::Builder& builder, const RateEquations& equations, const Cells& y, ir::Value t);

}  // namespace mcsim
