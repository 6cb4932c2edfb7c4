// G(x; w) is the Brownian part of the equations at the state x with the increments w, and b_k = G(x; factor k alone).
#include "models/lower/sde/schemes.hpp"

#include <fmt/core.h>

#include "models/lower/language/draw_names.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/sde/field_place.hpp"

namespace mcsim {

using ir::Value;

namespace {

Field diffusion_at(const SdeSystem& system, const TensorMap& increments) {
  return system.added(system.zeros(), system.diffusion(), increments, {});
}

/// Draws the weak scheme's V[r][j], which is dt or -dt at random above the diagonal, and the opposite below it.
Place draw_area_substitutes(const SdeSystem& system) {
  Lowering& lowering = system.lowering();
  ir::Builder& builder = lowering.builder;
  Place areas(builder, Shape::matrix(system.factors(), system.factors()));
  areas.write(Value(0));
  const std::shared_ptr<Draws> site = lowering.sites.named(draw_names::area_signs(), system.step_context());
  system.for_each_factor([&](Value j) {
    const auto draw = [&](Value r) {
      const Value sign = select(site->draw({.repeated = true}, ir::Law::Uniform) < 0.5, 1, -1);
      lowering.sites.trace(draw_names::area_signs(), sign);
      areas.set(r, j, sign * system.dt());
      areas.set(j, r, -sign * system.dt());
    };
    if (j.is_literal()) return repeat(builder, static_cast<int>(j.operand().number), draw);
    builder.loop(j, [&](Value r, ir::Label) { draw(r); });
  });
  return areas;
}

}  // namespace

Field euler_step(const SdeSystem& system, const SdeSystem::Terms& terms, const TensorMap& increments, double share) {
  TensorMap with_dt = increments;
  with_dt["dt"] = system.dt();
  return system.added(system.state(), terms, with_dt, {.share = share});
}

// The two later stages see all of the noise and the two earlier none, which gives both its mean effect on the drift and
// its mean square effect.
Field runge_kutta_step(const SdeSystem& system, const TensorMap& increments) {
  const Field start = system.state();
  const Field shaken = system.added(start, system.diffusion(), increments, {.share = 0.5});
  const auto change = [&](const Field& state, double share) {
    return system.added(system.zeros(), system.drift(), {{"dt", system.dt()}}, {&state, share});
  };
  const Field first = change(start, 0);
  const Field second = change(system.plus(start, 0.5, first), 0.5);
  const Field third = change(system.plus(shaken, 0.5, second), 0.5);
  const Field fourth = change(system.plus(shaken, 1, third), 1);
  return system.plus(shaken, 1.0 / 6, system.plus(system.plus(first, 1, fourth), 2, system.plus(second, 1, third)));
}

/// With commutative noise the double integrals collapse to (D G(dW)[G(dW)] - dt * sum_k D b_k[b_k]) / 2.
Field milstein_step(const SdeSystem& system, const TensorMap& increments) {
  const FieldPlace next(system.lowering().builder, euler_step(system, system.drift_and_diffusion(), increments, 0));
  next.add_scaled(system.diffusion_derivative(increments, increments, {}), 0.5);
  const auto subtract_mean = [&](const TensorMap& unit) {
    next.add_scaled(system.diffusion_derivative(unit, unit, {}), system.dt() * -0.5);
  };
  if (system.factors() > 1 && !system.is_correlated() && system.all_of(&EquationTraits::has_diagonal_noise)) {
    // Each element then has one term of the sum, so one pass with every factor at 1 gives them all.
    const auto one = [](Value, Value) { return Value(1); };
    subtract_mean(
        system.increments(Tensor::generate(system.lowering().builder, Shape::vector(system.factors()), false, one), 1));
  } else {
    system.for_each_factor([&](Value k) { subtract_mean(system.unit_increments(k)); });
  }
  return next.read();
}

/// The noise commutes if D G(u)[G(w)] = D G(w)[G(u)] for all u and w, and a random pair almost surely tells.
void check_commutativity(const SdeSystem& system, const TensorMap& increments) {
  ir::Builder& builder = system.lowering().builder;
  const TensorMap other = system.increments(system.draw_normals("commutator.", true), sqrt(system.dt()));
  const Field one_way = system.diffusion_derivative(increments, other, {});
  const Field other_way = system.diffusion_derivative(other, increments, {});
  const Field noise = diffusion_at(system, increments);
  for (std::size_t i = 0; i < one_way.size(); ++i) {
    for_each_element(builder, one_way[i].shape(), [&](Value row, Value column) {
      const Value a = one_way[i].at(row, column);
      const Value b = other_way[i].at(row, column);
      const Value rounding = 1e-7 * (abs(a) + abs(b)) + 1e-12 * abs(noise[i].at(row, column));
      builder.fail_if(abs(a - b) > rounding, std::string(kNotCommutative));
    });
  }
}

/// This is Platen's explicit scheme of weak order 2 (Kloeden and Platen, 1992, equation 15.1.3). G is linear in the
/// increments, so each supporting value takes one evaluation, with the sum over the factors in its increments.
Field weak2_step(const SdeSystem& system, const Tensor& normals, const TensorMap& increments) {
  ir::Builder& builder = system.lowering().builder;
  const int factors = system.factors();
  constexpr int kMostFactors = 100;
  if (factors > kMostFactors) {
    throw InputError(
        system.lowering().model.run.method_at,
        fmt::format("weak2 takes at most {} Brownian factors, and this model has {}", kMostFactors, factors));
  }
  const Value dt = system.dt();
  const Value root_dt = sqrt(dt);
  const Field start = system.state();
  const Field drifted = system.added(start, system.drift(), {{"dt", dt}}, {});
  const Field predicted = system.added(drifted, system.diffusion(), increments, {});
  const Field half = system.added(start, system.drift(), {{"dt", dt / 2}}, {});
  const FieldPlace next(builder, system.added(half, system.drift(), {{"dt", dt / 2}}, {&predicted, 1}));
  if (factors == 0) return next.read();
  if (factors != 2) next.add_scaled(diffusion_at(system, increments), (2.0 - factors) / 2);

  const std::optional<Place> areas = factors > 1 ? std::optional(draw_area_substitutes(system)) : std::nullopt;
  system.for_each_factor([&](Value r) {
    const Field column = diffusion_at(system, system.unit_increments(r));
    const Value z = normals[r];
    const auto add_at = [&](const Field& centre, double side, double share, const Tensor::Element& weight) {
      const FieldPlace support(builder, centre);
      support.add_scaled(column, side * root_dt);
      const Field state = support.read();
      const Tensor weights = Tensor::generate(builder, normals.shape(), false, weight);
      next.write(
          system.added(next.read(), system.diffusion(), system.increments(weights, root_dt / 4), {&state, share}));
    };
    for (const double side : {1.0, -1.0}) {
      add_at(drifted, side, 1, [&](Value, Value j) { return select(equal(j, r), z + side * (z * z - 1), 0); });
      if (!areas) continue;
      add_at(start, side, 0, [&](Value, Value j) {
        const Value other = normals[j];
        return select(equal(j, r), 0, other + side * (other * z + areas->at(r, j) / dt));
      });
    }
  });
  return next.read();
}

}  // namespace mcsim
