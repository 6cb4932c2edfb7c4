#include "validation/reference/sde.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace mcsim::reference {
namespace {

/// x + factor * y.
Vector plus(Vector x, double factor, const Vector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * y[i];
  return x;
}

}  // namespace

SdeStepper::SdeStepper(const Sde& sde, Interpreter& interpreter)
    : sde_(sde),
      in_(interpreter),
      has_stratonovich_terms_(std::ranges::any_of(sde.brownian, &Increment::is_stratonovich)) {
  for (const Bridge& bridge : sde.bridges) in_.slots[bridge.slot] = in_.slots[bridge.state_slot];
  for (const Increment& increment : sde.brownian) in_.slots[increment.slot] = increment.zero;
}

Vector SdeStepper::state() const {
  Vector x;
  x.reserve(sde_.equations.size());
  for (const Equation& equation : sde_.equations) {
    for (const double element : in_.slots[equation.slot].elements()) x.push_back(element);
  }
  return x;
}

void SdeStepper::set_state(const Vector& x) {
  std::size_t next = 0;
  for (const Equation& equation : sde_.equations) {
    for (double& element : in_.slots[equation.slot].writable()) element = x[next++];
  }
}

void SdeStepper::set_increments(const Vector& w) {
  std::size_t next = 0;
  for (const Increment& increment : sde_.brownian) {
    in_.slots[increment.slot] = elementwise(increment.zero, [&](double) { return w[next++]; });
  }
}

template <class Part>
Vector SdeStepper::evaluate(const Part& part) {
  Vector change;
  change.reserve(sde_.equations.size());
  const Interpreter::Standstill still(in_);
  for (const Equation& equation : sde_.equations) {
    const Value value = in_.evaluate(*part(equation));
    for (std::size_t i = 0; i < in_.slots[equation.slot].size(); ++i) change.push_back(value[i]);
  }
  in_.work += 8 + change.size();
  return change;
}

/// Gives Ito's drift times dt. A Stratonovich term adds half its derivative along the noise of the state.
Vector SdeStepper::drift() {
  Vector change = evaluate([](const Equation& equation) { return equation.drift; });
  if (!has_stratonovich_terms_) return change;
  const Vector x = state();
  for (std::size_t k = 0; k < sde_.factor.size(); ++k) {
    const Vector all = plus(Vector(sde_.factor.size()), std::sqrt(in_.slots[kDtSlot].number()), sde_.factor.column(k));
    Vector own;
    for (const Increment& increment : sde_.brownian) {
      for (std::size_t i = 0; i < increment.zero.size(); ++i)
        own.push_back(increment.is_stratonovich ? all[own.size()] : 0);
    }
    change = plus(change, 0.5, derivative(x, own, all));
  }
  set_state(x);
  return change;
}

/// G(w): the Brownian terms, with the increments set to w.
Vector SdeStepper::diffusion(const Vector& w) {
  set_increments(w);
  return evaluate([](const Equation& equation) { return equation.diffusion; });
}

Vector SdeStepper::diffusion_at(const Vector& x, const Vector& w) {
  set_state(x);
  return diffusion(w);
}

/// The derivative of G(w) along G(along), by a central difference that changes no variable's sign. With jitter it is
/// off centre, so that a kink shows as rounding does.
Vector SdeStepper::derivative(const Vector& x, const Vector& w, const Vector& along) {
  const Vector direction = diffusion_at(x, along);
  double reach = 1;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i] != 0 && direction[i] != 0) reach = std::min(reach, std::abs(x[i] / direction[i]));
  }
  const double h = 1e-4 * reach, centre = 2 * h * in_.wobble();
  const Vector ahead = diffusion_at(plus(x, centre + h, direction), w);
  const Vector behind = diffusion_at(plus(x, centre - h, direction), w);
  return plus(Vector(x.size()), 1 / (2 * h), plus(ahead, -1, behind));
}

Vector SdeStepper::draw_increments(double from, double dt) {
  Vector dw = in_.brownian
                  ? sde_.factor.times(in_.brownian->increments(from, from + dt))
                  : plus(Vector(sde_.factor.size()), std::sqrt(dt), sde_.factor.correlated_normals(in_.random));
  in_.work += dw.size() * (4 + dw.size() / 16);
  std::size_t next = 0;
  for (const Increment& increment : sde_.brownian) {
    for (std::size_t i = 0; i < increment.zero.size(); ++i, ++next) {
      dw[next] = in_.guided(increment.site, dw[next]);
    }
  }
  return dw;
}

Vector SdeStepper::euler(const Vector& x, const Vector& dw) {
  const Vector drifted = plus(x, 1, drift());
  return plus(drifted, 1, diffusion(dw));
}

Vector SdeStepper::milstein(const Vector& x, const Vector& dw, double dt) {
  Vector next = euler(x, dw);
  next = plus(next, 0.5, derivative(x, dw, dw));
  for (std::size_t k = 0; k < dw.size(); ++k) {
    const Vector column = plus(Vector(dw.size()), std::sqrt(dt), sde_.factor.column(k));
    next = plus(next, -0.5, derivative(x, column, column));
  }
  return next;
}

// Kloeden and Platen, Numerical Solution of Stochastic Differential Equations, 15.1.3.
Vector SdeStepper::weak2(const Vector& x, const Vector& dw, double dt, double end) {
  const std::size_t m = dw.size();
  const double t = in_.slots[kTimeSlot].number(), root = std::sqrt(dt);
  const Vector z = sde_.factor.solve(dw);
  std::vector<Vector> area(m, Vector(m, -dt)), columns, b;
  for (std::size_t j = 0; j < m; ++j) {
    for (std::size_t r = 0; r < j; ++r) {
      area[r][j] = dt * in_.guided(sde_.signs_site, step_random().uniform() < 0.5 ? -1 : 1);
      area[j][r] = -area[r][j];
    }
    columns.push_back(sde_.factor.column(j));
    b.push_back(diffusion(columns[j]));
  }
  const Vector a = drift(), noise = diffusion(dw), drifted = plus(x, 1, a);
  in_.slots[kTimeSlot] = end;
  set_state(plus(drifted, 1, noise));
  Vector next = plus(plus(plus(x, 0.5, a), 0.5, drift()), 1, noise);
  for (std::size_t j = 0; j < m; ++j) {
    for (std::size_t r = 0; r < m; ++r) {
      const Vector& centre = r == j ? drifted : x;
      in_.slots[kTimeSlot] = r == j ? end : t;
      const Vector up = diffusion_at(plus(centre, root, b[r]), columns[j]);
      const Vector down = diffusion_at(plus(centre, -root, b[r]), columns[j]);
      next = plus(next, z[j] / 4, plus(plus(up, 1, down), -2, b[j]));
      next = plus(next, (z[j] * z[r] + area[r][j]) / (4 * root), plus(up, -1, down));
    }
  }
  in_.slots[kTimeSlot] = t;
  return next;
}

void SdeStepper::draw_bridges(const Vector& from, const Vector& to, const Vector& variance) {
  for (const Bridge& bridge : sde_.bridges) {
    std::size_t i = 0;
    for (const Equation& equation : sde_.equations) {
      const Value& variable = in_.slots[equation.slot];
      if (equation.slot == bridge.state_slot) {
        in_.slots[bridge.slot] = tabulate(variable, [&](std::size_t k) {
          const double e = step_random().exponential();
          const double a = from[i + k], b = to[i + k];
          return (a + b + (bridge.above ? 1 : -1) * std::sqrt((b - a) * (b - a) + 2 * variance[i + k] * e)) / 2;
        });
      }
      i += variable.size();
    }
  }
}

void SdeStepper::jump(const Jump& jump) {
  Value& counts = in_.slots[sde_.jumps[jump.process].slot];
  counts = tabulate(counts, [&](std::size_t i) { return i == jump.element ? 1.0 : 0.0; });
  set_state(plus(state(), 1, evaluate([&](const Equation& equation) { return equation.jumps[jump.process]; })));
}

void SdeStepper::step(double from, double dt, double hair) {
  in_.slots[kDtSlot] = dt;
  const Vector x = state(), dw = draw_increments(from, dt);
  Vector variance(sde_.bridges.empty() ? 0 : x.size());
  for (std::size_t k = 0; k < dw.size() && !variance.empty(); ++k) {
    const Vector b = diffusion(sde_.factor.column(k));
    for (std::size_t i = 0; i < x.size(); ++i) variance[i] += b[i] * b[i] * dt;
  }
  const Vector next = sde_.method == Method::Milstein ? milstein(x, dw, dt)
                      : sde_.method == Method::Weak2  ? weak2(x, dw, dt, from + dt - hair)
                                                      : euler(x, dw);
  set_state(next);
  draw_bridges(x, next, variance);
}

}  // namespace mcsim::reference
