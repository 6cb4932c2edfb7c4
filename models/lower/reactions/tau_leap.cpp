#include <algorithm>
#include <cmath>

#include "models/lower/language/branch_marks.hpp"
#include "models/lower/reactions/leaping_method.hpp"

namespace mcsim {
namespace {

using ir::Value;

/// Emits the Poisson count whose quantile is that of the standard normal z, so that counts of nearly the same mean
/// and score are nearly the same.
/// A large mean takes the expansion of Giles, "Approximation of the inverse Poisson cumulative distribution function"
/// (2016), whose error falls as mean^-3/2 of one count. A small one adds up the probabilities.
Value poisson_at_normal_score(ir::Builder& builder, Value mean, Value z) {
  constexpr double kLargeMean = 10;
  constexpr int kMostSmallCount = 60;
  const auto expanded = [&] {
    const Value root = sqrt(mean), square = z * z;
    const Value third = fma(fma(square, 1.0 / 270, 7.0 / 810), square, -8.0 / 405);
    const Value second = -z * fma(square, 1.0 / 72, 1.0 / 36);
    return pos(floor(fma(root, z, mean) + fma(square, 1.0 / 6, 1.0 / 3) + (second + third / root) / root));
  };
  const auto summed = [&] {
    const ir::Variable count = builder.variable(), chance = builder.variable(), left = builder.variable();
    builder.set(count, 0);
    builder.set(chance, exp(-mean));
    builder.set(left, compute(ir::Op::NormCdf, {z}));
    builder.loop(kMostSmallCount, [&](Value k, ir::Label search) {
      builder.set(left, builder.get(left) - builder.get(chance));
      builder.branch(builder.get(left) <= 0, [&] { builder.leave(search); });
      builder.set(count, k + 1);
      builder.set(chance, builder.get(chance) * mean / (k + 1));
    });
    return builder.get(count);
  };
  return builder.choose(mean >= kLargeMean, expanded, summed);
}

/// This follows Cao, Gillespie and Petzold, "Efficient step size selection for the tau-leaping simulation method"
/// (2006). A reaction that could soon exhaust a reactant is critical: of those, at most one fires, at its exact time.
/// The others take Poisson counts. Where a leap would hold only a few firings, all are critical, and the step is exact.
///
/// Unless the run asks for the bare scheme, a leap is a row of equal steps, in pairs. The second step of a pair takes
/// twice its own propensities less those of the first, which makes the weak order 2 (Anderson and Mattingly, 2011).
/// Draws are numbered by the leap, so that the same path can be run with more steps to a leap.
class TauLeap : public LeapingMethod {
 public:
  explicit TauLeap(Lowering& lowering)
      : LeapingMethod(lowering),
        is_paired_(lowering.model.run.refines()),
        is_langevin_(lowering.model.run.method == Method::Langevin),
        steps_(is_paired_ ? builder_.parameter(2.0 * lowering.options.refinement) : 1.0) {
    const auto is_watched = [](const Event& event) { return event.when.has_value(); };
    if (is_paired_) lowering.note_step_error(std::ranges::any_of(lowering.model.events, is_watched) ? 1 : 2);
  }

  void emit_own_start() override {
    if (depends_on_time() && !time_.step()) {
      refuse_without_step("a propensity depends on t, so its leaps need a largest step");
    }
    earlier_ = network_.for_reactions();
    is_leaping_ = network_.for_reactions();
    network_.for_each_reaction([&](Value j) {
      earlier_.set(0, j, 0);
      is_leaping_.set(0, j, 0);
    });
    builder_.set(caution_, 1);
    for (const ir::Variable variable : {leap_, done_, leaps_, leap_end_, hazard_left_}) builder_.set(variable, 0);
  }

  void emit_after_events() override { builder_.set(done_, 0); }

  void emit_step() override {
    if (is_langevin_) round_counts();
    const Place rates = network_.for_reactions();
    const Value total = compute_rates(rates, false);
    const Value dead = stop_if_dead(total);
    const Value done = is_paired_ ? builder_.get(done_) : 0.0;
    is_paired_ ? builder_.branch(equal(done, 0), [&] { begin_leap(rates, total); }) : begin_leap(rates, total);

    const Place used = network_.for_reactions();
    const Value is_second = done > 2 * floor(done / 2);
    network_.for_each_reaction([&](Value j) {
      const Value rate = rates.at(0, j);
      used.set(0, j, select(is_second & (rate > 0), pos(2 * rate - earlier_.at(0, j)), rate));
      earlier_.set(0, j, rate);
    });
    const auto critical_rate = [&](Value j) { return select(is_leaping_.at(0, j) > 0, 0, used.at(0, j)); };
    const Value critical_total = sum_over_reactions(critical_rate);

    // Where nothing leaps and nothing depends on t, one exact step is the whole leap.
    const Value now = time_.now();
    const Value leaps = builder_.get(leaps_);
    const Value steps_left = select(depends_on_time() ? 1.0 : leaps, steps_ - done, 1);
    const Value leap_end = builder_.get(leap_end_);
    const Value horizon = select(steps_left > 1, now + (leap_end - now) / steps_left, leap_end);
    const Value candidate = now + builder_.get(hazard_left_) / critical_total;
    const Value arrives = reaction_choice(builder_, [&] { return candidate < horizon; });
    const Value next = select(arrives, candidate, select(dead, now, horizon));
    builder_.set(hazard_left_, pos(builder_.get(hazard_left_) - critical_total * (next - now)));

    const Place firings = network_.for_reactions();
    const ir::Variable running = builder_.variable();
    const Value pick = draw_for_leap("reactions.pick", ir::Law::Uniform);
    const Value point = select(arrives, reaction_choice(builder_, [&] { return pick * critical_total; }), HUGE_VAL);
    builder_.set(running, 0);
    network_.for_each_reaction([&](Value j) {
      const Value before = builder_.get(running);
      const Value after = before + critical_rate(j);
      builder_.set(running, after);
      firings.set(0, j, (before <= point) & reaction_choice(builder_, [&] { return point < after; }));
      const Value mean = is_leaping_.at(0, j) * used.at(0, j) * (next - now);
      builder_.branch(mean > 0, [&] { firings.set(0, j, draw_count(j, done, mean)); });
    });
    const Value dropped = finish_step(rates, firings, leaps, arrives, next);
    builder_.set(done_, select(arrives | dropped | (steps_left <= 1), 0, done + 1));
  }

 private:
  static constexpr double kTolerance = 0.03;

  /// Chooses the leap's length, and the reactions that leap in it.
  void begin_leap(const Place& rates, Value total) {
    constexpr double kFiringsWorthALeap = 10;
    const Place leaping = network_.for_reactions();  // It holds the propensity, or 0 if the reaction is critical.
    network_.for_each_reaction([&](Value j) {
      is_leaping_.set(0, j, !is_critical(j));
      leaping.set(0, j, is_leaping_.at(0, j) * rates.at(0, j));
    });
    const Value largest = steady_stretch(builder_.parameter(time_.step().value_or(HUGE_VAL)));
    const Value step = min(safe_leap(leaping), largest) * builder_.get(caution_);
    const Value leaps = (step * total >= kFiringsWorthALeap) & (step < HUGE_VAL);
    network_.for_each_reaction([&](Value j) { is_leaping_.set(0, j, select(leaps, is_leaping_.at(0, j), 0)); });
    const Value length = (is_paired_ ? 2 : 1) * select(leaps, step, depends_on_time() ? largest : HUGE_VAL);
    builder_.set(leaps_, leaps);
    builder_.set(leap_end_, step_end(time_.now(), length, time_.limit()));
    builder_.set(leap_, whole_add(builder_.get(leap_), 1));
    builder_.set(hazard_left_, draw_for_leap("reactions.wait", ir::Law::Exponential));
  }

  Value draw_for_leap(const char* name, ir::Law law) const {
    return lowering_.sites.draw_at(name, law, builder_.get(leap_), 0.0);
  }

  Value draw_count(Value reaction, Value step_in_leap, Value mean) const {
    const LowerOptions& options = lowering_.options;
    if (options.leap_coupling == 0) return draw("leap", ir::Law::Poisson, true, {mean});
    const int parts = options.leap_coupling / options.refinement;
    Value sum = 0;
    for (int part = 0; part < parts; ++part) {
      const Value visit = safe_index(fma(reaction, steps_, step_in_leap) * parts + part, ir::kMaxCount);
      sum = sum + lowering_.sites.draw_at("reactions.walk", ir::Law::Normal, builder_.get(leap_), visit);
    }
    return poisson_at_normal_score(builder_, mean, sum / std::sqrt(parts));
  }

  /// `langevin` allows counts that are not whole. Rounding them at random keeps their means.
  void round_counts() const {
    network_.for_each_species([&](Value i) {
      const Value count = network_.count(i);
      builder_.branch(floor(count) < count,
                      [&] { network_.set_count(i, floor(count + draw("round", ir::Law::Uniform, true))); });
    });
  }

  /// Finds the longest of step, step/2, ... such that t moves the propensities by kTolerance at most in each step of a
  /// leap, or by a negligible share of one firing.
  Value steady_stretch(Value step) const {
    if (!depends_on_time()) return step;
    constexpr int kMostHalvings = 40;
    constexpr double kNegligibleFirings = 1e-3;
    const ir::Variable width = builder_.variable();
    builder_.set(width, step);
    builder_.loop(kMostHalvings, [&](Value, ir::Label search) {
      const Value now = time_.now();
      const Value tried = builder_.get(width);
      const double steps = is_paired_ ? 2 : 1;
      const ir::Bounds total = time_.bounds_over(
          now, now + steps * tried, [&](const auto& clock) { return network_.total(Network::Moving, clock); });
      const Value swing = (total.high - total.low) / steps;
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
    network_.for_each_loss(reaction, [&](Value i, Value lost) {
      builder_.set(critical, builder_.get(critical) | (network_.count(i) < kFewFirings * lost));
    });
    return builder_.get(critical);
  }

  /// Returns, for each species, a bound on how many times faster than its count a propensity can change: the highest
  /// order of a reaction that depends on it. It is at least 1, since events and outputs may watch any count.
  std::vector<double> orders(int size) const {
    constexpr double kOfAnyLaw = 2;
    std::vector<double> order(size, 1), of_common(network_.common_reads().size());
    for (const Network::Entry& entry : network_.entries()) {
      double own = entry.is_safe ? 0 : kOfAnyLaw;
      for (const Network::Change& pick : entry.picks) own += pick.by;
      for (const int species : entry.reads) order[species] = std::max(order[species], own);
      for (const int read : entry.common_reads) of_common[read] = std::max(of_common[read], own);
    }
    for (std::size_t read = 0; read < of_common.size(); ++read) {
      for (const int species : network_.common_reads()[read])
        order[species] = std::max(order[species], of_common[read]);
    }
    return order;
  }

  /// Emits the longest step over which no propensity is expected to change by more than kTolerance of itself.
  Value safe_leap(const Place& rates) const {
    const std::vector<Place> sums = network_.sum_over_changes(3, [&](Value j, Value by) {
      const Value rate = rates.at(0, j);
      return std::vector{by * rate, by * by * rate, pos(-by) * rate};
    });
    const Place &drift = sums[0], &variance = sums[1], &turnover = sums[2];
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

  /// A leap that would make a count negative is dropped, and the next is half as long. Gives that Flag.
  Value finish_step(const Place& rates, const Place& firings, Value leaps, Value arrives, Value next) {
    const Place change =
        network_.sum_over_changes(1, [&](Value j, Value by) { return std::vector{by * firings.at(0, j)}; })[0];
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
    return dropped;
  }

  const bool is_paired_, is_langevin_;
  const Value steps_;                                             ///< A leap has this many steps.
  const ir::Variable caution_ = builder_.variable();              ///< The next leap tries this share of a safe one.
  const ir::Variable leap_ = builder_.variable(ir::Type::Whole);  ///< It numbers the leap.
  const ir::Variable done_ = builder_.variable();                 ///< It counts the leap's steps so far.
  const ir::Variable leaps_ = builder_.variable(ir::Type::Flag), leap_end_ = builder_.variable();
  const ir::Variable hazard_left_ = builder_.variable();  ///< A critical reaction fires when its rate has used this up.
  Place earlier_, is_leaping_;                            ///< `earlier_` has the propensities of the last step.
};

}  // namespace

std::unique_ptr<ReactionMethod> make_tau_leap(Lowering& lowering) { return std::make_unique<TauLeap>(lowering); }

}  // namespace mcsim
