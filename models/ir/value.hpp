// A value that knows its builder, so that a lowering reads like the formula that it emits.
#pragma once

#include <initializer_list>
#include <span>

#include "models/ir/program.hpp"

namespace mcsim::ir {

class Builder;

class Value {
 public:
  Value(double number = 0) : operand_{-1, number} {}
  Value(Builder* builder, Operand operand) : builder_(builder), operand_(operand) {}

  Builder* builder() const { return builder_; }
  Operand operand() const { return operand_; }
  bool is_literal() const { return operand_.is_literal(); }
  bool is(double number) const { return is_literal() && operand_.number == number; }
  /// The same for all paths: a literal, or computed in setup.
  bool is_uniform() const;
  Type type() const;

 private:
  Builder* builder_ = nullptr;
  Operand operand_;
};

/// Literals are folded, and an operation on uniform values goes to setup. Neither changes a bit.
Value compute(Op op, std::span<const Value> operands);
inline Value compute(Op op, std::initializer_list<Value> operands) {
  return compute(op, std::span(operands.begin(), operands.size()));
}

inline Value operator+(Value a, Value b) { return compute(Op::Add, {a, b}); }
inline Value operator-(Value a, Value b) { return compute(Op::Subtract, {a, b}); }
inline Value operator*(Value a, Value b) { return compute(Op::Multiply, {a, b}); }
inline Value operator/(Value a, Value b) { return compute(Op::Divide, {a, b}); }
inline Value operator-(Value a) { return compute(Op::Negate, {a}); }
inline Value operator<(Value a, Value b) { return compute(Op::Less, {a, b}); }
inline Value operator<=(Value a, Value b) { return compute(Op::LessEqual, {a, b}); }
inline Value operator>(Value a, Value b) { return b < a; }
inline Value operator>=(Value a, Value b) { return b <= a; }
inline Value equal(Value a, Value b) { return compute(Op::Equal, {a, b}); }
inline Value not_equal(Value a, Value b) { return compute(Op::NotEqual, {a, b}); }
inline Value is_nan(Value a) { return compute(Op::Unordered, {a, a}); }
/// Of Flags; both sides are evaluated.
inline Value operator&(Value a, Value b) { return compute(Op::And, {a, b}); }
inline Value operator|(Value a, Value b) { return compute(Op::Or, {a, b}); }
inline Value operator!(Value a) { return compute(Op::Not, {a}); }
inline Value select(Value flag, Value a, Value b) { return compute(Op::Select, {flag, a, b}); }
inline Value whole_add(Value a, Value b) { return compute(Op::WholeAdd, {a, b}); }
inline Value whole_subtract(Value a, Value b) { return compute(Op::WholeSubtract, {a, b}); }
inline Value whole_multiply(Value a, Value b) { return compute(Op::WholeMultiply, {a, b}); }
inline Value safe_index(Value x, Value size) { return compute(Op::Index, {x, size}); }
inline Value fma(Value a, Value b, Value c) { return compute(Op::Fma, {a, b, c}); }
inline Value min(Value a, Value b) { return compute(Op::Min, {a, b}); }
inline Value max(Value a, Value b) { return compute(Op::Max, {a, b}); }
inline Value pos(Value a) { return compute(Op::Pos, {a}); }
inline Value abs(Value a) { return compute(Op::Abs, {a}); }
inline Value floor(Value a) { return compute(Op::Floor, {a}); }
inline Value sqrt(Value a) { return compute(Op::Sqrt, {a}); }
inline Value exp(Value a) { return compute(Op::Exp, {a}); }
inline Value log(Value a) { return compute(Op::Log, {a}); }
inline Value is_finite(Value a) { return abs(a) < __builtin_inf(); }

}  // namespace mcsim::ir
