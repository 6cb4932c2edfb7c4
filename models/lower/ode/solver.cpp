#include "models/lower/ode/solver.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "models/lower/arrival.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/ode/event_location.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kOrder = 5;

/// A rate is read at least this far from a switch, so that rounding cannot put it on the wrong side.
Value hair_at(Value time) { return fma(abs(time), 0x1p-48, 0x1p-200); }

}  // namespace

OdeSolver::OdeSolver(Lowering& lowering)
    : lowering_(lowering),
      builder_(lowering.builder),
      equations_(lowering),
      y_(equations_.vector()),
      control_(lowering, equations_, y_),
      interpolant_(builder_, y_),
      next_length_(lowering.started_at(HUGE_VAL)),
      earliest_(builder_.variable()),
      is_fresh_(lowering.started_at(1, ir::Type::Flag)),
      was_rejected_(lowering.started_at(0, ir::Type::Flag)),
      stuck_trials_(lowering.started_at(0)),
      round_start_(lowering.started_at(0)),
      rejections_(lowering.started_at(0)),
      hopeless_rounds_(lowering.started_at(0)) {
  lowering.moved = lowering.flowing = equations_.moved();
  lowering.note_step_error(kOrder);
  const Piece& piece = lowering.piece.value();
  Clock within = *piece.clock(0);
  within.t = [&piece] { return piece.start(); };
  within.dt = [&piece] { return piece.length(); };
  within.state_at = [this](int state, Value t) -> std::optional<Tensor> {
    const RateEquations::Part* part = equations_.part_of(state);
    if (part == nullptr) return {};
    interpolates_ = true;
    return equations_.tensor_of(*part, [this, t](Value i) { return interpolant_.at(i, t); });
  };
  lowering.parts.over_interval.clock = std::make_shared<Clock>(within);
  builder_.in_path(builder_.program().init, [&] {
    const Value start = piece.start();
    builder_.set(earliest_, start + hair_at(start));
  });
}

Value OdeSolver::emit_limit(Value earliest, Value step_end, const Linearisation& at_start) const {
  Value limit = HUGE_VAL;
  const auto stop_at = [&](const std::function<NextSwitch()>& find) {
    NextSwitch next;
    ir::Block block = builder_.capture([&] { next = find(); });
    if (!next.may_come) return;
    builder_.append(std::move(block));
    limit = min(limit, earliest + next.wait);
  };
  stop_at([&] { return equations_.next_switch_after(earliest, y_, at_start.rates); });
  std::vector<Place> moving;
  for (const RateEquations::Part& part : equations_.parts()) moving.push_back(lowering_.globals.state(part.state));
  Clock clock = *lowering_.piece->clock(0);
  clock.t = [earliest] { return earliest; };
  for (const TimeReader& read : lowering_.time_readers)
    stop_at([&] { return next_switch(builder_, read, clock, moving, 1, false); });
  return limit.is_literal() ? step_end : select(limit > step_end - lowering_.grid->slack(), step_end, limit);
}

OdeSolver::Trial OdeSolver::choose_trial(Value start, Value limit, const Linearisation& at_start) const {
  constexpr double kShortPiecesInPath = 256, kFirstShare = 1e-6;
  // A long step lands safely beyond a fast transient, but would hide it from events and path functions.
  const Value fastest = y_.greatest([&](Value i) { return abs(at_start.matrix.cells()[i]); });
  Value wanted = builder_.get(next_length_);
  // The first step is far too short, since one that is far too long can pass the test of its error by chance.
  wanted = select(wanted < HUGE_VAL, wanted, kFirstShare * min(limit - start, 1 / fastest));
  wanted = select(builder_.get(is_fresh_) & (wanted * fastest > 1), 1 / fastest, wanted);
  // States that are nearly polynomials allow steps of any length, which could pass over a pulse in a rate.
  if (lowering_.needs_short_pieces || at_start.traits.may_pulse) {
    const TimeGrid& grid = lowering_.grid.value();
    const Value span =
        grid.end() ? builder_.parameter(*grid.end() - grid.start()) : max(start - grid.time(0), grid.regular_step());
    wanted = min(wanted, span * builder_.parameter(1 / kShortPiecesInPath / lowering_.options.refinement));
  }
  const Value least = 4 * hair_at(start);
  const Value length = max(wanted, least);
  // A step that would end just short of the limit is stretched to it.
  return {start, select(length * 1.01 < limit - start, start + length, limit), limit,
          min(wanted, limit - start) <= least};
}

StepOutcome OdeSolver::emit_trial(const Trial& trial, Value earliest, const Linearisation& at_start) const {
  const Value length = trial.end - trial.start;
  const Value latest = trial.limit - hair_at(trial.limit);
  const auto emit_rates = [&](const Cells& y, Value share, const Cells& f) {
    if (at_start.traits.has_roots) control_.clip(y);
    const Value t = max(min(fma(share, length, trial.start), latest), earliest);
    // The path never has the state of a stage, so what goes wrong there only shortens the step.
    without_failures(builder_, [&] { equations_.emit_rates(y, t, f); });
  };
  return emit_rosenbrock_step(builder_, at_start, {y_, length, emit_rates, interpolates_ ? &interpolant_ : nullptr});
}

/// Sets the next length, and gives a Flag that says whether the trial stands.
Value OdeSolver::judge(const Trial& trial, const Linearisation& at_start, const StepOutcome& outcome) const {
  constexpr double kSafety = 0.9, kLeastFactor = 0.2, kMostFactor = 6, kMostStuckTrials = 3;
  const Value ratio = control_.ratio(y_, at_start, outcome, interpolates_ ? &interpolant_ : nullptr);
  const Value is_accurate = ratio <= 1;
  // No step across a jump in a rate can meet a relative tolerance for an unknown that starts there from 0. So a few
  // steps of the least length may fail in a row, or any number if their errors are negligible. A pole defeats many.
  const Value is_stuck = trial.is_least & !is_accurate;
  builder_.branch(is_stuck, [&] {
    const Value is_harmful = !control_.is_negligible(outcome);
    builder_.set(stuck_trials_, builder_.get(stuck_trials_) + is_harmful);
    control_.fail_if(builder_.get(stuck_trials_) > kMostStuckTrials,
                     "even the shortest step fails, as at a pole or where a rate has no value", trial.start, y_,
                     at_start);
  });
  builder_.set(stuck_trials_, select(is_stuck, builder_.get(stuck_trials_), 0));
  builder_.set(rejections_, builder_.get(rejections_) + !is_accurate);
  const Value most = select(builder_.get(was_rejected_), 1, kMostFactor);
  const Value factor = min(max(kSafety * exp(log(ratio) * (-1 / kOrder)), kLeastFactor), most);
  const Value next = factor * (trial.end - trial.start);
  // A step that the limit has cut short says nothing against the length that was wanted.
  const Value keeps_length = equal(trial.end, trial.limit) & (factor >= 1);
  const Value wanted = builder_.get(next_length_);
  builder_.set(next_length_, select(keeps_length & (wanted < HUGE_VAL), max(next, wanted), next));
  builder_.set(was_rejected_, !is_accurate);
  return is_accurate | (is_stuck & (ratio < HUGE_VAL));
}

/// Looks back over each round of trials, and asks how many more the grid's step would take at their pace.
void OdeSolver::check_progress(Value turn, Value step_end, const Linearisation& at_start) const {
  constexpr double kRound = 512, kSlowTrials = 32 * kRound, kLeastAllowed = 1e8;
  constexpr double kHopelessRoundsToStall = 16, kMostHopelessRounds = 32;
  const Value rounds = turn * (1 / kRound);
  builder_.branch(equal(rounds, floor(rounds)), [&] {
    const Value now = lowering_.piece->start();
    const Value needed = select(turn > 0, kRound * (step_end - now) / (now - builder_.get(round_start_)), 0);
    const Value is_noisy = builder_.get(rejections_) > kRound / 8;
    const Value allowed = builder_.parameter(std::max(lowering_.work.limit(), kLeastAllowed)) - turn;
    // Many rejections are the sign of a rate that switches back and forth, which is not worth waiting for.
    builder_.set(hopeless_rounds_,
                 select(needed > select(is_noisy, allowed / 100, allowed), builder_.get(hopeless_rounds_) + 1, 0));
    const Value is_stalled =
        (is_noisy & (needed > kSlowTrials)) | (builder_.get(hopeless_rounds_) > kHopelessRoundsToStall);
    builder_.branch(is_stalled, [&] { control_.allow_for_rounding(); });
    builder_.set(round_start_, now);
    builder_.set(rejections_, 0);
    control_.fail_if(builder_.get(hopeless_rounds_) > kMostHopelessRounds,
                     "its steps are so short that it would pass max_steps, as where a rate or an event switches back "
                     "and forth without end",
                     now, y_, at_start);
  });
}

/// Moves the path to the trial's end, or to the first event before it. Gives a Flag that is 1 at the end of the step.
Value OdeSolver::accept(const Trial& trial, Value step_end, const StepOutcome& outcome) const {
  const Piece& piece = lowering_.piece.value();
  PathParts& parts = lowering_.parts;
  if (interpolates_) {
    interpolant_.start.fill([&](Value i) { return y_[i]; });
    interpolant_.change.fill([&](Value i) { return outcome.change[i]; });
    builder_.set(interpolant_.start_time, trial.start);
    builder_.set(interpolant_.length, trial.end - trial.start);
  }
  const Value end = conditions_.empty()
                        ? trial.end
                        : first_change(lowering_, conditions_, *parts.over_interval.clock, trial.start, trial.end);
  if (!conditions_.empty()) builder_.branch(end < trial.end, [&] { fail_if_events_pile_up(lowering_, end); });
  piece.set_length(end - trial.start);
  builder_.append(std::move(parts.piece_start.block));
  builder_.append(std::move(parts.over_interval.block));
  // The events must see the very bits in which their change was found.
  y_.fill([&](Value i) {
    if (interpolates_) return interpolant_.at(i, end);
    const Value start = y_[i];
    return start + outcome.change[i];
  });
  equations_.write_state([&](Value i) { return y_[i]; });
  builder_.append(std::move(parts.piece_end.block));

  const Value ends_step = equal(end, step_end);
  const Value is_at_switch = equal(end, trial.limit) | (end < trial.end);
  const Value earliest = builder_.get(earliest_);
  builder_.set(earliest_, select(is_at_switch, end + hair_at(end), earliest));
  builder_.set(is_fresh_, is_at_switch & ((end < step_end) | Value(equations_.reads_time() ? 1 : 0)));
  piece.finish_at(end, ends_step);
  return ends_step;
}

/// It follows the events and the `step`, which may have changed the state.
void OdeSolver::notice_changes() const {
  if (bodies_of(lowering_.model).empty()) return;
  const Cells now = y_.like();
  equations_.read_state(now);
  const Value has_changed = now.greatest([&](Value i) {
    const Value before = y_[i];
    return not_equal(now[i], before);
  }) > 0;
  builder_.set(is_fresh_, builder_.get(is_fresh_) | has_changed);
}

void OdeSolver::emit_step(Instant& instant) {
  const Piece& piece = lowering_.piece.value();
  conditions_ = conditions_to_locate(lowering_);
  interpolates_ = interpolates_ || !conditions_.empty();
  const Value step_end = lowering_.grid->time(whole_add(builder_.step_index(), 1));
  builder_.loop(ir::kMaxCount, [&](Value turn, ir::Label trials) {
    piece.begin(turn);
    builder_.set(*lowering_.pieces_taken, builder_.get(*lowering_.pieces_taken) + 1);
    const Value start = piece.start();
    const Value earliest = max(start, builder_.get(earliest_));
    equations_.read_state(y_);
    control_.drop_vanished(y_);
    std::optional<Linearisation> at_start;
    ir::Block linearising = builder_.capture([&] { at_start.emplace(linearise(builder_, equations_, y_, earliest)); });
    if (at_start->traits.has_roots) control_.clip(y_);
    builder_.append(std::move(linearising));

    const Trial trial = choose_trial(start, emit_limit(earliest, step_end, *at_start), *at_start);
    const StepOutcome outcome = emit_trial(trial, earliest, *at_start);
    const Value stands = judge(trial, *at_start, outcome);
    check_progress(turn, step_end, *at_start);
    builder_.branch(stands, [&] {
      const Value ends_step = accept(trial, step_end, outcome);
      arrive(lowering_, instant, ends_step);
      notice_changes();
      builder_.branch(lowering_.stopped ? ends_step | builder_.get(*lowering_.stopped) : ends_step,
                      [&] { builder_.leave(trials); });
    });
  });
}

}  // namespace mcsim
