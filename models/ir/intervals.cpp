#include "models/ir/intervals.hpp"

#include <algorithm>
#include <map>

namespace mcsim::ir {
namespace {

constexpr double kUnbounded = __builtin_inf();

bool is_point(const Bounds& x) {
  return x.low.operand().temp == x.high.operand().temp && x.low.operand().number == x.high.operand().number;
}

Bounds hull(const Bounds& a, const Bounds& b) { return {min(a.low, b.low), max(a.high, b.high)}; }

Bounds either(Value flag, const Bounds& a, const Bounds& b) {
  return {select(flag, a.low, b.low), select(flag, a.high, b.high)};
}

Bounds magnitude(const Bounds& x) { return {pos(max(x.low, -x.high)), max(-x.low, x.high)}; }

Value is_zero(const Bounds& x) { return equal(x.low, 0) & equal(x.high, 0); }

Value spans_zero(const Bounds& x) { return (x.low <= 0) & (x.high >= 0); }

/// Over the corners of the operands' box, which is right for a function that is monotone in each operand.
Bounds at_corners(Op op, const std::vector<Bounds>& x, std::vector<Value> chosen = {}) {
  if (chosen.size() == x.size()) {
    const Value value = compute(op, chosen);
    return {value, value};
  }
  const Bounds& next = x[chosen.size()];
  chosen.push_back(next.low);
  const Bounds from_low = at_corners(op, x, chosen);
  chosen.back() = next.high;
  return is_point(next) ? from_low : hull(from_low, at_corners(op, x, chosen));
}

Bounds bounds_of_operation(Op op, const std::vector<Bounds>& x) {
  const Bounds unknown{-kUnbounded, kUnbounded};
  const Bounds& a = x[0];
  const Bounds& b = x[x.size() > 1 ? 1 : 0];
  // For operations that rise with each operand; they keep their result's type.
  const auto rising = [&] { return Bounds{compute(op, {a.low, b.low}), compute(op, {a.high, b.high})}; };
  switch (op) {
    case Op::Add:
    case Op::WholeAdd:
    case Op::WholeMultiply:
    case Op::And:
    case Op::Or:
    case Op::Min:
    case Op::Max:
      return rising();
    case Op::Subtract:
    case Op::WholeSubtract:
      return {compute(op, {a.low, b.high}), compute(op, {a.high, b.low})};
    case Op::Not:
      return {!a.high, !a.low};
    case Op::Less:
      return {a.high < b.low, !(a.low >= b.high)};
    case Op::LessEqual:
      return {a.high <= b.low, !(a.low > b.high)};
    case Op::Equal:
      return {(a.high <= b.low) & (b.high <= a.low), !((a.high < b.low) | (b.high < a.low))};
    case Op::NotEqual:
      return bounds_of_operation(Op::Not, {bounds_of_operation(Op::Equal, x)});
    case Op::Unordered:
      return {0, 1};
    case Op::Select: {
      const Bounds both{select(b.low < x[2].low, b.low, x[2].low), select(b.high > x[2].high, b.high, x[2].high)};
      return either(a.low, b, either(a.high, both, x[2]));
    }
    case Op::Index: {
      const Value last = b.low - 1;
      return {safe_index(min(floor(a.low), last), b.low),
              safe_index(select(a.high < last, floor(a.high), last), b.low)};
    }
    case Op::Multiply:
      if (a.low.operand().temp >= 0 && a.low.operand().temp == b.low.operand().temp &&
          a.high.operand().temp == b.high.operand().temp) {
        const Bounds size = magnitude(a);
        return {size.low * size.low, size.high * size.high};
      }
      // A count of zero silences a rate that has no bound.
      return either(is_zero(a) | is_zero(b), {0, 0}, at_corners(op, x));
    case Op::Fma:
      return bounds_of_operation(Op::Add, {bounds_of_operation(Op::Multiply, {a, b}), x[2]});
    case Op::Divide:
    case Op::FloorDivide:
      return either(spans_zero(b), unknown, at_corners(op, x));
    case Op::Modulo: {
      const Value one_period =
          equal(compute(Op::FloorDivide, {a.low, b.low}), compute(Op::FloorDivide, {a.high, b.low})) &
          equal(b.low, b.high);
      return either(one_period, at_corners(op, x), hull(b, {0, 0}));
    }
    case Op::Abs:
      return magnitude(a);
    case Op::Cosh:
      return at_corners(op, {magnitude(a)});
    case Op::Hypot:
      return at_corners(op, {magnitude(a), magnitude(b)});
    case Op::Sqrt:
    case Op::Log:
    case Op::Log2:
    case Op::Log10:
      return at_corners(op, {{pos(a.low), pos(a.high)}});
    case Op::Pow: {
      const Value nearest_zero = min(pos(a.low), a.high);
      return hull(at_corners(op, x), at_corners(op, {{nearest_zero, nearest_zero}, b}));
    }
    case Op::Lgamma: {
      constexpr double kLeastAt = 1.4616321449683623;
      const Value lowest = min(max(a.low, kLeastAt), a.high);
      return hull(at_corners(op, x), at_corners(op, {{lowest, lowest}}));
    }
    case Op::Sin:
    case Op::Cos: {
      // A curve leaves its chord by at most its second derivative times width^2 / 8.
      const Value bulge = (a.high - a.low) * (a.high - a.low) / 8;
      const Bounds chord = at_corners(op, x);
      return either(bulge < 2, {max(chord.low - bulge, -1), min(chord.high + bulge, 1)}, {-1, 1});
    }
    default:  // monotone, or at least so between its poles
      return at_corners(op, x);
  }
}

/// Where a condition may go either way, both sides run, and from then on a Set only widens its variable's bounds. What
/// that cannot cover, such as a loop whose length varies, makes the result unbounded.
class IntervalEmitter {
 public:
  explicit IntervalEmitter(Builder& builder)
      : builder_(builder), forked_(builder.variable(Type::Flag)), lost_(builder.variable(Type::Flag)) {}

  Bounds run(const Block& block, Variable varying, const Bounds& range, Operand result) {
    builder_.set(forked_, 0);
    builder_.set(lost_, 0);
    prepare_variable(static_cast<int>(varying), range);
    for_each_statement(block, [&](const Statement& s) {
      if (s.kind == Kind::Set) prepare_variable(s.target, {kUnbounded, -kUnbounded});
      if (s.kind != Kind::Store || arrays_.contains(s.target)) return;
      const int size = builder_.program().arrays[s.target].size;
      arrays_[s.target] = {builder_.array(size), builder_.array(size)};
    });
    emit(block);
    return either(builder_.get(lost_), {-kUnbounded, kUnbounded}, of(result));
  }

 private:
  using Kind = Statement::Kind;

  void prepare_variable(int id, const Bounds& start) {
    if (variables_.contains(id)) return;
    const auto [low, high] = variables_[id] = {builder_.variable(), builder_.variable()};
    builder_.set(low, start.low);
    builder_.set(high, start.high);
  }

  Bounds of(Operand operand) const {
    const auto found = temps_.find(operand.temp);
    const Value itself(&builder_, operand);
    return found != temps_.end() ? found->second : Bounds{itself, itself};
  }

  void raise(Variable flag, Value condition) { builder_.set(flag, builder_.get(flag) | condition); }

  Bounds get(int id) {
    if (!variables_.contains(id)) {
      const Value value = builder_.get(static_cast<Variable>(id));
      return {value, value};
    }
    const auto typed = [&, type = builder_.program().variables[id]](Variable variable) {
      const Value value = builder_.get(variable);
      return type == Type::Real ? value : type == Type::Flag ? value > 0 : safe_index(value, kMaxCount);
    };
    return {typed(variables_[id].first), typed(variables_[id].second)};
  }

  void set(int id, const Bounds& value) {
    const auto [low, high] = variables_[id];
    const Bounds old{builder_.get(low), builder_.get(high)};
    const Bounds next = either(builder_.get(forked_), hull(old, value), value);
    builder_.set(low, next.low);
    builder_.set(high, next.high);
  }

  Bounds load(int id, const Bounds& index) {
    const auto own = static_cast<ArrayId>(id);
    const std::pair<ArrayId, ArrayId> ends = arrays_.contains(id) ? arrays_[id] : std::pair{own, own};
    const auto element = [&, size = builder_.program().arrays[id].size](Value i) {
      const Value inside = safe_index(i, size);
      const Value low = builder_.load(ends.first, inside);
      return Bounds{low, ends.first == ends.second ? low : builder_.load(ends.second, inside)};
    };
    const Bounds first = element(index.low);
    if (is_point(index)) return first;
    const Variable low = builder_.variable();
    const Variable high = builder_.variable();
    builder_.set(low, first.low);
    builder_.set(high, first.high);
    builder_.loop(whole_subtract(index.high, index.low), [&](Value turn, Label) {
      const Bounds wider = hull({builder_.get(low), builder_.get(high)}, element(whole_subtract(index.high, turn)));
      builder_.set(low, wider.low);
      builder_.set(high, wider.high);
    });
    return {builder_.get(low), builder_.get(high)};
  }

  void emit_break(int label) {
    const auto [target, runs_once] = labels_.at(label);
    const Value forked = builder_.get(forked_);
    if (!runs_once) raise(lost_, forked);
    builder_.branch(runs_once ? !forked : 1.0, [this, target = target] { builder_.leave(target); });
  }

  void emit(const Block& block) {
    for (const Statement& s : block) {
      std::vector<Bounds> x;
      x.reserve(s.operands.size());
      for (const Operand& operand : s.operands) x.push_back(of(operand));
      emit(s, x);
    }
  }

  void emit(const Statement& s, const std::vector<Bounds>& x) {
    switch (s.kind) {
      case Kind::Compute:
        temps_[s.result] = std::ranges::all_of(x, is_point) ? at_corners(s.op, x) : bounds_of_operation(s.op, x);
        break;
      case Kind::StepIndex: {
        const Value step = builder_.step_index();
        temps_[s.result] = {step, step};
        break;
      }
      case Kind::Get:
        temps_[s.result] = get(s.target);
        break;
      case Kind::Set:
        set(s.target, x[0]);
        break;
      case Kind::Load:
        temps_[s.result] = load(s.target, x[0]);
        break;
      case Kind::Store: {
        raise(lost_, builder_.get(forked_) | not_equal(x[0].low, x[0].high));
        const Value index = safe_index(x[0].low, builder_.program().arrays[s.target].size);
        builder_.store(arrays_[s.target].first, index, x[1].low);
        builder_.store(arrays_[s.target].second, index, x[1].high);
        break;
      }
      case Kind::Search:
        temps_[s.result] = {builder_.search(static_cast<ArrayId>(s.target), x[0].low),
                            builder_.search(static_cast<ArrayId>(s.target), x[0].high)};
        break;
      case Kind::If:
        raise(forked_, x[0].high & !x[0].low);
        builder_.branch(x[0].high, [&] { emit(s.body); });
        builder_.branch(!x[0].low, [&] { emit(s.otherwise); });
        break;
      case Kind::Loop:
        raise(lost_, not_equal(x[0].low, x[0].high));
        builder_.loop(x[0].low, [&](Value turn, Label label) {
          temps_[s.result] = {turn, turn};
          labels_[s.target] = {label, x[0].low.is(1)};
          emit(s.body);
        });
        break;
      case Kind::Break:
        emit_break(s.target);
        break;
      default:
        break;
    }
  }

  Builder& builder_;
  Variable forked_, lost_;
  std::map<int, Bounds> temps_;
  std::map<int, std::pair<Variable, Variable>> variables_;
  std::map<int, std::pair<ArrayId, ArrayId>> arrays_;
  std::map<int, std::pair<Label, bool>> labels_;  ///< with whether the loop is only a block to leave
};

}  // namespace

Bounds emit_bounds(Builder& builder, const Block& block, Variable varying, Bounds range, Operand result) {
  return IntervalEmitter(builder).run(block, varying, range, result);
}

}  // namespace mcsim::ir
