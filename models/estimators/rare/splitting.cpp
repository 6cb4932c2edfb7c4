#include "models/estimators/rare/splitting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "models/estimators/rare/steered_path.hpp"
#include "models/estimators/rare/wide_draws.hpp"
#include "models/estimators/trials/carried_state.hpp"
#include "models/ir/passes.hpp"
#include "models/lower/rare/progress.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

constexpr int kMostStackValues = 40'000;  // A GPU thread has 512 KB of its own.
/// A likelihood ratio above 1 may call for this many more doublings than any knot does.
constexpr int kSpareDepth = 2;

/// What nothing reads would only lengthen the state.
ir::Program with_least_state(ir::Program program) {
  remove_progress(program, program.finish);
  program.reported_steps.reset();
  ir::remove_dead_code(program);
  return program;
}

bool has_records(const ir::Block& block) {
  bool found = false;
  ir::for_each_statement(block,
                         [&](const ir::Statement& s) { found = found || s.kind == ir::Statement::Kind::Record; });
  return found;
}

/// A copy at depth d stands for 2^-d of a path, times its likelihood ratio. To go one deeper it makes one new copy,
/// which runs first, while it waits on the stack. So the stack is never deeper than the greatest depth.
class Tree : public SteeredPath {
 public:
  ir::Program make() {
    emit_as_program();
    ir::Program& program = out.program();
    program.steps = {.number = ir::kMaxCount};
    program.stopped = static_cast<int>(is_done_);
    complete(program);
    return take_program();
  }

 protected:
  Tree(ir::Builder& builder, const ir::Program& program, const Steering& steering, double negligible)
      : SteeredPath(builder, program, negligible),
        plan(steering.splitting),
        most_depth(static_cast<int>(std::ranges::max(plan.depths)) + kSpareDepth),
        state_(program),
        wide_(builder, program, plan) {}

  virtual void begin() = 0;
  /// Sees the end of each step of each copy. Its progress has passed this many knots.
  virtual void see_step(Value /*knots_passed*/) {}
  /// Sees each copy that has reached the path's end, with its records.
  virtual void see_leaf() = 0;
  virtual void end() = 0;
  virtual void complete(ir::Program& /*program*/) {}

  Value weight() override { return out.get(weight_); }
  Value own_uniform(const char* name) {
    return out.draw(ir::Law::Uniform, out.site({name, ir::Site::Pairing::Step}), turn_, 0);
  }

  const Splitting& plan;
  const int most_depth;
  ir::Variable depth{}, ratio{};

 private:
  void emit_scope(const ir::Block& block) override {
    if (&block == &source.init) return emit_start();
    if (&block == &source.step) return emit_turn();
    &block == &source.finish ? end() : emit(block);
  }

  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (s.kind == Kind::StepIndex) return safe_index(out.get(step_), translated(source.steps));
    // The states of all the copies would make no path.
    if (s.kind == Kind::Trace && !turn_.is(0) && source.probes[s.target].kind != ir::Probe::Kind::Progress) return {};
    return SteeredPath::rewrite(s, x);
  }

  /// The turn takes the place of the step in a draw's address, so that each copy has draws of its own.
  Value draw(const ir::Statement& s, const Values& x) override {
    Values own = x;
    if (!turn_.is(0)) own[0] = turn_;
    const WideDraws::Drawn drawn = wide_.widen(s, own, plain_draw(s, own), turn_.is(0));
    if (drawn.ratio.is(1)) return drawn.value;
    for (const ir::Variable scaled : {ratio, weight_}) out.set(scaled, out.get(scaled) * drawn.ratio);
    return drawn.value;
  }

  void emit_start() {
    begin_steering();
    for (const int id : state_.variables) out.set(carried_.emplace_back(variable(id)), 0);
    for (const int id : state_.arrays) {
      const ir::ArrayId array = arrays_.emplace_back(array_of({.target = id}));
      out.loop(source.arrays[id].size, [&](Value i, ir::Label) { out.store(array, i, 0); });
    }
    carried_.push_back(step_ = out.started_at(0, ir::Type::Whole));
    for (ir::Variable* own : {&depth, &born_at_, &wanted_}) carried_.push_back(*own = out.started_at(0));
    for (ir::Variable* own : {&ratio, &weight_}) carried_.push_back(*own = out.started_at(1));
    carries_records_ = has_records(source.init) || has_records(source.step);
    width_ = state_.size - 1 + static_cast<int>(carried_.size() - state_.variables.size()) +
             (carries_records_ ? source.columns : 0);
    if (width_ * most_depth > kMostStackValues) {
      throw InputError(out.position(),
                       fmt::format("splitting would keep {} copies of a path's {} numbers; the limit is {} in all",
                                   most_depth, width_, kMostStackValues),
                       "record fewer times or outputs in this run; with delays, lower run.max_pending");
    }
    stack_ = out.array(width_ * most_depth);
    waiting_ = out.started_at(0);
    is_done_ = out.started_at(0, ir::Type::Flag);
    begin();
    guarded([&] { emit(source.init); });
  }

  Value has_ended() {
    const Value is_over = (out.get(step_) >= translated(source.steps)) | out.get(is_dropped);
    return source.stopped ? is_over | out.get(variable(*source.stopped)) : is_over;
  }

  void emit_turn() {
    turn_ = whole_add(out.step_index(), 1);
    out.fail_if(turn_ > ir::kMaxCount / 2,
                "the copies of one path have taken over 1e9 steps; 'rare' needs a better progress");
    out.branch(!has_ended(), [&] {
      out.loop(most_depth, [&](Value, ir::Label splits) {
        out.branch(out.get(depth) >= out.get(wanted_), [&] { out.leave(splits); });
        make_copy();
      });
      guarded([&] { emit(source.step); });
      out.set(step_, whole_add(out.get(step_), 1));
    });
    const Value passed = plan.knots.empty() ? Value(0) : out.search(data(plan.knots), out.get(progress));
    const Value ends = has_ended();
    out.branch(!out.get(is_dropped), [&] {
      see_step(passed);
      out.branch(ends, [&] {
        guarded([&] { emit(source.finish); });
        out.branch(!out.get(is_dropped), [&] { see_leaf(); });
      });
    });
    const Value wanted = wanted_depth(passed);
    out.branch(
        ends | (wanted < out.get(born_at_)), [&] { take_next_copy(); },
        [&] {
          out.set(wanted_, wanted);
          // It now stands for the copies that fell back with it and ended.
          out.branch(wanted < out.get(depth), [&] {
            out.set(depth, wanted);
            out.set(weight_, out.get(ratio) * compute(ir::Op::Pow, {0.5, wanted}));
          });
        });
  }

  /// Once the event is certain, more copies would tell nothing new.
  Value wanted_depth(Value knots_passed) {
    Value wanted = out.load(data(plan.depths), knots_passed);
    if (wide_.has_widened()) wanted = wanted + compute(ir::Op::Round, {compute(ir::Op::Log2, {out.get(ratio)})});
    return select(out.get(progress) < kFullProgress, min(pos(wanted), most_depth), out.get(depth));
  }

  ir::ArrayId data(const std::vector<double>& values) {
    return out.data(std::make_shared<const std::vector<double>>(values));
  }

  void make_copy() {
    out.set(depth, out.get(depth) + 1);
    out.set(weight_, out.get(weight_) / 2);
    exchange_with_stack(false);
    out.set(waiting_, out.get(waiting_) + 1);
    out.set(born_at_, out.get(depth));
  }

  void take_next_copy() {
    out.set(is_dropped, 0);
    out.branch(
        out.get(waiting_) > 0,
        [&] {
          out.set(waiting_, out.get(waiting_) - 1);
          exchange_with_stack(true);
        },
        [&] { out.set(is_done_, 1); });
  }

  /// Writes the running copy above those that wait, or reads it from there.
  void exchange_with_stack(bool reads) {
    const Value frame = whole_multiply(safe_index(out.get(waiting_), most_depth), width_);
    int next = 0;
    const auto place = [&](Value i) { return whole_add(frame, whole_add(i, next)); };
    for (const ir::Variable own : carried_) {
      const ir::Type type = out.program().variables[static_cast<int>(own)];
      reads ? out.set(own, as_type(out.load(stack_, place(0)), type)) : out.store(stack_, place(0), out.get(own));
      ++next;
    }
    for (const ir::ArrayId array : arrays_) {
      const int size = out.program().arrays[static_cast<int>(array)].size;
      out.loop(size, [&](Value i, ir::Label) {
        reads ? out.store(array, i, out.load(stack_, place(i))) : out.store(stack_, place(i), out.load(array, i));
      });
      next += size;
    }
    if (!carries_records_) return;
    repeat(out, source.columns, [&](Value i) {
      reads ? records.set(0.0, i, out.load(stack_, place(i))) : out.store(stack_, place(i), records.at(0.0, i));
    });
  }

  const CarriedState state_;
  WideDraws wide_;
  std::vector<ir::Variable> carried_;
  std::vector<ir::ArrayId> arrays_;
  bool carries_records_ = false;
  int width_ = 0;
  ir::ArrayId stack_{};
  ir::Variable step_{}, born_at_{}, wanted_{}, weight_{}, waiting_{}, is_done_{};
  Value turn_ = 0;
};

/// Keeps a leaf with a chance in proportion to a score, and divides its weight by that chance. The leaves that hit
/// score as much on average as all the others, so both the event and the other outputs are well served.
class PickedLeaf final : public Tree {
 public:
  PickedLeaf(ir::Builder& builder, const ir::Program& program, const Steering& steering, const RareTarget& target,
             int weight_column)
      : Tree(builder, program, steering, negligible_weight(steering)),
        mean_size_(steering.mean_size),
        target_(target),
        weight_column_(weight_column) {}

 private:
  void begin() override {
    (picked_ = Place(out, records.shape())).write(Value(0));
    total_ = out.started_at(0);
    weight_a_score_ = out.started_at(0);
  }

  // In a tail, the depth says how far out a leaf is.
  void see_leaf() override {
    const Value share = out.get(depth) / (most_depth - kSpareDepth + 1), squared = share * share;
    const Value score =
        weight() + (target_.is_tail() ? out.get(ratio) * (squared * squared)
                                      : weight() * (abs(records.at(0.0, target_.column)) / out.parameter(mean_size_)));
    out.set(total_, out.get(total_) + score);
    out.branch(own_uniform("rare.leaf") * out.get(total_) < score, [&] {
      picked_.write(records.read());
      out.set(weight_a_score_, weight() / score);
    });
  }

  void end() override { record_all(picked_, weight_column_, out.get(weight_a_score_) * out.get(total_)); }

  double mean_size_;
  const RareTarget& target_;
  int weight_column_;
  Place picked_;
  ir::Variable total_{}, weight_a_score_{};
};

class Scout final : public Tree {
 public:
  Scout(ir::Builder& builder, const ir::Program& program, const Steering& steering, int column)
      : Tree(builder, program, steering, __builtin_inf()),
        column_(column),
        columns_(kStepsByKnots + static_cast<int>(plan.depths.size())) {}

 private:
  static constexpr int kSamples = (kFrontierWeight - kFrontierSamples) / 2;

  void begin() override {
    sums_ = out.array(columns_);
    out.loop(columns_, [&](Value i, ir::Label) {
      out.store(sums_, i, select((i >= kFrontierSamples) & (i < kFrontierWeight), __builtin_nan(""), 0));
    });
  }

  void add(Value column, Value amount) { out.store(sums_, column, out.load(sums_, column) + amount); }

  // Each step of the frontier is as likely to be kept as any other (Vitter's algorithm R).
  void see_step(Value knots_passed) override {
    add(whole_add(knots_passed, kStepsByKnots), weight());
    out.branch(out.get(progress) > out.parameter(plan.knots.empty() ? -kFullProgress : plan.knots.back()), [&] {
      const Value before = out.load(sums_, kFrontierSteps);
      add(kFrontierSteps, 1);
      add(kFrontierWeight, weight());
      const Value slot = select(before < kSamples, before, floor(own_uniform("rare.frontier") * (before + 1)));
      out.branch(slot < kSamples, [&] {
        const Value place = safe_index(2 * slot + kFrontierSamples, columns_ - 1);
        out.store(sums_, place, out.get(progress));
        out.store(sums_, whole_add(place, 1), weight());
      });
    });
  }

  void see_leaf() override {
    const Value size = abs(records.at(0.0, column_));
    add(kScoutHits, select(size > 0, weight(), 0));
    add(kScoutSize, size * weight());
  }

  void end() override {
    out.loop(columns_, [&](Value i, ir::Label) { out.record(i, out.load(sums_, i)); });
  }

  void complete(ir::Program& program) override {
    program.columns = columns_;
    program.tally_sizes.clear();
  }

  int column_, columns_;
  ir::ArrayId sums_{};
};

void remove_tallies(ir::Block& block) {
  std::erase_if(block, [](const ir::Statement& s) { return s.kind == ir::Statement::Kind::Tally; });
  for (ir::Statement& s : block) {
    remove_tallies(s.body);
    remove_tallies(s.otherwise);
  }
}

}  // namespace

ir::Program split(const LoweredModel& lowered, const RareTarget& target, const Steering& steering) {
  const ir::Program program = with_least_state(lowered.program);
  ir::Builder out;
  return PickedLeaf(out, program, steering, target, lowered.weight_column).make();
}

ir::Program scout(const LoweredModel& lowered, const RareTarget& target, const Steering& steering) {
  ir::Program program = lowered.program;
  for (ir::Block* block : {&program.init, &program.step, &program.finish}) remove_tallies(*block);
  program = with_least_state(std::move(program));
  ir::Builder out;
  return Scout(out, program, steering, target.column).make();
}

}  // namespace mcsim::estimators
