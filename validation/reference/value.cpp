#include "validation/reference/value.hpp"

#include <fmt/core.h>

#include <cmath>

namespace mcsim::reference {
namespace {

/// With the sign of the divisor, as in Python.
double modulo(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/// A vector is a row on the left and a column on the right.
Value matrix_product(const Value& a, const Value& b) {
  const std::size_t rows = a.is_matrix() ? a.length() : 1;
  const std::size_t columns = b.is_matrix() ? b.columns() : 1;
  const std::size_t inner = a.is_number() ? b.length() : a.size() / rows;
  Vector product(rows * columns);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      double sum = 0;
      for (std::size_t k = 0; k < inner; ++k) sum += a[i * inner + k] * b[k * columns + j];
      product[i * columns + j] = sum;
    }
  }
  if (!a.is_matrix() && !b.is_matrix()) return product[0];
  return Value(std::move(product), a.is_matrix() && b.is_matrix() ? columns : 0);
}

}  // namespace

std::span<double> Value::writable() {
  if (!array_) return {&number_, 1};
  if (array_.use_count() > 1) array_ = std::make_shared<Array>(*array_);
  return array_->elements;
}

Value Value::item(std::size_t i) const {
  if (!is_matrix()) return (*this)[i];
  const auto row = elements().subspan(i * columns(), columns());
  return Value(Vector(row.begin(), row.end()));
}

Value spread(const Value& value, const Value& shape) {
  if (shape.is_number() || &wider(value, shape) == &value) return value;
  return tabulate(shape, [&](std::size_t i) { return value[i]; });
}

Value stack(std::span<const Value> items) {
  std::size_t columns = 0;
  for (const Value& item : items) {
    if (!item.is_number()) columns = item.size();
  }
  Vector elements;
  elements.reserve(items.size());
  for (const Value& item : items) {
    for (std::size_t j = 0; j == 0 || j < columns; ++j) elements.push_back(item[j]);
  }
  return Value(std::move(elements), columns);
}

bool is_true(double condition) {
  if (std::isnan(condition)) throw PathFailure("a condition is not a number");
  return condition != 0;
}

std::size_t checked_index(double index, std::size_t length) {
  if (index >= 0 && index < static_cast<double>(length) && index == std::floor(index)) {
    return static_cast<std::size_t>(index);
  }
  throw PathFailure(fmt::format("the index {} is not a whole number from 0 to below {}", index, length));
}

double operate(Operator op, double a, double b) {
  if (op >= Operator::Less && std::isunordered(a, b)) throw PathFailure("a side of a comparison is not a number");
  switch (op) {
    case Operator::Add:
      return a + b;
    case Operator::Subtract:
      return a - b;
    case Operator::Multiply:
    case Operator::MatMul:
      return a * b;
    case Operator::Divide:
      return a / b;
    case Operator::FloorDivide:
      return b == 0 ? a / b : std::isinf(b) ? (modulo(a, b) == b ? -1 : 0) : std::round((a - modulo(a, b)) / b);
    case Operator::Modulo:
      return modulo(a, b);
    case Operator::Power:
      return b == 2 ? a * a : std::pow(a, b);
    case Operator::Less:
      return a < b;
    case Operator::LessEqual:
      return a <= b;
    case Operator::Greater:
      return a > b;
    case Operator::GreaterEqual:
      return a >= b;
    case Operator::Equal:
      return a == b;
    case Operator::NotEqual:
      return a != b;
  }
  return 0;
}

Value operate(Operator op, const Value& a, const Value& b) {
  if (a.is_number() && b.is_number()) return operate(op, a.number(), b.number());
  if (op == Operator::MatMul) return matrix_product(a, b);
  return elementwise(a, b, [op](double x, double y) { return operate(op, x, y); });
}

}  // namespace mcsim::reference
