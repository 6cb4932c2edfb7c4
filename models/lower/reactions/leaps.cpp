// The approximate methods for reactions take many firings in a step, with the propensities frozen at its start.
#include <algorithm>
#include <cmath>

#include "models/lower/lowering.hpp"
#include "models/lower/reactions/methods.hpp"

namespace mcsim {

using ir::Value;

namespace {

class LeapingMethod : public ReactionMethod {
 protected:
  LeapingMethod(Lowering& lowering, const Network& network, ReactionTime& time)
      : ReactionMethod(lowering, network, time), builder_(lowering.builder) {}

  [[noreturn]] void refuse_without_step(std::string_view message) const {
    throw InputError(lowering_.model.run.method_at, message, "give time a dt");
  }

  bool depends_on_time() const { return std::ranges::any_of(network_.entries(), &Network::Entry::depends_on_time); }

  Value sum_over_reactions(const std::function<Value(Value)>& term) const {
    const ir::Variable sum = builder_.variable();
    builder_.set(sum, 0);
    network_.for_each_reaction([&](Value j) {
      const Value value = term(j);
      builder_.set(sum, builder_.get(sum) + value);
    });
    return builder_.get(sum);
  }

  /// Fills `rates`, and gives their total.
  Value compute_rates(const Place& rates) const {
    return sum_over_reactions([&](Value j) {
      rates.set(0, j, network_.propensity(j, clock_now(), lowering_.model.run.method == Method::Langevin));
      return rates.at(0, j);
    });
  }

  /// Emits, for each species, the sum over the reactions of weight(reaction, its change of that species).
  Place sum_of_changes(const std::function<Value(Value reaction, Value by)>& weight) const {
    Place sums = network_.for_species();
    network_.for_each_species([&](Value i) { sums.set(0, i, 0); });
    network_.for_each_reaction([&](Value j) {
      network_.for_each_change(j, [&](Value i, Value by) { sums.set(0, i, sums.at(0, i) + weight(j, by)); });
    });
    return sums;
  }

  /// Emits the end of a step of about this length. A step that would end just short of the limit is stretched to it.
  static Value step_end(Value now, Value length, Value limit) {
    return select(now + length * (1 + 1e-9) < limit, now + length, limit);
  }

  ir::Builder& builder_;
};

/// Solves the chemical Langevin equation (Gillespie, 2000) by Euler's scheme.
class Langevin : public LeapingMethod {
 public:
  Langevin(Lowering& lowering, const Network& network, ReactionTime& time) : LeapingMethod(lowering, network, time) {
    if (!time.step()) refuse_without_step("langevin takes steps of a fixed length");
  }

  /// Checks the propensities at the start. Later, counts that are not whole may make a sound rate law negative, but at
  /// the start a negative value is an error in the law.
  void emit_start() override {
    if (!network_.is_large()) {
      for (int j = 0; j < network_.size(); ++j) {
        if (lowering_.model.reactions[j].propensity) network_.propensity(j, clock_now());
      }
    }
  }

  void emit_step() override {
    const Place rates = network_.for_reactions();
    const Value total = compute_rates(rates);
    const Value dead = stop_if_dead(total);
    const Value now = time_.now();
    const Value next = select(dead, now, step_end(now, builder_.parameter(*time_.step()), time_.limit()));
    const Place firings = network_.for_reactions();
    network_.for_each_reaction([&](Value j) {
      const Value mean = rates.at(0, j) * (next - now);
      firings.set(0, j, fma(sqrt(mean), draw("noise", ir::Law::Normal, true), mean));
    });
    time_.advance(next, !dead);
    network_.trace([&](Value j) { return std::pair{firings.at(0, j), rates.at(0, j)}; });
    const Place change = sum_of_changes([&](Value j, Value by) { return by * firings.at(0, j); });
    const Place drift = sum_of_changes([&](Value j, Value by) { return by * rates.at(0, j); });
    network_.for_each_species([&](Value i) {
      // Noise may take a small count below zero. But if the mean change does so, setting the count to 0 would create
      // matter.
      const Value expected = fma(drift.at(0, i), next - now, network_.count(i));
      builder_.fail_if(expected < -0.5,
                       "the mean change in one step takes a count below zero: dt is too long for langevin, or a "
                       "propensity does not vanish with its reactant",
                       {{"count", expected}});
      const Value count = pos(network_.count(i) + change.at(0, i));
      builder_.fail_if(!(count < HUGE_VAL), "a count is not finite", {{"count", count}});
      network_.set_count(i, count);
    });
  }
};

/// This follows Cao, Gillespie and Petzold, "Efficient step size selection for the tau-leaping simulation method"
/// (2006). A reaction that could soon exhaust a reactant is critical: of those, at most one fires, at its exact time.
/// The others take Poisson counts. Where a leap would hold only a few firings, all are critical, and the step is exact.
class TauLeap : public LeapingMethod {
 public:
  TauLeap(Lowering& lowering, const Network& network, ReactionTime& time)
      : LeapingMethod(lowering, network, time), caution_(builder_.variable()) {
    if (depends_on_time() && !time.step())
      refuse_without_step("a propensity depends on t, so tau_leap needs a largest step");
  }

  void emit_start() override { builder_.set(caution_, 1); }

  void emit_step() override {
    constexpr double kFiringsWorthALeap = 10;
    const Place rates = network_.for_reactions();
    const Value total = compute_rates(rates);
    const Value dead = stop_if_dead(total);
    const Place leaping = network_.for_reactions();  // It holds the propensity, or 0 if the reaction is critical.
    network_.for_each_reaction([&](Value j) { leaping.set(0, j, select(is_critical(j), 0, rates.at(0, j))); });

    const Value largest = steady_stretch(builder_.parameter(time_.step().value_or(HUGE_VAL)));
    const Value leap = min(safe_leap(leaping), largest) * builder_.get(caution_);
    const Value leaps = (leap * total >= kFiringsWorthALeap) & (leap < HUGE_VAL);
    network_.for_each_reaction([&](Value j) { leaping.set(0, j, select(leaps, leaping.at(0, j), 0)); });
    const auto critical_rate = [&](Value j) { return rates.at(0, j) - leaping.at(0, j); };
    const Value critical_total = sum_over_reactions(critical_rate);

    const Value now = time_.now();
    const Value horizon = step_end(now, select(leaps, leap, depends_on_time() ? largest : HUGE_VAL), time_.limit());
    const Value candidate = now + draw("wait", ir::Law::Exponential) / critical_total;
    const Value arrives = candidate < horizon;
    const Value next = select(arrives, candidate, select(dead, now, horizon));

    const Place firings = network_.for_reactions();
    const ir::Variable running = builder_.variable();
    const Value point = select(arrives, draw("pick", ir::Law::Uniform) * critical_total, HUGE_VAL);
    builder_.set(running, 0);
    network_.for_each_reaction([&](Value j) {
      const Value before = builder_.get(running);
      const Value after = before + critical_rate(j);
      builder_.set(running, after);
      firings.set(0, j, (before <= point) & (point < after));
      const Value mean = leaping.at(0, j) * (next - now);
      builder_.branch(mean > 0, [&] { firings.set(0, j, draw("leap", ir::Law::Poisson, true, {mean})); });
    });
    finish_step(rates, firings, leaps, arrives, next);
  }

 private:
  static constexpr double kTolerance = 0.03;

  /// Finds the longest of step, step/2, ... over which t moves the propensities by kTolerance at most, or by a
  /// negligible share of one firing.
  Value steady_stretch(Value step) const {
    if (!depends_on_time()) return step;
    constexpr int kMostHalvings = 40;
    constexpr double kNegligibleFirings = 1e-3;
    const ir::Variable width = builder_.variable();
    builder_.set(width, step);
    builder_.loop(kMostHalvings, [&](Value, ir::Label search) {
      const Value now = time_.now();
      const Value tried = builder_.get(width);
      const ir::Bounds total = bounds_over(now, now + tried, [&](const auto& clock) { return moving_total(clock); });
      const Value swing = total.high - total.low;
      builder_.branch((swing <= kTolerance * total.low) | (swing * tried <= kNegligibleFirings),
                      [&] { builder_.leave(search); });
      builder_.set(width, tried / 2);
    });
    return builder_.get(width);
  }

  Value is_critical(Value reaction) const {
    constexpr double kFewFirings = 10;
    const ir::Variable critical = builder_.variable(ir::Type::Flag);
    builder_.set(critical, 0);
    network_.for_each_change(reaction, [&](Value i, Value by) {
      builder_.set(critical, builder_.get(critical) | ((by < 0) & (network_.count(i) < -kFewFirings * by)));
    });
    return builder_.get(critical);
  }

  /// Returns, for each species, a bound on how many times faster than its count a propensity can change: the highest
  /// order of a reaction that depends on it. It is at least 1, since events and outputs may watch any count.
  std::vector<double> orders(int size) const {
    constexpr double kOfAnyLaw = 2;
    std::vector<double> order(size, 1);
    for (int j = 0; j < network_.size(); ++j) {
      const Reaction& reaction = lowering_.model.reactions[j];
      double own = network_.entries()[j].is_safe ? 0 : kOfAnyLaw;
      for (const Reaction::Term& term : reaction.reactants) own += reaction.mass_action ? term.count : 0;
      for (const int state : network_.entries()[j].reads) order[state] = std::max(order[state], own);
    }
    return order;
  }

  /// Emits the longest step over which no propensity is expected to change by more than kTolerance of itself.
  Value safe_leap(const Place& rates) const {
    const Place drift = sum_of_changes([&](Value j, Value by) { return by * rates.at(0, j); });
    const Place variance = sum_of_changes([&](Value j, Value by) { return by * by * rates.at(0, j); });
    const Place turnover = sum_of_changes([&](Value j, Value by) { return pos(-by) * rates.at(0, j); });
    const Tensor order = host_tensor(builder_, drift.shape(), orders(drift.shape().size()));
    const ir::Variable least = builder_.variable();
    builder_.set(least, HUGE_VAL);
    network_.for_each_species([&](Value i) {
      const Value count = network_.count(i);
      const Value room = max(kTolerance * count / order[i], 1);
      // Near a balance the drift vanishes, and a leap as long as the species' lifetime would inflate its variance.
      const Value within_lifetime = room / abs(turnover.at(0, i));
      const Value own = min(min(room / abs(drift.at(0, i)), room * room / abs(variance.at(0, i))), within_lifetime);
      builder_.set(least, min(builder_.get(least), own));
    });
    return builder_.get(least);
  }

  /// A leap that would make a count negative is dropped, and the next is half as long.
  void finish_step(const Place& rates, const Place& firings, Value leaps, Value arrives, Value next) {
    const Place change = sum_of_changes([&](Value j, Value by) { return by * firings.at(0, j); });
    const ir::Variable overdrawn = builder_.variable(ir::Type::Flag);
    builder_.set(overdrawn, 0);
    network_.for_each_species(
        [&](Value i) { builder_.set(overdrawn, builder_.get(overdrawn) | (network_.count(i) + change.at(0, i) < 0)); });
    const Value dropped = builder_.get(overdrawn);
    builder_.branch(dropped & !leaps, [&] { network_.fail_overdraft([&](Value j) { return firings.at(0, j) > 0; }); });
    builder_.set(caution_, select(dropped, builder_.get(caution_) / 2, 1));
    time_.advance(select(dropped, time_.now(), next), (leaps | arrives) & !dropped);
    network_.trace([&](Value j) { return std::pair{select(dropped, 0, firings.at(0, j)), rates.at(0, j)}; });
    network_.for_each_species(
        [&](Value i) { network_.set_count(i, network_.count(i) + select(dropped, 0, change.at(0, i))); });
  }

  ir::Variable caution_;  ///< The next step tries this share of a safe leap.
};

}  // namespace

std::unique_ptr<ReactionMethod> make_tau_leap(Lowering& lowering, const Network& network, ReactionTime& time) {
  return std::make_unique<TauLeap>(lowering, network, time);
}

std::unique_ptr<ReactionMethod> make_langevin(Lowering& lowering, const Network& network, ReactionTime& time) {
  return std::make_unique<Langevin>(lowering, network, time);
}

}  // namespace mcsim
