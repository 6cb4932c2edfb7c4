#include "models/lower/reactions/rate_law.hpp"

#include <fmt/core.h>

#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/language/law_functions.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/reactions/sparse_rows.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

using ir::Value;

const Expr& law_of(const Reaction& reaction) {
  static const Expr kNoLaw;
  return reaction.propensity ? *reaction.propensity : reaction.mass_action ? *reaction.mass_action : kNoLaw;
}

RateLaw::RateLaw(Lowering& lowering, Family family, int first, const NameSet& common_lets)
    : lowering_(&lowering),
      family_(std::move(family)),
      first_(first),
      written_(&law_of(reaction())),
      reads_(find_reads(*written_, family_, common_lets, lowering)),
      depends_on_time_(reads_time(lowering.names, *written_)),
      is_constant_(!reaction().propensity && family_.is_constant(*written_)) {
  if (!has_loops()) return;
  if (is_constant_) {
    constants_ = family_.tabulate(*written_, "mass_action");
  } else {
    rewritten_ = rewritten(*written_, true);
  }
}

bool RateLaw::is_shared_part(const Expr& expr) const {
  bool reads_vector = false, varies = false;
  for_each_free_name(expr, {}, [&](const Expr& node) {
    reads_vector = reads_vector || reads_.readers_of_vectors.contains(&node);
    varies = varies || (node.kind == Expr::Kind::Name && family_.binds(node.name));
  });
  return reads_vector && !varies && expr.kind != Expr::Kind::Name;
}

Expr RateLaw::rewritten(const Expr& expr, bool may_share) {
  const auto name = [&](const std::string& text) {
    return Expr{.kind = Expr::Kind::Name, .at = expr.at, .name = text};
  };
  if (const auto found = reads_.elements.find(&expr); found != reads_.elements.end()) {
    const ir::ArrayId cells = padded_data(lowering_->builder, {found->second.begin(), found->second.end()});
    elements_.push_back({fmt::format("#element {}", elements_.size()), &expr, cells});
    return name(elements_.back().name);
  }
  if (may_share && !reads_.vectors.empty() && is_shared_part(expr)) {
    shared_parts_.push_back({{fmt::format("#part {} of {}", shared_parts_.size(), first_)}, expr});
    return name(shared_parts_.back().name);
  }
  if (expr.kind == Expr::Kind::Comprehension) return expr;
  // The law in cdf(law, x) is no value, and a part that a path may skip could fail.
  const bool holds_law = expr.kind == Expr::Kind::Call && is_law_function(expr.name);
  Expr general{expr.kind, expr.at, expr.number, expr.name, expr.ops, {}, expr.keywords};
  for (std::size_t i = 0; i < expr.args.size(); ++i)
    general.args.push_back(rewritten(expr.args[i], may_share && !holds_law && !may_skip(expr, i)));
  return general;
}

Context RateLaw::with_shared_parts(const Context& context) const {
  Context sharing = context;
  for (const Definition& part : shared_parts_)
    sharing = sharing.with(part.name, lower_expression(part.value, context).stored(lowering_->builder));
  return sharing;
}

Value RateLaw::evaluate(Value member, const Context& context, const std::function<Value(Value)>& count) const {
  if (constants_) return (*constants_)[member];
  if (!rewritten_) return lower_number(*written_, context, "a propensity");
  Context inner = family_.bound(member, context);
  for (const Element& element : elements_) {
    const Value cell = member.is_literal()
                           ? reads_.elements.at(element.node)[static_cast<std::size_t>(member.operand().number)]
                           : safe_index(lowering_->builder.load(element.cells, member), lowering_->globals.cells());
    inner = inner.with(element.name, count(cell));
  }
  return lower_number(*rewritten_, inner, "a propensity");
}

}  // namespace mcsim
