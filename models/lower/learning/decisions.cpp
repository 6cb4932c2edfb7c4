#include "models/lower/learning/decisions.hpp"

#include <limits>

#include "models/lower/language/expression.hpp"
#include "models/lower/language/statements.hpp"
#include "models/lower/learning/fitted_value.hpp"
#include "models/lower/learning/influences.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

Decisions::Decisions(Lowering& lowering) : lowering_(lowering), choice_(lowering.builder.variable(ir::Type::Flag)) {
  const Model& model = lowering.model;
  const Output& output = objective_of(model);
  const Sight::Target target{output.value, "outputs." + output.name, lowering.observers_of_outputs[output.name],
                             model.decisions[0].maximize ? 1.0 : -1.0};
  Influences influences(model);
  const std::vector<Expr> all = influences.visible_to(kRule);
  const bool is_trained = lowering.options.subject == kRule;
  std::vector<Hidden> hidden;
  std::vector<OccasionSite*> sites;
  for (const Decision& decision : model.decisions) {
    const ir::Builder::At at(lowering.builder, decision.at);
    const Position& times_at = (decision.times ? decision.times : decision.from ? decision.from : decision.every)->at;
    sites.push_back(&sites_.emplace_back(lowering, times_of(decision), times_at));
    hidden.push_back(is_trained ? influences.hidden_from(kRule, decision.visible, decision.discount, decision.body)
                                : Hidden());
    sights_.emplace_back(lowering, decision, target, decision.visible.empty() ? all : decision.visible,
                         decision.discount, hidden.back().expressions);
  }
  if (!is_trained) return;
  lowering.occasions = occasions_ =
      std::make_shared<Occasions>(Occasions{{}, OccasionSite::number(sites), target.sign});
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const Decision& decision = model.decisions[i];
    occasions_->sites.push_back({{decision.name, decision.at},
                                 sights_[i].features(),
                                 sites[i]->times(),
                                 hidden[i].expressions.empty(),
                                 !hidden[i].tells_payoff,
                                 decision.discount.has_value(),
                                 always_stops(decision.body),
                                 true,
                                 false,
                                 static_cast<int>(choice_)});
  }
}

std::vector<double> Decisions::times_of(const Decision& decision) const {
  if (decision.times) return times_up_to_end(*decision.times, lowering_);
  if (lowering_.timeline->end()) return Period(*decision.every, decision.from, lowering_).times(*lowering_.timeline);
  throw InputError(decision.every->at, "a rule is learnt backwards from its last time, and this decision has none",
                   "give time an end, or list the times under 'at'");
}

void Decisions::emit(const Moment& now, const ir::Builder::Emit& after_acting) {
  ir::Builder& builder = lowering_.builder;
  for (int i = 0; i < std::ssize(sites_); ++i) {
    const ir::Builder::At at(builder, lowering_.model.decisions[i].at);
    sites_[i].emit(now, [&](Value own) {
      builder.branch(lowering_.stopped ? !builder.get(*lowering_.stopped) : 1.0, [&] {
        choose(i, now, own);
        builder.branch(builder.get(choice_), [&] { act(i, now, after_acting); });
      });
    });
  }
}

void Decisions::choose(int index, const Moment& now, Value own) {
  ir::Builder& builder = lowering_.builder;
  const Decision& decision = lowering_.model.decisions[index];
  const Context context = lowering_.on_path("", now.clock).guarded().without_draws("a decision's 'if'");
  const Value is_eligible = decision.condition ? lower_condition(*decision.condition, context) : 1.0;
  const auto look = [&] { return sights_[index].emit(now, [&] { act(index, now, {}); }); };
  // Training also needs the outlook of a path that may not act.
  if (occasions_) {
    const Sight::View view = look();
    occasions_->sites[index].knows_gain = occasions_->sites[index].knows_gain && view.knows_gain;
    occasions_->sites[index].draws |= view.draws;
    const Value margin = margin_of(index, own, view);
    builder.set(choice_, is_eligible & (margin > 0));
    return sites_[index].show(own, is_eligible, margin, outlook_of(index, own, is_eligible, margin, view), view);
  }
  builder.set(choice_, 0);
  builder.branch(is_eligible, [&] {
    const Value margin = margin_of(index, own, look());
    builder.set(choice_, margin > 0);
    if (!lowering_.options.trace) return;
    builder.trace(builder.probe({ir::Probe::Kind::Decision, decision.name}),
                  std::vector{now.clock->t(), margin, margin > 0});
  });
}

Value Decisions::margin_of(int index, Value own, const Sight::View& view) const {
  const std::shared_ptr<const Learnt>& learnt = lowering_.model.learnt;
  if (!learnt) return 0;
  ir::Builder& builder = lowering_.builder;
  const Rule& rule = learnt->rules[index];
  const Value margin = view.discount * fitted_value(builder, learnt, rule.margin, own, view.features);
  if (rule.floors.empty()) return margin;
  const ir::ArrayId floors = learnt_array(builder, learnt, rule.floors);
  const Value gain = view.features[kGain], first = safe_index(2 * own, static_cast<double>(rule.floors.size()));
  const Value clears = (gain > builder.load(floors, first)) &
                       (gain + view.features[kStanding] > builder.load(floors, whole_add(first, 1)));
  return select(clears, margin, std::numeric_limits<double>::quiet_NaN());
}

/// The outlook has a corner where the choice turns, which is left out of its regression. Where stopping brings a known
/// value, that regression is of waiting alone.
Value Decisions::outlook_of(int index, Value own, Value is_eligible, Value margin, const Sight::View& view) const {
  const std::shared_ptr<const Learnt>& learnt = lowering_.model.learnt;
  const Value more =
      learnt ? fitted_value(lowering_.builder, learnt, learnt->rules[index].outlook, own, view.features) : 0.0;
  const auto with_standing = [&](Value x) { return view.discount * (view.features[kStanding] + x); };
  if (const Occasions::Site& site = occasions_->sites[index]; site.stops_for_known_value()) {
    // A rule that sees less than its outlook does cannot be trusted to take the better of the two.
    const Value gain = view.features[kGain];
    return with_standing(select(is_eligible, site.sees_all ? max(more, gain) : select(margin > 0, gain, more), more));
  }
  return with_standing(more) + select(is_eligible & (margin > 0), margin, 0);
}

void Decisions::act(int index, const Moment& now, const ir::Builder::Emit& afterwards) const {
  const Decision& decision = lowering_.model.decisions[index];
  Context context = lowering_.on_path("decisions." + decision.name, now.clock).guarded();
  context.every_step = context.repeated = true;
  lowering_.builder.once([&](ir::Label on_stop) {
    lower_statements(decision.body, context, on_stop);
    if (afterwards && !always_stops(decision.body)) afterwards();
  });
}

}  // namespace mcsim
