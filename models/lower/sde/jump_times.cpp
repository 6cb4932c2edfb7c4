#include "models/lower/sde/jump_times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "models/lower/language/branch_marks.hpp"
#include "models/lower/language/draw_names.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

using ir::Value;

JumpTimes::JumpTimes(const SdeSystem& system, const ReactionJumps* reactions)
    : system_(system),
      reactions_(reactions),
      lowering_(system.lowering()),
      builder_(lowering_.builder),
      next_(builder_.variable()) {
  builder_.in_path(builder_.program().init, [&] {
    for (const std::string& name : system.jumps()) {
      const Noise& noise = lowering_.model.noise[lowering_.names.find(name)->index];
      add_process(noise, noise.rate.value(), system.noise_shape(name));
    }
    for (std::size_t i = 0; reactions != nullptr && i < reactions->laws().size(); ++i) {
      const RateLaw& law = reactions->laws()[i];
      const ir::Builder::At at(builder_, law.reaction().at);
      Process& process = add_process(law.reaction(), law.written(), Shape::vector(law.size()));
      process.is_reaction = true;
      (process.draws = Place(builder_, process.left.shape())).write(Value(0));
    }
    for (const Process& process : processes_)
      repeat(builder_, process.size(), [&](Value i) { process.left.set(0.0, i, draw_threshold(process, i)); });
  });
}

JumpTimes::Process& JumpTimes::add_process(const Named& owner, const Expr& rate, Shape shape) {
  const int first = processes_.empty() ? 0 : processes_.back().first + processes_.back().size();
  return processes_.emplace_back(Process{&owner, &rate, {builder_, shape}, {builder_, shape}, first});
}

// The draws are numbered along the path and not by step, so a path has the same jumps on any grid. Each member of a
// reaction numbers its own, so that two grids stay close even where they order the firings differently (Anderson,
// 2007).
Value JumpTimes::draw_threshold(const Process& process, Value element) const {
  if (lowering_.options.subject) return 0;  // Training draws it anew before each wait.
  // Splitting puts its own number in the step's place, so there the visit alone must tell the draws apart.
  if (!process.is_reaction || lowering_.model.rare) {
    return lowering_.sites.named(process.site(), lowering_.on_path("sde", nullptr))
        ->draw({.repeated = true}, ir::Law::Exponential);
  }
  const Value drawn = process.draws.at(0.0, element);
  process.draws.set(0.0, element, drawn + 1);
  return lowering_.sites.draw_at(process.site(), ir::Law::Exponential, safe_index(drawn, ir::kMaxCount), element);
}

// Training puts paths aside and takes them up again, so their state must not foretell the next jump. What is left of an
// exponential is a fresh one, so the law of the path is the same.
void JumpTimes::forget_thresholds(const Process& process) const {
  Context context = lowering_.on_path("sde", lowering_.piece->clock(0));
  context.every_step = true;
  const auto draws = lowering_.sites.named(process.site(), context);
  repeat(builder_, process.size(),
         [&](Value i) { process.left.set(0.0, i, draws->draw({.repeated = true}, ir::Law::Exponential)); });
}

std::vector<Tensor> JumpTimes::rates(const std::shared_ptr<const Clock>& clock) const {
  std::vector<Tensor> all;
  for (const Process& process : processes_) {
    if (process.is_reaction) break;
    const Expr& rate = *process.rate;
    const Tensor& own =
        all.emplace_back(lower_expression(rate, lowering_.on_path("sde", clock).without_draws("a rate")));
    if (own.is_scalar() || own.shape() == process.left.shape()) continue;
    throw InputError(rate.at, fmt::format("this rate is {}, and its noise is {}", describe(own.shape()),
                                          describe(process.left.shape())));
  }
  if (reactions_ != nullptr) std::ranges::move(reactions_->propensities(clock), std::back_inserter(all));
  return all;
}

bool JumpTimes::has_flowing_rates() const {
  return std::ranges::any_of(
      processes_, [&](const Process& process) { return reads_any(lowering_.names, *process.rate, system_.flowing()); });
}

Value JumpTimes::wait() {
  if (reactions_ != nullptr) reactions_->begin_piece();
  const ir::Variable least = builder_.variable();
  builder_.set(least, __builtin_inf());
  builder_.set(next_, -1);
  // The bare scheme reads t at the start. The middle of the piece, as it would be with no jump, gives order 2.
  const std::vector<Tensor> now = rates(lowering_.piece->clock(lowering_.model.run.refines() ? 0.5 : 0));
  for (std::size_t p = 0; p < processes_.size(); ++p) {
    const Process& process = processes_[p];
    const ir::Builder::At at(builder_, process.rate->at);
    process.rates.write(now[p]);
    if (lowering_.options.subject) forget_thresholds(process);
    repeat(builder_, process.size(), [&](Value i) {
      const Value rate = process.rates.at(0.0, i);
      if (!process.is_reaction)
        builder_.fail_if(!((rate >= 0) & is_finite(rate)), "a jump rate must be finite and at least 0",
                         {{"rate", rate}});
      const Value own = process.left.at(0.0, i) / abs(rate);
      const Value is_sooner = own < builder_.get(least);
      builder_.set(next_, select(is_sooner, i + process.first, builder_.get(next_)));
      builder_.set(least, select(is_sooner, own, builder_.get(least)));
    });
  }
  return builder_.get(least);
}

void JumpTimes::trace(const Process& process, const Tensor& counts) const {
  if (!process.is_reaction) return lowering_.sites.trace(draw_names::increment(process.owner->name), counts);
  const int probe = builder_.probe({ir::Probe::Kind::Draw, draw_names::reaction_firings(), {}, {"propensity"}});
  repeat(builder_, process.size(), [&](Value i) {
    builder_.trace(probe, std::vector{counts[i], process.rates.at(0.0, i)});
  });
}

void JumpTimes::pass(Value jumps) const {
  const Value length = system_.dt();
  for (std::size_t p = 0; p < processes_.size(); ++p) {
    const Process& process = processes_[p];
    const ir::Builder::At at(builder_, process.owner->at);
    mark_branch(builder_, process.owner->at);
    const Shape shape = process.left.shape();
    process.left.write(elementwise(builder_, {process.rates.read(), process.left.read()},
                                   [length](const auto& x) { return pos(fma(-length, x[0], x[1])); }));
    const Value element = builder_.get(next_) - process.first;
    const auto counts = [&] {
      return Tensor::generate(builder_, shape, false, [=](Value, Value i) { return jumps & equal(i, element); })
          .stored(builder_);
    };
    const std::string& name = process.owner->name;
    if (lowering_.options.trace) trace(process, counts());
    builder_.branch(jumps & (element >= 0) & (element < shape.size()), [&] {
      if (!process.is_reaction)
        system_.set_state(system_.added(system_.state(), system_.jump(p), {{name, counts()}}, {.share = 1}));
      const Value own = process.size() == 1 ? 0.0 : safe_index(element, shape.size());
      process.left.set(0.0, own, draw_threshold(process, own));
    });
  }
}

void JumpTimes::fire_reactions(Value jumps) const {
  if (reactions_ == nullptr) return;
  const Value reaction = builder_.get(next_) - processes_[system_.jumps().size()].first;
  reactions_->end_piece(reaction, jumps & (reaction >= 0));
}

}  // namespace mcsim
