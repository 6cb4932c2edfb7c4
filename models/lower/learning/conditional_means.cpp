#include "models/lower/learning/conditional_means.hpp"

#include <algorithm>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/learning/fitted_value.hpp"
#include "models/lower/learning/influences.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

std::vector<double> times_of_mean(const ConditionalMean& mean, Lowering& lowering) {
  std::vector<double> times = constant_list(mean.times, lowering, "a time");
  if (times.empty()) throw InputError(mean.times.at, "this list of times is empty");
  return times;
}

bool is_read_by(const std::string& name, const std::optional<Expr>& condition, const Statements& body, Names& names) {
  bool is_read = condition && names.reaches_any(*condition, {name});
  for_each_stmt(body, [&](const Stmt& s) {
    for (const Expr& expr : s.exprs) is_read = is_read || names.reaches_any(expr, {name});
  });
  return is_read;
}

}  // namespace

ConditionalMeans::Entry::Entry(Lowering& lowering, int place, std::vector<Expr> visible)
    : index(place),
      site(lowering, times_of_mean(lowering.model.conditional_means[place], lowering),
           lowering.model.conditional_means[place].times.at),
      sight(lowering, lowering.model.conditional_means[place],
            {lowering.model.conditional_means[place].of, "", observers}, std::move(visible),
            lowering.model.conditional_means[place].discount) {}

ConditionalMeans::ConditionalMeans(Lowering& lowering, const std::shared_ptr<const Clock>& end) : lowering_(lowering) {
  const Model& model = lowering.model;
  ir::Builder& builder = lowering.builder;
  Influences influences(model);
  for (const int index : influences.order()) {
    if (index == kRule) continue;
    const ConditionalMean& mean = model.conditional_means[index];
    const ir::Builder::At at(builder, mean.at);
    Entry& entry =
        entries_.emplace_back(lowering, index, mean.visible.empty() ? influences.visible_to(index) : mean.visible);
    const auto reads = [&](const auto& condition, const auto& body) {
      return is_read_by(mean.name, condition, body, lowering.names);
    };
    if (std::ranges::any_of(model.events, [&](const Event& x) { return reads(x.when, x.body); })) {
      entry.turn = Turn::BeforeEvents;
    } else if (!model.decisions.empty() &&
               (influences.depends_on(kRule, mean.name) ||
                std::ranges::any_of(model.decisions, [&](const Decision& x) { return reads(x.condition, x.body); }))) {
      entry.turn = Turn::BeforeDecisions;
    }
    for (Entry& earlier : entries_) {
      if (influences.depends_on(index, model.conditional_means[earlier.index].name))
        earlier.turn = std::min(earlier.turn, entry.turn);
    }
    // A path that has stopped knows its end, so at all later times the mean is `of` itself.
    builder.in_path(builder.program().finish, [&] {
      if (lowering.stopped) builder.branch(!entry.site.is_over(), [&] { assign(entry, entry.sight.emit_target(end)); });
    });
    if (lowering.options.subject != index) continue;
    const Hidden hidden = influences.hidden_from(index, mean.visible, mean.discount);
    const Occasions::Site site{{mean.name, mean.at},       entry.sight.features(), entry.site.times(),
                               hidden.expressions.empty(), !hidden.tells_payoff,   mean.discount.has_value()};
    lowering.occasions = std::make_shared<Occasions>(Occasions{{site}, OccasionSite::number({&entry.site})});
  }
}

void ConditionalMeans::emit(Turn turn, const Moment& now, const ir::Builder::Emit& after_change) {
  for (Entry& entry : entries_) {
    if (entry.turn != turn) continue;
    const ir::Builder::At at(lowering_.builder, lowering_.model.conditional_means[entry.index].at);
    entry.site.emit(now, [&](Value own) {
      assign(entry, value_of(entry, now, own));
      if (after_change) after_change();
    });
  }
}

Value ConditionalMeans::value_of(Entry& entry, const Moment& now, Value own) const {
  ir::Builder& builder = lowering_.builder;
  const std::shared_ptr<const Learnt>& learnt = lowering_.model.learnt;
  const Sight::View view = entry.sight.emit(now);
  const Value standing = view.discount * view.features[kStanding];
  const auto guess = [&] {
    const bool is_learnt = learnt && !learnt->means[entry.index].table.empty();
    const Value value =
        is_learnt ? view.discount * fitted_value(builder, learnt, learnt->means[entry.index], own, view.features)
                  : standing;
    if (lowering_.options.subject == entry.index) entry.site.show(own, 1, 0, value, view);
    return value;
  };
  if (!lowering_.stopped) return guess();
  return builder.choose(
      builder.get(*lowering_.stopped), [&] { return standing; }, guess);
}

void ConditionalMeans::assign(const Entry& entry, Value value) const {
  lowering_.globals.set_state(lowering_.names.find(lowering_.model.conditional_means[entry.index].name)->index, value);
}

}  // namespace mcsim
