#include "models/lower/learning/sight.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/ir/what_if.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/reductions.hpp"
#include "models/lower/learning/learnt.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/outputs/outputs.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr int kMostListed = 64;
/// Nothing like a dual bound makes up for what a mean does not see, so it lists longer vectors within this many
/// features.
constexpr int kRoomOfMean = 256;
constexpr std::ptrdiff_t kMostFeatures = 512;

/// Gives a label for a plot, such as "S", "S[1]" or "path_max(S)".
std::string label_of(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::Name:
      return expr.name;
    case Expr::Kind::Number:
      return fmt::format("{}", expr.number);
    case Expr::Kind::Index:
      return fmt::format("{}[{}]", label_of(expr.args[0]), label_of(expr.args[1]));
    case Expr::Kind::Call:
      return fmt::format("{}({}{})", expr.name, expr.args.empty() ? "" : label_of(expr.args[0]),
                         expr.args.size() > 1 ? ", ..." : "");
    default:
      return fmt::format("the expression at {}:{}", expr.at.line, expr.at.column);
  }
}

}  // namespace

Sight::Sight(Lowering& lowering, const Named& owner, Target target, std::vector<Expr> visible,
             const std::optional<Expr>& discount, std::vector<Expr> hidden)
    : lowering_(lowering),
      target_(std::move(target)),
      visible_(std::move(visible)),
      hidden_(std::move(hidden)),
      discount_(discount) {
  const std::shared_ptr<const Clock>& clock = lowering.parts.step_observers.clock;
  ir::Block unused;
  lowering.builder.in_path(unused, [&] {
    emit_target(clock);
    emit_visible(clock);
    emit_discount({clock});
  });
  const std::ptrdiff_t seen = std::ranges::count(features_, false, &Feature::is_hidden);
  if (seen <= kMostFeatures) return;
  throw InputError(owner.at,
                   fmt::format("'{}' would look at {} numbers; the limit is {}", owner.name, seen, kMostFeatures),
                   "list those that matter under 'using'");
}

Context Sight::context_at(const std::shared_ptr<const Clock>& clock, ObserverList& observers) const {
  Context context = lowering_.on_path(target_.entry, never_constant(lowering_.builder, clock));
  context.observers = std::make_shared<ObserverCursor>(ObserverCursor{&observers});
  return context;
}

Value Sight::emit_target(const std::shared_ptr<const Clock>& clock) const {
  Context context = context_at(clock, target_.observers);
  const bool is_output = target_.is_output();
  if (!is_output) context = context.without_draws("the 'of' of a conditional mean");
  const Value value = lower_number(target_.value, context, is_output ? "the output of a decision" : "'of'");
  return target_.sign < 0 ? -value : value;
}

Value Sight::emit_discount(const Moment& now) const {
  if (!discount_) return 1;
  const ir::Builder::At at(lowering_.builder, discount_->at);
  const Value discount =
      lower_number(*discount_, lowering_.on_path("", now.clock).guarded().without_draws("a discount"), "a discount");
  lowering_.builder.fail_if(!((discount > 0) & is_finite(discount)), "a discount must be above 0",
                            {{"discount", discount}});
  return discount;
}

std::vector<Value> Sight::emit_visible(const std::shared_ptr<const Clock>& clock) {
  ir::Builder& builder = lowering_.builder;
  const Context context = context_at(clock, observers_).without_draws("'using'");
  std::vector<Value> values;
  features_ = {{"gain", true}, {"standing", true}};
  const auto add = [&](Value value, std::string name, bool is_derived) {
    values.push_back(value);
    features_.push_back({std::move(name), is_derived});
  };
  const auto look_at = [&](const Expr& expr) {
    const Tensor x = lower_expression(expr, context).stored(builder);
    const Shape shape = x.shape();
    const bool is_listed =
        shape.size() <= kMostListed || (!target_.is_output() && std::ssize(features_) + shape.size() <= kRoomOfMean);
    for (int i = 0; i < shape.size() && is_listed; ++i) {
      const int row = i / shape.columns;
      add(x.at(row, i % shape.columns), element_name(label_of(expr), shape, i), false);
    }
    if (shape.size() > kShort) {
      for (const Reduction how : {Reduction::Min, Reduction::Max, Reduction::Mean})
        add(reduce(builder, how, x), "", true);
    } else if (shape.rank == 1 && shape.size() > 1) {
      const Tensor in_order = sorted(builder, x);
      for (int i = 0; i < shape.size(); ++i) add(in_order[i], "", true);
    }
  };
  std::ranges::for_each(visible_, look_at);
  const std::size_t seen = features_.size();
  std::ranges::for_each(hidden_, look_at);
  for (std::size_t i = seen; i < features_.size(); ++i) features_[i].is_hidden = true;
  return values;
}

Sight::View Sight::emit(const Moment& now, const ir::Builder::Emit& act) {
  ir::Builder& builder = lowering_.builder;
  const bool looks_back = !observers_.observers.empty() || !target_.observers.observers.empty();
  const bool is_current = !looks_back || !ir::has_draw(*now.observers);
  const auto supposing = [&](const ir::Builder::Emit& first, const std::function<std::vector<Value>()>& read) {
    const auto emit = [&] {
      if (first) first();
      if (looks_back && is_current) builder.append(ir::duplicate(builder.program(), *now.observers));
      return read();
    };
    return ir::what_if(builder, emit, now.is_start ? *now.observers : ir::Block());
  };
  const auto target = [&] { return std::vector{emit_target(now.clock)}; };
  const auto standing = supposing({}, target), acted = act ? supposing(act, target) : std::nullopt;

  View view{emit_discount(now), {0, 0}, acted && is_current, !acted};
  const auto discounted = [&](Value x) { return discount_ ? x / view.discount : x; };
  if (standing) view.features[kStanding] = discounted(standing->front());
  if (standing && acted) view.features[kGain] = discounted(acted->front() - standing->front());
  for (const Value x : supposing({}, [&] { return emit_visible(now.clock); }).value_or(std::vector<Value>()))
    view.features.push_back(x);
  view.features.resize(features_.size());
  for (Value& x : view.features) x = select(is_finite(x), x, 0);
  return view;
}

}  // namespace mcsim
