#include "models/lower/sde/jump_times.hpp"

#include <fmt/core.h>

#include "models/lower/language/branch_marks.hpp"
#include "models/lower/language/draw_names.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

JumpTimes::JumpTimes(const SdeSystem& system)
    : system_(system), lowering_(system.lowering()), builder_(lowering_.builder), next_(builder_.variable()) {
  int elements = 0;
  builder_.in_path(builder_.program().init, [&] {
    for (const std::string& name : system.jumps()) {
      const Shape shape = system.noise_shape(name);
      const Process& process = processes_.emplace_back(Process{
          &lowering_.model.noise[lowering_.names.find(name)->index], {builder_, shape}, {builder_, shape}, elements});
      elements += shape.size();
      repeat(builder_, shape.size(), [&](Value i) { process.left.set(0.0, i, draw_threshold(process)); });
    }
  });
}

// The draws are numbered along the path and not by step, so a path has the same jumps on any grid.
Value JumpTimes::draw_threshold(const Process& process) const {
  if (lowering_.options.subject) return 0;  // Training draws it anew before each wait.
  return lowering_.sites.named("jumps." + process.noise->name, lowering_.on_path("sde", nullptr))
      ->draw({.repeated = true}, ir::Law::Exponential);
}

// Training puts paths aside and takes them up again, so their state must not foretell the next jump. What is left of an
// exponential is a fresh one, so the law of the path is the same.
void JumpTimes::forget_thresholds(const Process& process) const {
  Context context = lowering_.on_path("sde", lowering_.piece->clock(0));
  context.every_step = true;
  const auto draws = lowering_.sites.named("jumps." + process.noise->name, context);
  repeat(builder_, process.left.shape().size(),
         [&](Value i) { process.left.set(0.0, i, draws->draw({.repeated = true}, ir::Law::Exponential)); });
}

std::vector<Tensor> JumpTimes::rates(const std::shared_ptr<const Clock>& clock) const {
  std::vector<Tensor> all;
  for (const Process& process : processes_) {
    const Expr& rate = process.noise->rate.value();
    const Tensor& own =
        all.emplace_back(lower_expression(rate, lowering_.on_path("sde", clock).without_draws("a rate")));
    if (own.is_scalar() || own.shape() == process.left.shape()) continue;
    throw InputError(rate.at, fmt::format("this rate is {}, and its noise is {}", describe(own.shape()),
                                          describe(process.left.shape())));
  }
  return all;
}

Value JumpTimes::wait() {
  const ir::Variable least = builder_.variable();
  builder_.set(least, __builtin_inf());
  builder_.set(next_, -1);
  // The bare scheme reads t at the start. The middle of the piece, as it would be with no jump, gives order 2.
  const std::vector<Tensor> now = rates(lowering_.piece->clock(lowering_.model.run.refines() ? 0.5 : 0));
  for (std::size_t p = 0; p < processes_.size(); ++p) {
    const Process& process = processes_[p];
    const ir::Builder::At at(builder_, process.noise->rate.value().at);
    process.rates.write(now[p]);
    if (lowering_.options.subject) forget_thresholds(process);
    repeat(builder_, process.left.shape().size(), [&](Value i) {
      const Value rate = process.rates.at(0.0, i);
      builder_.fail_if(!((rate >= 0) & is_finite(rate)), "a jump rate must be finite and at least 0", {{"rate", rate}});
      const Value own = process.left.at(0.0, i) / abs(rate);
      const Value is_sooner = own < builder_.get(least);
      builder_.set(next_, select(is_sooner, i + process.first, builder_.get(next_)));
      builder_.set(least, select(is_sooner, own, builder_.get(least)));
    });
  }
  return builder_.get(least);
}

void JumpTimes::pass(Value jumps) const {
  const Value length = system_.dt();
  for (std::size_t p = 0; p < processes_.size(); ++p) {
    const Process& process = processes_[p];
    const ir::Builder::At at(builder_, process.noise->at);
    mark_branch(builder_, process.noise->at);
    const Shape shape = process.left.shape();
    process.left.write(elementwise(builder_, {process.rates.read(), process.left.read()},
                                   [length](const auto& x) { return pos(fma(-length, x[0], x[1])); }));
    const Value element = builder_.get(next_) - process.first;
    const auto counts = [&] {
      return Tensor::generate(builder_, shape, false, [=](Value, Value i) { return jumps & equal(i, element); })
          .stored(builder_);
    };
    if (lowering_.options.trace) lowering_.sites.trace(draw_names::increment(process.noise->name), counts());
    builder_.branch(jumps & (element >= 0) & (element < shape.size()), [&] {
      const TensorMap one{{process.noise->name, counts()}};
      system_.set_state(system_.added(system_.state(), system_.jump(p), one, {.share = 1}));
      process.left.set(0.0, safe_index(element, shape.size()), draw_threshold(process));
    });
  }
}

}  // namespace mcsim
