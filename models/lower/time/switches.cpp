#include "models/lower/time/switches.hpp"

#include <algorithm>
#include <utility>

#include "models/ir/flow.hpp"
#include "models/ir/tangents.hpp"

namespace mcsim {

using ir::Op;
using ir::Value;

namespace {

using Kind = ir::Statement::Kind;

bool is_among(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) > 0; }

/// Beyond this size of its argument, an exponential is nothing beside its peak.
constexpr double kFarFromPeak = 36;

bool is_comparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

enum class Degree : std::uint8_t { Fixed, Linear, Curved };

struct Dependence {
  Degree degree = Degree::Fixed;
  bool moves = false;  ///< It depends on a moving place.

  Dependence operator|(Dependence other) const { return {std::max(degree, other.degree), moves || other.moves}; }
  bool operator==(const Dependence&) const = default;
};

/// Works out how each value of a block depends on the time between switches.
class TimeDependence : public ir::Flow<Dependence> {
 public:
  /// `reads` is a block that reads each moving place.
  TimeDependence(const ir::Program& program, const ir::Block& block, ir::Variable time, const ir::Block& reads)
      : Flow(program) {
    variables_[static_cast<int>(time)].degree = Degree::Linear;
    ir::for_each_statement(reads, [&](const ir::Statement& s) {
      if (s.kind == Kind::Get || s.kind == Kind::Load)
        (s.kind == Kind::Get ? variables_ : arrays_)[s.target].moves = true;
    });
    settle(block);
  }

  Degree of_variable(ir::Variable variable) const { return variables_[static_cast<int>(variable)].degree; }
  bool varies(ir::Operand operand) const { return of(operand).degree != Degree::Fixed; }

 private:
  Dependence as_control(Dependence /*condition*/) const override { return {}; }

  Dependence of_result(const ir::Statement& s, Dependence read) const override {
    if (s.kind == Kind::Search) read.degree = Degree::Fixed;
    if (s.kind == Kind::Compute && read.degree != Degree::Fixed) read.degree = degree_of(s, read.degree);
    return read;
  }

  Degree degree_of(const ir::Statement& s, Degree of_operands) const {
    using enum Op;
    if (is_comparison(s.op) || is_among(s.op, {Unordered, Floor, Ceil, Round, FloorDivide, Sign, Index, WholePart})) {
      return Degree::Fixed;
    }
    const bool keeps_degree = is_among(s.op, {Add, Subtract, Negate, Select, Min, Max, Abs, Pos}) ||
                              (is_among(s.op, {Multiply, Fma}) && !(varies(s.operands[0]) && varies(s.operands[1]))) ||
                              (is_among(s.op, {Divide, Modulo}) && !varies(s.operands[1]));
    return keeps_degree ? of_operands : Degree::Curved;
  }
};

/// Emits the times until a statement switches. One that is negative or a NaN does not count.
std::vector<Value> waits_for(ir::Builder& builder, const ir::Statement& s, const ir::Tangents& slopes, bool is_curved,
                             Value pace) {
  using enum Op;
  const Value a(&builder, s.operands[0]);
  const Value b(&builder, s.operands.back());
  const Value slope = slopes.of(s.operands[0]);
  const auto until_whole = [](Value x, Value speed) { return (floor(x) + (speed > 0) - x) / speed; };
  if (s.kind == Kind::Search) {
    const Value place = Value(&builder, {s.result}) - (slope < 0);
    const auto knots = static_cast<ir::ArrayId>(s.target);
    return {(builder.load(knots, safe_index(place, builder.program().arrays[s.target].size)) - a) / slope};
  }
  if (s.kind != Kind::Compute) return {};
  if (is_comparison(s.op) || s.op == Min || s.op == Max) return {(b - a) / (slope - slopes.of(s.operands[1]))};
  if (is_among(s.op, {Abs, Pos, Sign})) return {-a / slope};
  if (is_among(s.op, {Floor, Ceil, Round})) return {until_whole(s.op == Round ? a + 0.5 : a, slope)};
  if (is_among(s.op, {Modulo, FloorDivide})) return {until_whole(a / b, slope / b)};
  if (is_among(s.op, {Sin, Cos, Tan})) return {pace / abs(slope)};
  // For exp(-(t/w)^2), sqrt(|a|) / |slope| is w/2 at any time. Far from its peak the pulse is nothing.
  if (s.op == Exp && is_curved) return {pace * max(sqrt(abs(a)), abs(a) - kFarFromPeak) / abs(slope)};
  return {};
}

/// Emits the time over which a statement that has no switch changes by the share `pace`, if it can do so fast.
std::vector<Value> waits_for_bend(ir::Builder& builder, const ir::Statement& s, const ir::Tangents& slopes, Value pace,
                                  bool last_operand_varies) {
  if (s.kind != Kind::Compute) return {};
  const Value a(&builder, s.operands[0]);
  const Value b(&builder, s.operands.back());
  const Value slope = slopes.of(s.operands[0]);
  if (s.op == Op::Exp) return {pace * max(1, abs(a) - kFarFromPeak) / abs(slope)};
  if (s.op == Op::Divide && last_operand_varies) return {pace * abs(b / slopes.of(s.operands[1]))};
  if (s.op == Op::Pow && !last_operand_varies && !(b >= 0).is(1)) return {select(b < 0, pace * abs(a / slope), 0)};
  return {};
}

void remove_failures(ir::Block& block) {
  std::erase_if(block, [](const ir::Statement& s) { return s.kind == Kind::Fail; });
  for (ir::Statement& s : block) {
    if (s.kind != Kind::If) continue;
    remove_failures(s.body);
    remove_failures(s.otherwise);
  }
}

}  // namespace

void without_failures(ir::Builder& builder, const ir::Builder::Emit& emit) {
  ir::Block block = builder.capture(emit);
  remove_failures(block);
  builder.append(std::move(block));
}

NextSwitch next_switch(ir::Builder& builder, const TimeReader& read, const Clock& clock,
                       const std::vector<Place>& moving, Value pace, bool follows_bends) {
  const ir::Variable time = builder.variable(), time_slope = builder.variable();
  const ir::Variable values = builder.variable(), wait = builder.variable();
  builder.set(time, clock.t());
  builder.set(time_slope, 1);
  builder.set(wait, __builtin_inf());
  Clock followed = clock;
  followed.t = [&] { return builder.get(time); };

  ir::Block block = builder.capture([&] {
    for (const Tensor& x : read(std::make_shared<Clock>(followed))) {
      for_each_element(builder, x.shape(), [&](Value row, Value column) { builder.set(values, x.at(row, column)); });
    }
  });
  remove_failures(block);
  const ir::Block reads = builder.capture([&] {
    for (const Place& place : moving) place.read().at(0.0, 0.0);
  });
  const TimeDependence dependence(builder.program(), block, time, reads);
  const Degree degree = dependence.of_variable(values);
  NextSwitch next{.varies_between = degree != Degree::Fixed, .is_curved = degree == Degree::Curved};
  ir::Tangents slopes(builder);
  slopes.pair(time, time_slope);
  slopes.emit(std::move(block), [&](const ir::Statement& s) {
    const Dependence operands = dependence.of_operands(s);
    if (operands.moves || operands.degree == Degree::Fixed) return;
    std::vector<Value> waits = waits_for(builder, s, slopes, operands.degree == Degree::Curved, pace);
    if (waits.empty() && follows_bends) {
      waits = waits_for_bend(builder, s, slopes, pace, dependence.varies(s.operands.back()));
    }
    for (const Value& found : waits) {
      const Value so_far = builder.get(wait);
      builder.set(wait, select((found > 0) & (found < so_far), found, so_far));
      next.may_come = true;
      next.is_curved = next.is_curved || operands.degree == Degree::Curved;
    }
  });
  if (next.may_come) next.wait = builder.get(wait);
  return next;
}

}  // namespace mcsim
