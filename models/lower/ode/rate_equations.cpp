#include "models/lower/ode/rate_equations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/sde/system.hpp"
#include "models/lower/sde/terms.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr int kMostWrittenOutMembers = 512, kMostFactors = 20;

void refuse_randomness(Lowering& lowering) {
  const Model& model = lowering.model;
  const NoiseNames noises = find_noises(lowering);
  for (const std::vector<std::string>* names : {&noises.brownian, &noises.jumps}) {
    if (names->empty()) continue;
    throw InputError(model.run.method_at,
                     fmt::format("method: ode solves equations with no noise, and the sde has '{}'", names->front()),
                     "leave out the method, or the terms with noise");
  }
  for (const Reaction& reaction : model.reactions) {
    if (!reaction.after && !reaction.delay) continue;
    throw InputError((reaction.after ? reaction.after : reaction.delay)->at,
                     fmt::format("'{}' follows single individuals, so method: ode cannot take it",
                                 reaction.after ? "after" : "delay"),
                     "use ssa, or write the wait as a chain of stages, each with mass_action");
  }
}

}  // namespace

RateEquations::RateEquations(Lowering& lowering)
    : lowering_(lowering), builder_(lowering.builder), part_by_state_(lowering.model.state.size(), -1) {
  refuse_randomness(lowering);
  SdeTerms terms(lowering.names, {"dt"});
  for (const Definition& equation : lowering.model.sde) {
    lowering.names.require_known(equation.value);
    terms.check(equation.value);
    add_part(equation.name);
  }
  int members = 0;
  for (const Reaction& reaction : lowering.model.reactions) {
    add_law(reaction);
    if (!reaction.loops.empty()) members += laws_.back().family.size();
  }
  std::erase_if(laws_, [](const Law& law) { return law.family.size() == 0; });
  is_written_out_ = members <= kMostWrittenOutMembers &&
                    std::ranges::all_of(parts_, [](const Part& part) { return part.shape.size() <= kShort; });
  find_clocks();
}

RateEquations::Part& RateEquations::add_part(const std::string& name) {
  const int state = lowering_.names.find(name)->index;
  if (moved_.insert(name).second) {
    part_by_state_[state] = static_cast<int>(parts_.size());
    size_ += parts_.emplace_back(Part{state, size_, lowering_.globals.state(state).shape()}).shape.size();
  }
  return parts_[part_by_state_[state]];
}

const RateEquations::Part* RateEquations::part_of(int state) const {
  return part_by_state_[state] < 0 ? nullptr : &parts_[part_by_state_[state]];
}

std::vector<double> RateEquations::unknowns_of(const Family& family, const Reaction::Term& term) {
  const int first = add_part(term.species.name).first;
  std::vector<double> unknowns;
  for (const int element : family.elements(term)) unknowns.push_back(first + element);
  return unknowns;
}

void RateEquations::add_law(const Reaction& reaction) {
  Law& law = laws_.emplace_back(
      Law{Family(lowering_, reaction), reaction.propensity ? &*reaction.propensity : &reaction.mass_action.value()});
  for (const std::vector<Reaction::Term>* side : {&reaction.reactants, &reaction.products}) {
    for (const Reaction::Term& term : *side) {
      const Change change{unknowns_of(law.family, term), (side == &reaction.products ? 1.0 : -1.0) * term.count,
                          term.coefficient ? &*term.coefficient : nullptr};
      // A catalyst's two terms cancel here, where they leave no rounding.
      const auto same = std::ranges::find_if(law.changes, [&](const Change& other) {
        return other.unknowns == change.unknowns && other.coefficient == change.coefficient;
      });
      same == law.changes.end() ? law.changes.push_back(change) : void(same->by += change.by);
    }
  }
  std::erase_if(law.changes, [](const Change& change) { return change.by == 0; });
  if (reaction.mass_action && law.family.size() > 0) add_mass_action(law);
}

/// For the reactants 2 A + B the law is k A^2/2 B. A member with fewer factors than the others is padded with -1.
void RateEquations::add_mass_action(Law& law) {
  const auto members = static_cast<std::size_t>(law.family.size());
  std::vector<std::vector<double>> of_member(members);
  law.shares.assign(members, 1);
  for (const Reaction::Term& term : law.family.reaction().reactants) {
    const std::vector<double> unknowns = unknowns_of(law.family, term);
    const std::vector<int> counts = law.family.counts(term);
    for (std::size_t member = 0; member < members; ++member) {
      std::vector<double>& own = of_member[member];
      if (std::ssize(own) + counts[member] > kMostFactors) {
        throw InputError(term.species.at, fmt::format("mass_action takes at most {} reactants at once", kMostFactors),
                         "give this reaction a propensity");
      }
      for (int i = 0; i < counts[member]; ++i) {
        own.push_back(unknowns[member]);
        law.shares[member] /= static_cast<double>(std::ranges::count(own, unknowns[member]));
      }
    }
  }
  for (std::size_t member = 0; member < members; ++member) {
    law.factors.resize(std::max(law.factors.size(), of_member[member].size()), std::vector<double>(members, -1));
    for (std::size_t k = 0; k < of_member[member].size(); ++k) law.factors[k][member] = of_member[member][k];
  }
}

void RateEquations::find_clocks() {
  const auto moves = [&](const Expr& expr) { return reads_any(lowering_.names, expr, moved_); };
  for (const Definition& equation : lowering_.model.sde) add_part(equation.name).is_clock = !moves(equation.value);
  for (const Law& law : laws_) {
    const Reaction& reaction = law.family.reaction();
    if (law.factors.empty() && !moves(*law.rate)) continue;
    for (const std::vector<Reaction::Term>* side : {&reaction.reactants, &reaction.products}) {
      for (const Reaction::Term& term : *side) add_part(term.species.name).is_clock = false;
    }
  }
}

void RateEquations::for_each_expression(const std::function<void(const Expr&, const Family*)>& visit) const {
  for (const Definition& equation : lowering_.model.sde) visit(equation.value, nullptr);
  for (const Law& law : laws_) {
    visit(*law.rate, &law.family);
    for (const Change& change : law.changes) {
      if (change.coefficient != nullptr) visit(*change.coefficient, &law.family);
    }
  }
}

bool RateEquations::reads_time() const {
  bool reads = false;
  for_each_expression([&](const Expr& expr, const Family*) { reads |= mcsim::reads_time(lowering_.names, expr); });
  return reads;
}

// Code that is written out runs faster on a core. But an ensemble may have to compile it for a GPU, and each
// sensitivity makes copies of it.
int RateEquations::most_unknowns_in_variables() const {
  const Model& model = lowering_.model;
  return model.inputs.empty() && model.sensitivities.empty() ? 800 : 64;
}

Cells RateEquations::vector() const {
  return {builder_, size_, is_written_out_ && size_ <= most_unknowns_in_variables()};
}

void RateEquations::read_state(const Cells& y) const {
  for (const Part& part : parts_) {
    for_each_element(builder_, part.shape, [&](Value row, Value column) {
      y.set(part.index(row, column), lowering_.globals.state(part.state).at(row, column));
    });
  }
}

void RateEquations::write_state(const Read& y) const {
  for (const Part& part : parts_) lowering_.globals.state(part.state).write(tensor_of(part, y));
}

Tensor RateEquations::tensor_of(const Part& part, const Read& y) const {
  return Tensor::generate(builder_, part.shape, false,
                          [part, y](Value row, Value column) { return y(part.index(row, column)); });
}

std::shared_ptr<Clock> RateEquations::clock_at(Value t) const {
  auto clock = std::make_shared<Clock>(*lowering_.piece->clock(0));
  clock->t = [t] { return t; };
  return clock;
}

Context RateEquations::context_at(std::shared_ptr<const Clock> clock) const {
  Context context =
      lowering_.on_path("sde", std::move(clock))
          .without_draws(lowering_.model.sde.empty() ? "a propensity" : "the factor of dt, or a propensity");
  if (!lowering_.model.sde.empty()) context.increments = std::make_shared<TensorMap>(TensorMap{{"dt", Value(1)}});
  return context;
}

void RateEquations::emit_member(const Law& law, Value member, const Read& y, const Context& shared,
                                const Add& add) const {
  const Context context = law.family.bound(member, shared);
  const auto unknown_in = [&](const std::vector<double>& list) {
    const Value entry = entry_at(builder_, list, member);
    return entry.is_literal() ? pos(entry) : safe_index(entry, size_);
  };
  Value rate = lower_number(*law.rate, context, "a propensity");
  if (!law.shares.empty()) {
    const bool is_one_share = std::ranges::min(law.shares) == std::ranges::max(law.shares);
    rate = rate * entry_at(builder_, law.shares, is_one_share ? 0.0 : member);
  }
  for (const std::vector<double>& unknowns : law.factors) {
    const Value factor = y(unknown_in(unknowns));
    rate =
        rate * (std::ranges::min(unknowns) < 0 ? select(entry_at(builder_, unknowns, member) < 0, 1, factor) : factor);
  }
  for (const Change& change : law.changes) {
    const Value coefficient =
        change.coefficient != nullptr ? lower_number(*change.coefficient, context, "a coefficient") : 1.0;
    add(unknown_in(change.unknowns), change.by * coefficient, rate);
  }
}

void RateEquations::emit_terms(const Read& y, std::shared_ptr<const TensorMap> state, Value t, const Add& add) const {
  LetReaders readers;
  for_each_expression([&](const Expr& expr, const Family* family) {
    (family != nullptr && family->size() > 1 ? readers.repeated : readers.certain).push_back(&expr);
  });
  Context context = context_at(clock_at(t));
  context.state = std::move(state);
  context = lowering_.lets.shared_by(readers, context);
  for (const Definition& equation : lowering_.model.sde) {
    const Part& part = *part_of(lowering_.names.find(equation.name)->index);
    const ir::Builder::At at(builder_, equation.value.at);
    Tensor drift = lower_expression(equation.value, context);
    if (broadcast(builder_, drift.shape(), part.shape) != part.shape) {
      throw InputError(equation.value.at, fmt::format("this term is {}, and its state is {}", describe(drift.shape()),
                                                      describe(part.shape)));
    }
    if (drift.shape() != part.shape) drift = drift.stored(builder_);
    for_each_element(builder_, part.shape,
                     [&](Value row, Value column) { add(part.index(row, column), 1, drift.at(row, column)); });
  }
  for (const Law& law : laws_) {
    const ir::Builder::At at(builder_, law.rate->at);
    const auto emit = [&](Value member) { emit_member(law, member, y, context, add); };
    if (!is_written_out_) repeat(builder_, law.family.size(), emit);
    for (int member = 0; is_written_out_ && member < law.family.size(); ++member) emit(member);
  }
}

std::vector<Value> RateEquations::rates(const std::vector<Value>& y, Value t) const {
  const auto place = [](Value index) { return static_cast<std::size_t>(index.operand().number); };
  const Read read = [&](Value index) { return y[place(index)]; };
  const auto state = std::make_shared<TensorMap>();
  for (const Part& part : parts_) state->emplace(lowering_.model.state[part.state].name, tensor_of(part, read));
  std::vector<Value> f(y.size());
  emit_terms(read, state, t, [&](Value index, Value factor, Value rate) {
    Value& sum = f[place(index)];
    sum = sum.is(0) ? factor * rate : factor.is(-1) ? sum - rate : fma(factor, rate, sum);
  });
  return f;
}

void RateEquations::emit_rates(const Cells& y, Value t, const Cells& f) const {
  if (is_written_out_) {
    std::vector<Value> values;
    values.reserve(size_);
    for (int i = 0; i < size_; ++i) values.push_back(y[i]);
    for (int i = 0; const Value rate : rates(values, t)) f.set(i++, rate);
    return;
  }
  const auto state = std::make_shared<TensorMap>();
  for (const Part& part : parts_)
    state->emplace(lowering_.model.state[part.state].name,
                   Tensor::in_array(builder_, part.shape, y.array(), part.first));
  f.fill([](Value) { return 0; });
  emit_terms([&](Value index) { return y[index]; }, state, t,
             [&](Value index, Value factor, Value rate) { f.set(index, fma(factor, rate, f[index])); });
}

// A clock gives the solver no reason for short steps, so a pulse in one could be passed over as a pulse in t could.
NextSwitch RateEquations::next_switch_after(Value from, const Cells& y, const Cells& f) const {
  constexpr double kPace = 0.75;
  NameSet timers;
  if (lowering_.names.find("t") == nullptr) timers.insert("t");
  std::vector<Place> moving;
  for (const Part& part : parts_) {
    if (part.is_clock) timers.insert(lowering_.model.state[part.state].name);
    if (!part.is_clock) moving.push_back(lowering_.globals.state(part.state));
  }
  const auto clock = clock_at(from);
  clock->state_at = [&](int state, Value t) -> std::optional<Tensor> {
    const Part* part = part_of(state);
    if (part == nullptr || !part->is_clock) return {};
    return tensor_of(*part, [&, t](Value i) {
      const Value start = y[i];
      return fma(f[i], t - from, start);
    });
  };
  const auto read = [&](const std::shared_ptr<const Clock>& followed) {
    std::vector<std::pair<const Expr*, const Family*>> timed;
    LetReaders readers;
    for_each_expression([&](const Expr& expr, const Family* family) {
      if (!reads_any(lowering_.names, expr, timers)) return;
      timed.emplace_back(&expr, family);
      readers.certain.push_back(&expr);
    });
    const Context context = lowering_.lets.shared_by(readers, context_at(followed));
    std::vector<Tensor> values;
    for (const auto& [expr, family] : timed) {
      const auto of_member = [context, expr = expr, family = family](Value, Value member) {
        return lower_number(*expr, family->bound(member, context), "a propensity");
      };
      values.push_back(family == nullptr ? lower_expression(*expr, context)
                                         : Tensor::generate(builder_, Shape::vector(family->size()), false, of_member));
    }
    return values;
  };
  return next_switch(builder_, read, *clock, moving, kPace, false);
}

}  // namespace mcsim
