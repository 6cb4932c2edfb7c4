#include "models/lower/sde/sde.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/lower/language/draw_names.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/sde/schemes.hpp"

namespace mcsim {

using ir::Value;

namespace {

const Noise& jump_noise(const SdeSystem& system, std::size_t i) {
  const Lowering& lowering = system.lowering();
  return lowering.model.noise[lowering.names.find(system.jumps()[i])->index];
}

Tensor draw_jump_counts(const SdeSystem& system, const Noise& noise) {
  Lowering& lowering = system.lowering();
  ir::Builder& builder = lowering.builder;
  const ir::Builder::At at(builder, noise.rate->at);
  const Shape shape = system.noise_shape(noise.name);
  const Tensor rates = lower_expression(*noise.rate, system.step_context().without_draws("a rate")).stored(builder);
  if (!rates.is_scalar() && rates.shape() != shape) {
    throw InputError(noise.rate->at,
                     fmt::format("this rate is {}, and its noise is {}", describe(rates.shape()), describe(shape)));
  }
  const std::shared_ptr<Draws> site = lowering.sites.named(draw_names::increment(noise.name), system.step_context());
  const auto count = [&](Value, Value i) {
    const Value rate = rates[i];
    builder.fail_if(!((rate >= 0) & is_finite(rate)), "a jump rate must be finite and at least 0", {{"rate", rate}});
    return sample_poisson_count(*site, {.repeated = shape.rank > 0}, rate * system.dt());
  };
  Tensor counts = Tensor::generate(builder, shape, false, count).stored(builder);
  lowering.sites.trace(draw_names::increment(noise.name), counts);
  return counts;
}

void apply_jumps(const SdeSystem& system, std::size_t index, const Tensor& counts) {
  Lowering& lowering = system.lowering();
  ir::Builder& builder = lowering.builder;
  const Noise& noise = jump_noise(system, index);
  const ir::Builder::At at(builder, noise.at);
  repeat(builder, counts.shape().size(), [&](Value element) {
    const Value count = counts[element];
    lowering.work.charge(count, system.step_context());
    builder.loop(safe_index(count, ir::kMaxCount), [&](Value, ir::Label) {
      const Tensor one =
          Tensor::generate(builder, counts.shape(), false, [=](Value, Value i) { return equal(i, element); });
      system.set_state(system.added(system.state(), system.jump(index), {{noise.name, one.stored(builder)}}, {}));
      for (const auto& [key, extreme] : lowering.bridges) {
        const ir::Op further = key.second ? ir::Op::Max : ir::Op::Min;
        extreme.write(elementwise(builder, {extreme.read(), lowering.globals.state(key.first).read()},
                                  [further](const auto& x) { return compute(further, x); }));
      }
    });
  });
}

/// The extreme of a Brownian bridge from a to b is (a + b +- sqrt((b - a)^2 + 2 * variance * E)) / 2, E being a
/// standard exponential (Glasserman, "Monte Carlo Methods in Financial Engineering", section 6.4).
void fill_bridges(const SdeSystem& system, const Field& next) {
  Lowering& lowering = system.lowering();
  if (lowering.bridges.empty()) return;
  ir::Builder& builder = lowering.builder;
  const Field start = system.state();
  const Field variance = diffusion_variance(system);
  for (const auto& [key, extreme] : lowering.bridges) {
    const bool above = key.second;
    const std::size_t i = std::ranges::find(system.states(), key.first) - system.states().begin();
    const std::string name = draw_names::bridge(lowering.model.sde[i].name, above);
    const std::shared_ptr<Draws> site = lowering.sites.named(name, system.step_context());
    const Shape shape = extreme.shape();
    extreme.write(Tensor::generate(builder, shape, false, [&](Value row, Value column) {
      const Value a = start[i].at(row, column);
      const Value b = next[i].at(row, column);
      const Value exponential = site->draw({.repeated = shape.rank > 0}, ir::Law::Exponential);
      lowering.sites.trace(name, exponential);
      const Value reach = sqrt(fma(2 * variance[i].at(row, column), exponential, (b - a) * (b - a)));
      return (above ? a + b + reach : a + b - reach) / 2;
    }));
  }
}

}  // namespace

void lower_sde_step(const SdeSystem& system, bool commutativity_probe) {
  Lowering& lowering = system.lowering();
  const ir::Builder::At at(lowering.builder, lowering.model.sde.front().at);
  std::vector<Tensor> jump_counts;
  for (std::size_t i = 0; i < system.jumps().size(); ++i)
    jump_counts.push_back(draw_jump_counts(system, jump_noise(system, i)));

  const Tensor normals = system.draw_normals(draw_names::increment(""));
  const TensorMap increments = system.increments(normals, sqrt(system.dt()));
  for (const auto& [name, value] : increments) lowering.sites.trace(draw_names::increment(name), value);
  if (commutativity_probe) check_commutativity(system, increments);

  const Method method = lowering.model.run.method;
  const Field next = method == Method::Milstein ? milstein_step(system, increments)
                     : method == Method::Weak2  ? weak2_step(system, normals, increments)
                                                : euler_step(system, increments);
  fill_bridges(system, next);
  system.set_state(next);
  for (std::size_t i = 0; i < jump_counts.size(); ++i) apply_jumps(system, i, jump_counts[i]);
}

}  // namespace mcsim
