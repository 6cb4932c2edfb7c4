#include "models/lower/sde/exact_steps.hpp"

#include <algorithm>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Evaluates one equation alone, with its own state replaced.
class Equation {
 public:
  Equation(const SdeSystem& system, std::size_t i)
      : system_(system),
        builder_(system.lowering().builder),
        index_(i),
        state_(system.state()),
        drift_(system.drift().only([i](std::size_t k) { return k == i; })),
        diffusion_(system.diffusion().only([i](std::size_t k) { return k == i; })) {}

  /// From now on the terms are those of dX / X.
  void divide_by_state() {
    drift_.of_equation[index_] = system_.traits(index_).relative_drift;
    diffusion_.of_equation[index_] = system_.traits(index_).relative_noise;
  }

  Tensor state() const { return state_[index_]; }

  Tensor filled(double number) const {
    return Tensor::generate(builder_, state().shape(), true, [number](Value, Value) { return Value(number); });
  }

  Tensor drift(const Tensor& own) const { return terms_at(own, drift_, {{"dt", Value(1)}}); }
  Tensor noise(const Tensor& own, const TensorMap& increments) const { return terms_at(own, diffusion_, increments); }

  /// Emits the variance of the noise in a unit of time.
  Tensor variance_rate(const Tensor& own) const {
    Tensor sum = Value(0);
    const auto add_square = [&](const TensorMap& increments) {
      sum = each({noise(own, increments), sum}, [](const auto& x) { return fma(x[0], x[0], x[1]); });
    };
    if (const std::optional<std::string>& lone = system_.traits(index_).lone_increment) {
      add_square({{*lone, Value(1)}});
    } else {
      for (int k = 0; k < system_.factors(); ++k) add_square(system_.unit_increments(k));
    }
    return sum;
  }

  /// Emits b, where the drift is a + b X.
  Tensor slope() const {
    return each({drift(filled(1)), drift(filled(0))}, [](const auto& x) { return x[0] - x[1]; });
  }

  Tensor each(const std::vector<Tensor>& operands, const std::function<Value(const std::vector<Value>&)>& f) const {
    return elementwise(builder_, operands, f).stored(builder_);
  }

 private:
  Tensor terms_at(const Tensor& own, const SdeSystem::Terms& terms, const TensorMap& increments) const {
    Field state = state_;
    state[index_] = own;
    return system_.added(system_.zeros(), terms, increments, {&state, 0.5})[index_];
  }

  const SdeSystem& system_;
  ir::Builder& builder_;
  std::size_t index_;
  Field state_;
  SdeSystem::Terms drift_, diffusion_;
};

/// Emits (exp(z) - 1) / z, which is the mean of exp(z s) for s from 0 to 1.
Value mean_growth(Value z) { return select(abs(z) < 1e-8, 1 + z / 2, compute(ir::Op::Expm1, {z}) / z); }

}  // namespace

Tensor drift_at_zero(const SdeSystem& system, std::size_t i) {
  const Equation equation(system, i);
  return equation.drift(equation.filled(0));
}

// The mean moves by the drift times the mean of exp(b s) over the piece, and the variance grows by that of exp(2 b s).
Tensor linear_step(const SdeSystem& system, std::size_t i, const TensorMap& increments) {
  const Equation equation(system, i);
  const Tensor x = equation.state();
  const Tensor growth = equation.each({equation.slope(), system.dt()}, [](const auto& v) { return v[0] * v[1]; });
  const Tensor time = equation.each({growth, system.dt()}, [](const auto& v) { return mean_growth(v[0]) * v[1]; });
  const auto add_product = [](const auto& v) { return fma(v[0], v[1], v[2]); };
  Tensor mean = equation.each({equation.drift(x), time, x}, add_product);
  if (!system.traits(i).has_noise) return mean;
  const Tensor scale = equation.each({growth}, [](const auto& v) { return sqrt(mean_growth(2 * v[0])); });
  return equation.each({equation.noise(x, increments), scale, mean}, add_product);
}

Tensor geometric_step(const SdeSystem& system, std::size_t i, const TensorMap& increments) {
  Equation equation(system, i);
  equation.divide_by_state();
  const Tensor x = equation.state();
  const Tensor trend = equation.each({equation.drift(x), equation.variance_rate(x), system.dt()},
                                     [](const auto& v) { return (v[0] - v[1] / 2) * v[2]; });
  // A rate of growth may have no value at 0, as log(K / X) has none.
  const bool reads_own = system.traits(i).form == EquationForm::Growth;
  return equation.each({x, trend, equation.noise(x, increments)}, [reads_own](const auto& v) {
    const Value next = v[0] * exp(v[1] + v[2]);
    return reads_own ? select(equal(v[0], 0), 0, next) : next;
  });
}

// The new value is a scaled noncentral chi-squared variable, which is a gamma variable whose shape has a Poisson part
// (Glasserman, "Monte Carlo Methods in Financial Engineering", section 3.4.1).
Tensor square_root_step(const SdeSystem& system, std::size_t i, const Tensor& otherwise) {
  Lowering& lowering = system.lowering();
  const Equation equation(system, i);
  // Two exact steps are one, so the coarser grid of a pair can take those of the finer, with their draws.
  const int parts = lowering.options.is_coarser_of_pair ? 2 : 1;
  const Value dt = system.dt() / parts;
  const Value growth = equation.slope().scalar() * dt;
  const Value variance = equation.variance_rate(equation.filled(1)).scalar();
  const Value scale = variance * dt * mean_growth(growth) / 2;
  const Value least_shape = 2 * drift_at_zero(system, i).scalar() / variance;

  Value x = equation.state().scalar();
  const Value applies = (x >= 0) & (scale > 0) & (least_shape >= 0);
  for (int part = 0; part < parts; ++part) {
    const auto draw = [&](const char* name, ir::Law law, Value argument) {
      const Value step = whole_add(whole_multiply(lowering.builder.step_index(), parts), part);
      return lowering.sites.draw_at(name, law, step, lowering.piece->number(), ir::Site::Pairing::Step, {argument});
    };
    const Value mean = select(applies, x * (exp(growth) / scale), 0);
    const Value shape = select(applies, least_shape, 0) + draw("root.count", ir::Law::Poisson, mean);
    x = select(shape > 0, scale * draw("root.gamma", ir::Law::Gamma, select(shape > 0, shape, 1)), 0);
  }
  return select(applies, x, otherwise.scalar());
}

bool suits_square_root_step(const SdeSystem& system, std::size_t i) {
  Lowering& lowering = system.lowering();
  const Model& model = lowering.model;
  const std::string& name = model.sde[i].name;
  const Expr& start = model.state[system.states()[i]].value;
  bool is_moved = is_assigned(name, model);
  for (std::size_t p = 0; p < system.jumps().size(); ++p) is_moved = is_moved || system.jump(p).of_equation[i];
  if (is_moved || !is_constant(start, lowering.constants())) return false;

  const Tensor first = lower_constant(start, lowering);
  Value is_sound = 0;
  lowering.builder.capture([&] {
    const Equation equation(system, i);
    const Value has_noise = equation.variance_rate(equation.filled(1)).scalar() > 0;
    is_sound = (first.scalar() >= 0) & (drift_at_zero(system, i).scalar() >= 0) & has_noise;
  });
  return is_sound.is_uniform() && lowering.builder.value_of(is_sound) != 0;
}

}  // namespace mcsim
