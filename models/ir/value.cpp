#include "models/ir/value.hpp"

#include <algorithm>
#include <cmath>

#include "models/ir/builder.hpp"

namespace mcsim::ir {

bool Value::is_uniform() const { return is_literal() || builder_->program().temps[operand_.temp].uniform; }

Type Value::type() const {
  static const Program kNoTemps;
  return type_of(is_literal() ? kNoTemps : builder_->program(), operand_);
}

namespace {

bool is_plus_zero(Value x) { return x.is(0) && !std::signbit(x.operand().number); }

bool may_be_nan(Value x) { return x.is_literal() ? std::isnan(x.operand().number) : x.type() == Type::Real; }

bool is_power_of_two(Value x) {
  int exponent = 0;
  return x.is_literal() && std::frexp(x.operand().number, &exponent) == 0.5 && std::abs(exponent) < 1000;
}

/// The other operand, if one is `identity`; `absorbing`, if one is that.
std::optional<Value> by_identity(std::span<const Value> x, double identity, std::optional<double> absorbing = {}) {
  if (absorbing && (x[0].is(*absorbing) || x[1].is(*absorbing))) return *absorbing;
  if (x[0].is(identity)) return x[1];
  if (x[1].is(identity)) return x[0];
  return {};
}

/// A cheaper way to the same bits, if there is one.
std::optional<Value> simplified(Op op, std::span<const Value> x) {
  switch (op) {
    case Op::Multiply:
      return by_identity(x, 1);
    case Op::WholeAdd:
      return by_identity(x, 0);
    case Op::WholeMultiply:
    case Op::And:
      return by_identity(x, 1, 0);
    case Op::Or:
      return by_identity(x, 0, 1);
    case Op::Subtract:
    case Op::WholeSubtract:
      if (is_plus_zero(x[1])) return x[0];
      break;
    case Op::Divide:
      if (is_power_of_two(x[1])) return x[0] * (1 / x[1].operand().number);
      break;
    case Op::Fma:
      if (const auto factor = by_identity(x, 1)) return *factor + x[2];
      break;
    case Op::Max:
      if (is_plus_zero(x[1])) return pos(x[0]);
      break;
    case Op::Select:
      if (x[0].is_literal()) return x[0].is(0) ? x[2] : x[1];
      if (x[1].is(1) && is_plus_zero(x[2])) return x[0];
      break;
    case Op::NotEqual:
      if (x[0].type() == Type::Flag && x[1].is(0)) return x[0];
      break;
    case Op::Unordered:
      if (!may_be_nan(x[0])) return may_be_nan(x[1]) ? is_nan(x[1]) : 0.0;
      if (!may_be_nan(x[1])) return is_nan(x[0]);
      break;
    default:
      break;
  }
  return {};
}

}  // namespace

Value compute(Op op, std::span<const Value> operands) {
  const auto computed = std::ranges::find_if_not(operands, &Value::is_literal);
  if (computed != operands.end()) {
    const std::optional<Value> simple = simplified(op, operands);
    return simple ? *simple : computed->builder()->compute(op, operands);
  }
  double x[kMaxArity] = {};
  std::ranges::transform(operands, x, [](Value operand) { return operand.operand().number; });
  return evaluate(op, x);
}

}  // namespace mcsim::ir
