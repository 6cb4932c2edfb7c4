#include "models/lower/time/next_change.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include "models/ir/intervals.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/time/switches.hpp"

namespace mcsim {

using ir::Value;

namespace {

class ChangeSearch {
 public:
  ChangeSearch(Lowering& lowering, const Expr& condition, std::function<Value()> now, ClockOfTime clock_of)
      : lowering_(lowering),
        builder_(lowering.builder),
        condition_(condition),
        now_(std::move(now)),
        clock_of_(std::move(clock_of)),
        same_(builder_.variable()),
        changed_(builder_.variable()),
        stalls_(builder_.variable()) {
    builder_.in_path(builder_.program().init, [&] {
      builder_.set(same_, -HUGE_VAL);
      builder_.set(changed_, -HUGE_VAL);
      builder_.set(stalls_, 0);
      builder_.capture([&] { refuse_equalities(); });
    });
  }

  // The last answer is kept for as long as it can be vouched for, so most firings need no search.
  Value operator()() const {
    const ir::Builder::At at(builder_, condition_.at);
    const Value now = now_();
    builder_.branch(!((now < builder_.get(changed_)) & is_steady(now, max(now, builder_.get(same_)))),
                    [&] { search(now); });
    return builder_.get(changed_);
  }

 private:
  Context context_at(std::shared_ptr<const Clock> clock) const {
    return lowering_.on_path("events", std::move(clock)).guarded().without_draws("an event's condition");
  }

  /// Rounding decides whether a moving number such as t % 0.1 is ever equal to another.
  void refuse_equalities() const {
    lowering_.names.search(condition_, [&](const Expr& part) {
      for (std::size_t i = 0; part.kind == Expr::Kind::Compare && i < part.ops.size(); ++i) {
        if (part.ops[i] != Operator::Equal && part.ops[i] != Operator::NotEqual) continue;
        const TimeReader sides = [&](const std::shared_ptr<const Clock>& clock) {
          return std::vector{lower_expression(part.args[i], context_at(clock)),
                             lower_expression(part.args[i + 1], context_at(clock))};
        };
        if (!next_switch(builder_, sides, *clock_of_(now_), {}, 1, false).varies_between) continue;
        throw InputError(part.at, "a number that moves with t passes a level without being seen to equal it",
                         "write >= or <=, or use the event keys at and every");
      }
      return part.kind != Expr::Kind::Comprehension;
    });
  }

  Value is_steady(Value from, Value to) const {
    const ir::Variable t = builder_.variable();
    Value holds;
    const ir::Block block = builder_.capture(
        [&] { holds = lower_condition(condition_, context_at(clock_of_([&] { return builder_.get(t); }))); });
    const ir::Bounds bounds = emit_bounds(builder_, block, t, {from, to}, holds.operand());
    return equal(bounds.low, bounds.high);
  }

  /// Bisects down to two neighbouring doubles, after a first look at all the time that is left.
  void search(Value now) const {
    constexpr int kMostHalvings = 1500;
    constexpr double kFarFuture = 1e100, kShortAdvance = 1e-7, kMostStalls = 1000;
    const Value end = builder_.parameter(lowering_.timeline->end().value_or(kFarFuture));
    builder_.set(same_, now);
    builder_.set(changed_, HUGE_VAL);
    builder_.loop(kMostHalvings, [&](Value turn, ir::Label halvings) {
      const Value same = builder_.get(same_), changed = builder_.get(changed_);
      const Value tried = select(turn > 0, same + (changed - same) / 2, end);
      builder_.branch(!((same < tried) & (tried < changed)), [&] { builder_.leave(halvings); });
      const Value steady = is_steady(now, tried);
      builder_.set(same_, select(steady, tried, same));
      builder_.set(changed_, select(steady, changed, tried));
    });
    const Value is_stalled = builder_.get(changed_) - now <= kShortAdvance * abs(now) + 1 / kFarFuture;
    const Value stalls = select(is_stalled, builder_.get(stalls_) + 1, 0);
    builder_.set(stalls_, stalls);
    builder_.fail_if(stalls > kMostStalls,
                     "the time at which this condition changes cannot be found; write it with t in fewer places",
                     {{"t", now}});
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  const Expr& condition_;
  std::function<Value()> now_;
  ClockOfTime clock_of_;
  ir::Variable same_, changed_;  ///< The condition stays as it is up to the first, and may differ at the second.
  ir::Variable stalls_;          ///< So many searches in a row have got next to nowhere.
};

}  // namespace

std::function<Value()> watch_for_change(Lowering& lowering, const Expr& condition, const std::function<Value()>& now,
                                        const ClockOfTime& clock_of) {
  return ChangeSearch(lowering, condition, now, clock_of);
}

}  // namespace mcsim
