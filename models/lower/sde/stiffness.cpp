#include "models/lower/sde/stiffness.hpp"

#include <algorithm>
#include <cmath>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/time/switches.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

using ir::Value;

bool has_random_drift(const SdeSystem& system) {
  Lowering& lowering = system.lowering();
  NameSet random;
  for (const auto& input : lowering.model.inputs) random.insert(input.name);
  for (const auto& state : lowering.model.state) {
    if (!system.flowing().contains(state.name) && !is_constant(state.value, lowering.constants())) {
      random.insert(state.name);
    }
  }
  return std::ranges::any_of(system.drift().of_equation, [&](const std::optional<Expr>& terms) {
    return terms && reads_any(lowering.names, *terms, random);
  });
}

Stiffness::Stiffness(const SdeSystem& system)
    : system_(system),
      builder_(system.lowering().builder),
      longest_(builder_.variable()),
      is_binding_(builder_.variable(ir::Type::Flag)) {
  builder_.in_path(builder_.program().init, [&] {
    builder_.set(longest_, 0);
    builder_.set(is_binding_, 1);
  });
}

// This is the power method for the drift's Jacobian J. The ratio |J^4 u| / |J^2 u| is the square of the largest
// eigenvalue's size, also for an oscillation, and whatever units the states have.
Value Stiffness::fastest_rate() const {
  const auto size_of = [&](const Field& field) {
    const ir::Variable largest = builder_.variable();
    builder_.set(largest, 0);
    for (const Tensor& x : field) {
      for_each_element(builder_, x.shape(), [&](Value row, Value column) {
        builder_.set(largest, max(builder_.get(largest), abs(x.at(row, column))));
      });
    }
    return builder_.get(largest);
  };
  // Equal elements would miss the rates of a drift that only moves amounts between the states.
  Field direction;
  for (const Tensor& zero : system_.zeros()) {
    const auto first = static_cast<double>(direction.size());
    direction.push_back(Tensor::generate(builder_, zero.shape(), true, [first](Value row, Value column) {
      return compute(ir::Op::Sin, {1 + 1.7 * first + 2.3 * row + 2.9 * column});
    }));
  }
  const Field twice = system_.drift_derivative(system_.drift_derivative(direction));
  const Value before = size_of(twice);
  return sqrt(size_of(system_.drift_derivative(system_.drift_derivative(twice))) / before);
}

// The rate is read at the start, and again only while it cuts the steps, so the other paths pay next to nothing.
Value Stiffness::longest_piece(Value left) const {
  constexpr double kMostPieces = 1 << 16;
  const TimeGrid& grid = system_.lowering().grid.value();
  builder_.branch(builder_.get(is_binding_), [&] {
    without_failures(builder_, [&] {
      const Value rate = fastest_rate();
      const Value shortest = grid.dt(builder_.step_index()) / kMostPieces;
      builder_.set(longest_, select(is_finite(rate), max(1 / (grid.refinement() * rate), shortest), HUGE_VAL));
    });
  });
  const Value longest = builder_.get(longest_);
  builder_.set(is_binding_, longest < left);
  return longest;
}

}  // namespace mcsim
