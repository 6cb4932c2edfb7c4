#include "models/lower/reactions/family.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "models/lower/language/comprehension.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/reactions/sparse_rows.hpp"
#include "models/syntax/firings.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// A family's loops may take this many turns, before its condition is applied.
constexpr double kMostFamilyTurns = 4'000'000;
constexpr double kLargestCoefficient = 1'000'000;

}  // namespace

Family::Family(Lowering& lowering, const Reaction& reaction) : lowering_(&lowering), reaction_(&reaction) {
  for (const Definition& clause : reaction.loops) {
    if (binds(clause.name))
      throw InputError(clause.at, fmt::format("two loops of this family are named '{}'", clause.name));
    if (add_loop(clause, kMostFamilyTurns)) continue;
    throw InputError(clause.at, fmt::format("the loops of '{}' take over {} turns, which is the limit", reaction.name,
                                            kMostFamilyTurns));
  }
  if (reaction.condition) filter(*reaction.condition);
}

bool Family::binds(const std::string& name) const { return std::ranges::count(loops_, name, &Loop::name) > 0; }

std::vector<int> Family::filter(const Expr& condition) {
  if (size_ == 0) return {};
  const auto test = [&](const Context& context) { return lower_condition(condition, context); };
  const std::vector<double> holds = for_each_member(test).values(lowering_->builder);
  std::vector<int> members;
  for (int member = 0; member < size_; ++member) {
    if (holds[member] != 0) members.push_back(member);
  }
  keep(members);
  return members;
}

std::optional<std::vector<int>> Family::add_loop(const Definition& clause, double most) {
  ir::Builder& builder = lowering_->builder;
  const ir::Builder::At at(builder, clause.at);
  Loop loop{clause.name};
  std::vector<int> outer;
  const auto finish = [&] {
    keep(outer);
    loops_.push_back(std::move(loop));
    return outer;
  };
  if (size_ == 0) return finish();
  const Tensor lengths = for_each_member([&](const Context& context) {
    const Sequence sequence = lower_sequence(clause.value, context);
    loop.is_literal = sequence.is_range;
    return sequence.count;
  });
  std::vector<double> firsts;
  for (const double length : lengths.values(builder)) {
    if (!(static_cast<double>(outer.size()) + length <= most)) return {};
    const auto member = static_cast<int>(firsts.size());
    firsts.push_back(static_cast<double>(outer.size()));
    outer.insert(outer.end(), static_cast<std::size_t>(length), member);
  }
  if (outer.empty()) return finish();

  const ir::ArrayId first_of = padded_data(builder, std::move(firsts));
  const auto total = static_cast<double>(outer.size());
  std::optional<ir::ArrayId> items;
  builder.in_setup([&] {
    repeat(builder, size_, [&](Value member) {
      const Sequence sequence = lower_sequence(clause.value, bound(member, lowering_->constants()));
      builder.loop(safe_index(sequence.count, ir::kMaxCount), [&](Value turn, ir::Label) {
        const Tensor item = sequence.item(turn);
        if (items && item.shape() != loop.shape) throw InputError(clause.at, "the items of this loop differ in size");
        loop.shape = item.shape();
        if (!items) items = builder.array(checked_shape(builder, 2, total, loop.shape.size()).size());
        const Value first = whole_multiply(safe_index(builder.load(first_of, member) + turn, total), loop.shape.size());
        repeat(builder, loop.shape.size(), [&](Value i) { builder.store(*items, whole_add(first, i), item[i]); });
      });
    });
  });
  builder.seal(*items);
  const std::span<const double> values = builder.values_of(*items);
  loop.values.assign(values.begin(), values.end());
  loop.is_literal = loop.is_literal || lowering_->names.reached_by(clause.value).empty();
  loop.array = loop.is_literal ? padded_data(builder, loop.values) : *items;
  return finish();
}

void Family::keep(const std::vector<int>& members) {
  ir::Builder& builder = lowering_->builder;
  size_ = static_cast<int>(members.size());
  if (size_ == 0) return;
  for (Loop& loop : loops_) {
    const int width = loop.shape.size();
    std::vector<double> places, values;
    for (const int member : members) {
      for (int i = member * width; i < (member + 1) * width; ++i) {
        places.push_back(i);
        values.push_back(loop.values[i]);
      }
    }
    const auto before = static_cast<double>(std::exchange(loop.values, std::move(values)).size());
    if (loop.is_literal) {
      loop.array = padded_data(builder, loop.values);
      continue;
    }
    const ir::ArrayId place = padded_data(builder, std::move(places));
    const auto item = [&](Value, Value i) {
      return builder.load(loop.array, safe_index(builder.load(place, i), before));
    };
    loop.array = Tensor::generate(builder, Shape::vector(size_ * width), true, item).shared_array(builder);
  }
}

std::string Family::name(int member) const {
  std::vector<std::string> parts;
  for (const Loop& loop : loops_) {
    const auto width = static_cast<std::size_t>(loop.shape.size());
    const auto item = std::span(loop.values).subspan(member * width, width);
    parts.push_back(loop.shape.rank == 0 ? fmt::format("{}={}", loop.name, item[0])
                                         : fmt::format("{}=[{}]", loop.name, fmt::join(item, ", ")));
  }
  return parts.empty() ? reaction_->name : fmt::format("{}[{}]", reaction_->name, fmt::join(parts, ", "));
}

Context Family::bound(Value member, const Context& context) const {
  Context inner = context;
  for (const Loop& loop : loops_) {
    const Value first = whole_multiply(member, loop.shape.size());
    if (loop.is_literal && first.is_literal() && loop.shape.size() <= kShort) {
      const auto from = loop.values.begin() + static_cast<std::ptrdiff_t>(first.operand().number);
      inner = inner.with(loop.name, Tensor(loop.shape, {from, from + loop.shape.size()}));
    } else {
      inner = inner.with(loop.name, Tensor::in_array(lowering_->builder, loop.shape, loop.array, first));
    }
  }
  return inner;
}

bool Family::is_constant(const Expr& expr) const {
  Context context = lowering_->constants();
  for (const Loop& loop : loops_) context = context.with(loop.name, Tensor());
  return mcsim::is_constant(expr, context);
}

Tensor Family::for_each_member(const std::function<Value(const Context&)>& value) const {
  ir::Builder& builder = lowering_->builder;
  return built_where_possible(builder, true, [&] {
    return Tensor::generate(builder, Shape::vector(size_), true,
                            [&](Value, Value member) { return value(bound(member, lowering_->constants())); });
  });
}

Tensor Family::tabulate(const Expr& expr, std::string_view what) const {
  return for_each_member([&](const Context& context) { return lower_number(expr, context, what); });
}

std::vector<double> Family::values(const Expr& expr, std::string_view what, bool may_be_skipped) const {
  if (size_ == 0) return {};
  if (!may_be_skipped) return tabulate(expr, what).values(lowering_->builder);
  const auto unchecked = [&](const Context& context) {
    Value value;
    without_failures(context.builder(), [&] { value = lower_number(expr, context.guarded(), what); });
    return value;
  };
  return for_each_member(unchecked).values(lowering_->builder);
}

std::vector<int> Family::indices(const Expr& index, int size, const std::string& species) const {
  std::vector<int> indices;
  for (const double value : values(index, "an index")) {
    if (!(value >= 0 && value < size && value == std::floor(value))) {
      throw InputError(index.at,
                       fmt::format("in '{}', this index of {} is {}; it must be a whole number from 0 to {}",
                                   name(static_cast<int>(indices.size())), species, value, size - 1),
                       "indices count from 0; 'if' leaves members out, and (k + 1) % n goes round a ring");
    }
    indices.push_back(static_cast<int>(value));
  }
  return indices;
}

std::vector<int> Family::elements(const Reaction::Term& term) const {
  const std::string& species = term.species.name;
  std::vector<int> elements(size_);
  if (counts_firings(species)) {
    std::iota(elements.begin(), elements.end(), 0);
    return elements;
  }
  const Shape shape = lowering_->globals.state(lowering_->names.find(species)->index).shape();
  const std::vector<int> extents = shape.extents();
  if (term.index.size() != extents.size()) {
    throw InputError(term.species.at,
                     fmt::format("the species '{}' is {}, so it takes {}", species, describe(shape),
                                 std::array{"no index", "one index", "two indices"}[shape.rank]),
                     shape.rank == 0 ? "give it a vector in 'state', as in zeros(16)"
                                     : "a species is one element, as in S[a] or S[a, b]; 'for' makes a family");
  }
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::vector<int> along = indices(term.index[axis], extents[axis], species);
    for (int member = 0; member < size_; ++member) elements[member] = elements[member] * extents[axis] + along[member];
  }
  return elements;
}

std::vector<double> Family::coefficients(const Reaction::Term& term) const {
  return term.coefficient ? values(*term.coefficient, "a coefficient") : std::vector<double>(size_, term.count);
}

std::vector<int> Family::counts(const Reaction::Term& term) const {
  constexpr const char* kHint = "under method: ode it may be any number, except on a reactant of mass_action";
  if (term.coefficient && !is_constant(*term.coefficient)) {
    throw InputError(term.coefficient->at,
                     fmt::format("the coefficient of {} may depend on parameters alone", term.species.name), kHint);
  }
  std::vector<int> counts;
  for (const double coefficient : coefficients(term)) {
    const double whole = std::rint(coefficient);
    if (!(std::abs(coefficient - whole) <= 1e-9 && whole >= 0 && whole <= kLargestCoefficient)) {
      throw InputError(
          term.coefficient->at,
          fmt::format("in '{}', the coefficient of {} is {}; it must be a whole number from 0 to {}",
                      name(static_cast<int>(counts.size())), term.species.name, coefficient, kLargestCoefficient),
          kHint);
    }
    counts.push_back(static_cast<int>(whole));
  }
  return counts;
}

}  // namespace mcsim
