#include "models/lower/language/globals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/distributions/archimedean.hpp"
#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/outputs/outputs.hpp"
#include "models/lower/reactions/family.hpp"
#include "models/syntax/firings.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kNearlyWhole = 1e-9;
/// A large count may be off by its own rounding too.
constexpr double kRoundingOfCounts = 1e-15;

int first_row(const CorrelatedGroup& group, std::size_t member) {
  int row = 0;
  for (std::size_t i = 0; i < member; ++i) row += group.shapes[i].size();
  return row;
}

Shape shape_of_firings(const std::string& state, Lowering& lowering) {
  const Reaction& reaction =
      *std::ranges::find(lowering.model.reactions, state, [](const Reaction& each) { return firings_name(each.name); });
  return reaction.loops.empty() ? Shape() : Shape::vector(std::max(Family(lowering, reaction).size(), 1));
}

}  // namespace

Globals::Globals(Lowering& lowering)
    : lowering_(lowering),
      parameters_(lowering.model.parameters.size()),
      inputs_(lowering.model.inputs.size()),
      state_(lowering.model.state.size()),
      cells_(static_cast<int>(state_.size())) {
  if (lowering.model.run.method == Method::Ode) return;
  for (const Reaction& reaction : lowering.model.reactions) {
    for (const auto* side : {&reaction.reactants, &reaction.products}) {
      for (const Reaction::Term& term : *side) species_.insert(term.species.name);
    }
  }
}

void Globals::resolve(Slot& slot, const Named& entry, const std::function<void()>& lower) {
  if (slot.constant || slot.place) return;
  if (slot.started) {
    std::string cycle;
    for (auto name = std::ranges::find(in_progress_, entry.name); name != in_progress_.end(); ++name)
      cycle += *name + " -> ";
    throw InputError(lowering_.builder.position(),
                     fmt::format("'{0}' depends on itself, in the cycle {1}{0}", entry.name, cycle));
  }
  slot.started = true;
  in_progress_.push_back(entry.name);
  const ir::Builder::At at(lowering_.builder, entry.at);
  if (lowering_.depth > kMaxLoweringDepth / 2) lower_needs(entry.name);
  lower();
  in_progress_.pop_back();
}

/// Lowers the entries that this one reaches from the far end, so that a chain of them takes no room on the stack.
void Globals::lower_needs(const std::string& name) {
  using Kind = Names::Kind;
  Names& names = lowering_.names;
  const bool is_on_path = !names.is(name, Kind::Parameter);
  const auto lower = [&](const std::string& next) {
    if (std::ranges::count(in_progress_, next) > 0) return;
    if (names.is(next, Kind::Parameter)) parameter(names.find(next)->index);
    if (is_on_path && names.is(next, Kind::Input)) lower_input(names.find(next)->index);
    if (is_on_path && names.is(next, Kind::State)) state(names.find(next)->index);
  };
  names.visit_in_order(
      name, Names::Through::All, [&](const std::string& next) { return planned_.insert(next).second; }, lower);
}

Tensor Globals::without_nan(const Tensor& value, const std::string& subject) const {
  return elementwise(lowering_.builder, {value}, [&builder = lowering_.builder, subject](const auto& x) {
    builder.fail_if(is_nan(x[0]), subject + " is not a number", {{"", x[0]}});
    return x[0];
  });
}

Tensor Globals::parameter(int index) {
  const Parameter& entry = lowering_.model.parameters[index];
  ir::Builder& builder = lowering_.builder;
  resolve(parameters_[index], entry, [&] {
    Tensor value = lower_constant(entry.value, lowering_);
    builder.in_setup([&] {
      if (value.shape().size() <= kShort) {
        value = elementwise(builder, {value}, [&](const auto& x) { return builder.parameter(x[0]); });
      }
      if (entry.value.data) return;
      for_each_element(builder, value.shape(), [&](Value row, Value column) {
        without_nan(value.at(row, column), fmt::format("parameter '{}'", entry.name));
      });
    });
    parameters_[index].constant = value;
  });
  return parameters_[index].read();
}

Tensor Globals::input(int index) {
  lower_input(index);
  return inputs_[index].read();
}

void Globals::lower_input(int index) {
  const Definition& entry = lowering_.model.inputs[index];
  ir::Builder& builder = lowering_.builder;
  Slot& slot = inputs_[index];
  const auto lower = [&] {
    const Context context = lowering_.on_path("inputs." + entry.name, clock_);
    const auto member = copula_members_.find(entry.name);
    const Tensor value =
        without_nan(member == copula_members_.end()
                        ? lower_expression(entry.value, context)
                        : lower_correlated(entry, copulas_[member->second.first], member->second.second, context),
                    fmt::format("input '{}'", entry.name));
    if (value.is_uniform()) {
      slot.constant = value;
    } else {
      slot.place = Place(builder, value.shape());
      slot.place->write(value);
    }
    if (lowering_.options.trace) trace_elements(builder, {ir::Probe::Kind::Input, entry.name}, slot.read());
  };
  resolve(slot, entry, [&] { builder.in_path(builder.program().init, lower); });
}

const Place& Globals::state(int index) {
  const Definition& entry = lowering_.model.state[index];
  ir::Builder& builder = lowering_.builder;
  const auto lower = [&] {
    const Tensor value = lower_expression(entry.value, lowering_.on_path("state." + entry.name, clock_));
    check_starting_count(index, value);
    const Shape shape = counts_firings(entry.name) ? shape_of_firings(entry.name, lowering_) : value.shape();
    state_[index].place = place_state(index, shape);
    set_state(index, value);
  };
  resolve(state_[index], entry, [&] { builder.in_path(builder.program().init, lower); });
  return *state_[index].place;
}

Place Globals::place_state(int index, Shape shape) {
  ir::Builder& builder = lowering_.builder;
  // What flows has a place of its own, so that it can be told from the rest.
  if (std::ranges::count(lowering_.model.sde, lowering_.model.state[index].name, &Named::name) > 0)
    return {builder, shape};
  if (shape.rank == 0) return pool_ ? Place::in_array(builder, shape, *pool_, index) : Place(builder, shape);
  if (!species_.contains(lowering_.model.state[index].name)) return {builder, shape};
  const int first = state_[index].first_cell = cells_;
  cells_ += shape.size();
  if (!pool_) return {builder, shape};
  builder.program().arrays[static_cast<int>(*pool_)].size = cells_;
  return Place::in_array(builder, shape, *pool_, first);
}

ir::ArrayId Globals::pool_state() {
  ir::Builder& builder = lowering_.builder;
  const std::vector<Definition>& entries = lowering_.model.state;
  // Starting values that are the same for all paths are copied in one loop, so that code does not grow with them.
  cells_ = std::max(cells_, kShort + 1);
  std::vector<Tensor> starts(cells_);
  builder.in_path(builder.program().init, [&] { pool_ = builder.array(cells_); });
  for (int i = 0; i < static_cast<int>(entries.size()); ++i) {
    const ir::Builder::At at(builder, entries[i].at);
    if (counts_firings(entries[i].name) || !is_constant(entries[i].value, lowering_.constants())) continue;
    const Tensor value = lower_constant(entries[i].value, lowering_);
    if (!value.is_scalar()) continue;
    check_starting_count(i, value);
    builder.in_setup([&] { starts[i] = checked_state(i, value); });
    state_[i].place = place_state(i, {});
  }
  builder.in_path(builder.program().init,
                  [&] { Place::in_array(builder, Shape::vector(cells_), *pool_).write(stack(builder, starts)); });
  return *pool_;
}

void Globals::check_starting_count(int index, const Tensor& value) const {
  const Definition& entry = lowering_.model.state[index];
  if (!species_.contains(entry.name) || !value.is_uniform()) return;
  const std::vector<double> counts = value.values(lowering_.builder);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double count = counts[i];
    const bool whole = std::abs(count - std::rint(count)) <= kNearlyWhole + kRoundingOfCounts * count ||
                       lowering_.model.run.method == Method::Langevin;
    if (whole && count >= -kNearlyWhole && count < 0x1p53) continue;
    throw InputError(entry.value.at,
                     fmt::format("species '{}' must start as a whole number from 0 to 2^53, not {}",
                                 element_name(entry.name, value.shape(), static_cast<int>(i)), count),
                     "species are counts of molecules or individuals; round(...) makes one from a concentration, and "
                     "method: ode takes real amounts");
  }
}

Value Globals::checked_count(const std::string& species, Value count) const {
  const Value whole = lowering_.model.run.method == Method::Langevin ? pos(count) : compute(ir::Op::Round, {count});
  lowering_.builder.fail_if(
      !((abs(count - whole) <= kNearlyWhole + kRoundingOfCounts * min(whole, 0x1p53)) & (whole >= 0)),
      fmt::format("species '{}' must be a whole number from 0 up", species), {{species, count}});
  return abs(whole);
}

Tensor Globals::checked_state(int index, const Tensor& value) const {
  const std::string& name = lowering_.model.state[index].name;
  if (!species_.contains(name)) return without_nan(value, fmt::format("state '{}'", name));
  return elementwise(lowering_.builder, {value}, [this, &name](const auto& x) { return checked_count(name, x[0]); });
}

void Globals::set_state(int index, const Tensor& value) { state_[index].place->write(checked_state(index, value)); }

void Globals::start_path(std::shared_ptr<const Clock> clock, std::vector<CorrelatedGroup> input_groups) {
  clock_ = std::move(clock);
  std::vector<std::string> of_unknown_shape;
  for (CorrelatedGroup& group : input_groups) {
    if (group.shapes.empty()) {
      // The members are drawn on their own this time, to find their shapes for the next lowering.
      for (const Named& member : group.members) of_unknown_shape.push_back(member.name);
      continue;
    }
    for (std::size_t i = 0; i < group.members.size(); ++i)
      copula_members_[group.members[i].name] = {copulas_.size(), i};
    copulas_.push_back({std::move(group)});
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i) lower_input(static_cast<int>(i));
  for (const std::string& name : of_unknown_shape) {
    const Slot& slot = inputs_[lowering_.names.find(name)->index];
    lowering_.plan.correlated_shapes[name] = slot.place ? slot.place->shape() : slot.constant->shape();
  }
  int values = 0;
  for (std::size_t i = 0; i < state_.size(); ++i) {
    values += state(static_cast<int>(i)).shape().size();
    if (values <= kMaxPathVector) continue;
    throw InputError(lowering_.model.state[i].at,
                     fmt::format("with this, the state holds {} values; the limit is {}", values, kMaxPathVector));
  }
}

void Globals::draw_scores(Copula& copula) {
  ir::Builder& builder = lowering_.builder;
  const CorrelatedGroup& group = copula.group;
  const Context context = lowering_.on_path("inputs", clock_);
  const auto site = [&](const Named& member) { return lowering_.sites.named("copula." + member.name, context); };
  const bool is_elliptical = group.family == CopulaFamily::Elliptical;
  const ir::Law law = is_elliptical ? ir::Law::Normal : ir::Law::Exponential;
  const Place own(builder, Shape::vector(first_row(group, group.members.size())));
  int row = 0;
  for (std::size_t i = 0; i < group.members.size(); ++i) {
    const Shape shape = group.shapes[i];
    repeat(builder, shape.size(), [&](Value element) {
      own.set(0.0, whole_add(row, element), site(group.members[i])->draw({.repeated = shape.rank > 0}, law));
    });
    row += shape.size();
  }
  const std::shared_ptr<Draws> shared = site(group.members[0]);
  Value scale = 1;
  if (group.t_df) scale = sqrt(*group.t_df / 2 / shared->draw({.part = 1}, ir::Law::Gamma, {*group.t_df / 2}));
  const Tensor scores = is_elliptical ? group.mixer.mix(builder, own.read(), scale)
                                      : archimedean_scores(builder, group.family, group.tau, own.read(), *shared);
  copula.scores = Place(builder, scores.shape());
  copula.scores->write(scores);
}

Tensor Globals::lower_correlated(const Definition& input, Copula& copula, int member, const Context& context) {
  ir::Builder& builder = lowering_.builder;
  const Expr& call = input.value;
  const CorrelatedGroup& group = copula.group;
  const ir::Builder::At at(builder, call.at);
  const std::vector<Tensor> arguments = lower_arguments(call, context);
  if (!copula.scores) draw_scores(copula);
  const Shape shape = group.shapes[member];
  const int first = first_row(group, member);
  const auto element = [&](Value, Value i) {
    std::vector<Tensor> own = arguments;
    if (shape.rank > 0) std::ranges::transform(arguments, own.begin(), [&](const Tensor& x) { return x[i]; });
    Value score = copula.scores->at(0.0, whole_add(first, i));
    if (group.t_df) score = compute(ir::Op::ScoreOfStudentT, {score, *group.t_df});
    const Value value = distribution_at_normal_score(builder, call, own, score);
    trace_draw(call, context, value, own);
    return value;
  };
  return Tensor::generate(builder, shape, false, element).stored(builder);
}

}  // namespace mcsim
