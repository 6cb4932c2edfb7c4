#include "models/lower/sde/sde.hpp"

#include <algorithm>

#include "models/lower/language/draw_names.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/sde/exact_steps.hpp"
#include "models/lower/sde/schemes.hpp"

namespace mcsim {

using ir::Value;

SdeMotion::SdeMotion(const SdeSystem& system, bool varies_in_time)
    : system_(system), lowering_(system.lowering()), rules_(system.states().size(), Rule::Scheme) {
  const RunSection& run = lowering_.model.run;
  lowering_.must_test_noise =
      run.method == Method::Milstein && system.factors() > 1 && !system.all_of(&EquationTraits::has_commuting_noise);
  if (system.chooses_steps()) {
    choose_rules(varies_in_time);
  } else if (varies_in_time ||
             !system.all_of([](const auto& traits) { return traits.form == EquationForm::Constant; })) {
    lowering_.note_step_error(run.method == Method::Weak2 ? 2 : 1);
  }
}

void SdeMotion::choose_rules(bool varies_in_time) {
  using enum EquationForm;
  share_ = 0.5;
  if (varies_in_time) lowering_.note_step_error(system_.factors() > 0 ? 2 : 4);
  std::size_t noisy = 0;
  for (std::size_t i = 0; i < rules_.size(); ++i) noisy += system_.traits(i).has_noise ? 1 : 0;
  bool needs_scheme = varies_in_time && noisy == 0;
  // The draws of an exact square root step do not move smoothly with a parameter. Nor do they keep a pair of grids
  // together, where firings cut the two at different times.
  const Model& model = lowering_.model;
  const bool can_draw_roots = model.sensitivities.empty() && (model.reactions.empty() || lowering_.step_order == 0);

  for (std::size_t i = 0; i < rules_.size(); ++i) {
    const EquationTraits& traits = system_.traits(i);
    // A variance that needs a pass over many factors would cost more than the step.
    const bool has_cheap_variance = traits.lone_increment || system_.factors() <= kShort;
    if (traits.form == Linear) {
      rules_[i] = Rule::Linear;
      // Its noise has the right law, but not quite the right correlation with any other.
      const bool is_alone = noisy == 1 && system_.zeros()[i].is_scalar();
      if (traits.has_noise && !is_alone) lowering_.note_step_error(2);
      if (varies_in_time) lowering_.note_step_error(2);
    } else if ((traits.form == Geometric || traits.form == Growth) && has_cheap_variance) {
      rules_[i] = Rule::Geometric;
      if (traits.form == Growth) lowering_.note_step_error(1);
    } else if (traits.form == SquareRoot && noisy == 1 && has_cheap_variance && system_.zeros()[i].is_scalar() &&
               can_draw_roots) {
      rules_[i] = Rule::SquareRoot;
      if (!suits_square_root_step(system_, i)) lowering_.note_step_error(1);
    } else if (traits.form != Constant) {
      needs_scheme = true;
    }
  }
  can_be_unstable_ = needs_scheme;
  is_runge_kutta_ = needs_scheme && system_.all_of(&EquationTraits::has_additive_noise);
  if (needs_scheme) lowering_.note_step_error(!is_runge_kutta_ ? 1 : noisy > 0 ? 2 : 4);

  lowering_.has_dear_steps = lowering_.step_order == 0 && std::ranges::count(rules_, Rule::SquareRoot) > 0;

  ir::Builder& builder = lowering_.builder;
  for (std::size_t i = 0; i < rules_.size(); ++i) {
    if (system_.traits(i).form != SquareRoot || !system_.traits(i).has_bare_root || rules_[i] != Rule::Scheme) continue;
    builder.in_path(builder.program().init,
                    [&] { (debts_[i] = Place(builder, system_.zeros()[i].shape())).write(Value(0)); });
  }
}

Field SdeMotion::by_scheme(const Tensor& normals, const TensorMap& increments) const {
  const Method method = lowering_.model.run.method;
  // The test of the noise only needs states to try, and Euler's steps reach them with no pass for each factor.
  if (method == Method::Milstein && !lowering_.plan.commutativity_probe) return milstein_step(system_, increments);
  if (method == Method::Weak2) return weak2_step(system_, normals, increments);
  if (is_runge_kutta_) return runge_kutta_step(system_, increments);
  const auto is_left = [&](std::size_t i) { return rules_[i] == Rule::Scheme || rules_[i] == Rule::SquareRoot; };
  return euler_step(system_, system_.drift_and_diffusion().only(is_left), increments, share_);
}

// A square root process whose drift at 0 is not negative stays at or above 0. What a step would take it below is kept
// as a debt, which later steps repay: this is full truncation (Lord, Koekkoek and van Dijk, 2010).
Tensor SdeMotion::kept_above_zero(std::size_t i, const Tensor& stepped) const {
  ir::Builder& builder = lowering_.builder;
  const Place& debt = debts_.at(i);
  const Tensor owed = elementwise(builder, {stepped, debt.read()}, [](const auto& x) { return x[0] + x[1]; });
  const Tensor whole = owed.stored(builder);
  Tensor kept = elementwise(builder, {whole, drift_at_zero(system_, i)}, [](const auto& x) {
                  return select(x[1] >= 0, pos(x[0]), x[0]);
                }).stored(builder);
  debt.write(elementwise(builder, {whole, kept}, [](const auto& x) { return x[0] - x[1]; }));
  return kept;
}

Field SdeMotion::next(const Tensor& normals) const {
  const ir::Builder::At at(lowering_.builder, lowering_.model.sde.front().at);
  const TensorMap increments = system_.increments(normals, sqrt(system_.dt()));
  for (const auto& [name, value] : increments) lowering_.sites.trace(draw_names::increment(name), value);
  if (lowering_.plan.commutativity_probe) check_commutativity(system_, increments);

  Field next = by_scheme(normals, increments);
  for (std::size_t i = 0; i < rules_.size(); ++i) {
    const ir::Builder::At at_equation(lowering_.builder, lowering_.model.sde[i].at);
    if (rules_[i] == Rule::Linear) next[i] = linear_step(system_, i, increments);
    if (rules_[i] == Rule::Geometric) next[i] = geometric_step(system_, i, increments);
    if (rules_[i] == Rule::SquareRoot) next[i] = square_root_step(system_, i, next[i]);
    if (debts_.contains(i)) next[i] = kept_above_zero(i, next[i]);
  }
  return next;
}

}  // namespace mcsim
