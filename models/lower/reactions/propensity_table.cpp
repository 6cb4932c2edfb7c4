#include "models/lower/reactions/propensity_table.hpp"

#include <fmt/core.h>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

PropensityTable::PropensityTable(Lowering& lowering, const std::vector<const RateLaw*>& laws, ir::ArrayId pool,
                                 NameSet common_lets)
    : lowering_(lowering), pool_(pool), common_lets_(std::move(common_lets)) {
  std::map<std::string, std::size_t> by_key;
  std::vector<double> form_of;
  std::vector<double> first_slot;
  std::vector<Tensor> slots;
  for (const RateLaw* law : laws) {
    first_slot.push_back(static_cast<double>(slots.size()));
    if (law == nullptr) {
      form_of.push_back(0);
      continue;
    }
    Form form;
    std::string key;
    law_ = law;
    form.law = abstracted(law->written(), form, slots, key, 0);
    const auto [entry, fresh] = by_key.try_emplace(key, forms_.size());
    if (fresh) forms_.push_back(std::move(form));
    form_of.push_back(static_cast<double>(entry->second));
  }
  slots.emplace_back();  // A vector must not be empty.
  const Shape shape = Shape::vector(static_cast<int>(laws.size()));
  form_of_ = host_tensor(lowering.builder, shape, std::move(form_of));
  first_slot_ = host_tensor(lowering.builder, shape, std::move(first_slot));
  slots_ = stack(lowering.builder, slots);
}

Expr PropensityTable::abstracted(const Expr& expr, Form& form, std::vector<Tensor>& slots, std::string& key,
                                 int depth) {
  constexpr int kDeepest = 200;
  constexpr std::size_t kLongestKey = 100'000;
  const auto slot = [&](Value value, bool is_species) {
    key += is_species ? "s" : "c";
    slots.emplace_back(value);
    form.is_species.push_back(is_species);
    return Expr{.kind = Expr::Kind::Name, .at = expr.at, .name = fmt::format("#{}", form.is_species.size() - 1)};
  };
  if (const auto element = law_->reads().elements.find(&expr); element != law_->reads().elements.end())
    return slot(element->second.front(), true);
  // An expression that binds names of its own, whose numbers may set a length, or that is too large to look into,
  // becomes a form that no other law shares.
  const auto unshared = [&] {
    key += fmt::format("@{}", static_cast<const void*>(&expr));
    return expr;
  };
  const bool is_slice = expr.kind == Expr::Kind::Call && expr.name == kSliceCall;
  if (expr.kind == Expr::Kind::Comprehension || is_slice || depth > kDeepest || key.size() > kLongestKey)
    return unshared();
  if (is_constant(expr, lowering_.constants())) {
    const Tensor value = lower_constant(expr, lowering_);
    if (value.is_scalar()) return slot(value.scalar(), false);
    if (expr.kind == Expr::Kind::Call) return unshared();
  }
  if (const Names::Entry* entry = expr.kind == Expr::Kind::Name ? lowering_.names.find(expr.name) : nullptr) {
    if (entry->kind == Names::Kind::Let && !common_lets_.contains(expr.name))
      return abstracted(lowering_.model.lets[entry->index].value, form, slots, key, depth + 1);
    if (entry->kind == Names::Kind::State && lowering_.globals.state(entry->index).shape().rank == 0)
      return slot(entry->index, true);
  }
  Expr general{expr.kind, expr.at, expr.number, expr.name, expr.ops, {}, expr.keywords};
  key += fmt::format("({}:{}", static_cast<int>(expr.kind), expr.name);
  for (const Operator op : expr.ops) key += spelling(op);
  for (const std::string& keyword : expr.keywords) key += keyword + "=";
  for (const Expr& argument : expr.args) {
    // A literal exponent stays in the form, so that x^2 can be lowered to a product.
    const bool exponent =
        expr.ops == std::vector{Operator::Power} && &argument == &expr.args[1] && argument.kind == Expr::Kind::Number;
    key += exponent ? fmt::format(",{}", argument.number) : ",";
    general.args.push_back(exponent ? argument : abstracted(argument, form, slots, key, depth + 1));
  }
  key += ")";
  return general;
}

Value PropensityTable::evaluate(Value reaction, const Context& context) const {
  ir::Builder& builder = lowering_.builder;
  const Value which = form_of_[reaction];
  const Value first = safe_index(first_slot_[reaction], slots_.shape().size());
  const ir::Variable result = builder.variable();
  builder.set(result, 0);
  for (std::size_t f = 0; f < forms_.size(); ++f) {
    builder.branch(forms_.size() == 1 ? 1.0 : equal(which, static_cast<double>(f)), [&] {
      Context inner = context.guarded();
      for (std::size_t i = 0; i < forms_[f].is_species.size(); ++i) {
        const Value slot = slots_[whole_add(first, static_cast<double>(i))];
        inner = inner.with(fmt::format("#{}", i), forms_[f].is_species[i]
                                                      ? builder.load(pool_, safe_index(slot, lowering_.globals.cells()))
                                                      : slot);
      }
      builder.set(result, lower_number(forms_[f].law, inner, "a propensity"));
    });
  }
  return builder.get(result);
}

}  // namespace mcsim
