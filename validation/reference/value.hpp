// The reference's values: a number, a vector or a matrix. Shapes are found as the path runs.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "models/syntax/tree.hpp"

namespace mcsim::reference {

using Vector = std::vector<double>;

/// Ends a path. The interpreter fills in a position that is missing.
struct PathFailure : std::runtime_error {
  explicit PathFailure(const std::string& reason, Position where = {})
      : std::runtime_error(reason), at(std::move(where)) {}
  Position at;
};

class Value {
 public:
  Value(double number = 0) : number_(number) {}
  /// A vector, or a matrix stored by rows if it has columns.
  explicit Value(Vector elements, std::size_t columns = 0)
      : array_(std::make_shared<Array>(Array{std::move(elements), columns})) {}

  bool is_number() const { return !array_; }
  bool is_matrix() const { return columns() > 0; }
  std::size_t size() const { return array_ ? array_->elements.size() : 1; }
  std::size_t columns() const { return array_ ? array_->columns : 0; }
  std::size_t length() const { return is_matrix() ? size() / columns() : size(); }

  double number() const { return array_ ? array_->elements.at(0) : number_; }
  std::span<const double> elements() const { return array_ ? std::span(array_->elements) : std::span(&number_, 1); }
  /// Copies the elements first if another value shares them.
  std::span<double> writable();
  /// Repeats past the end, which spreads a number over a vector, and a vector over a matrix's rows.
  double operator[](std::size_t i) const {
    if (!array_) return number_;
    return array_->elements[i < size() ? i : i % size()];
  }
  /// An element of a vector, or a row of a matrix.
  Value item(std::size_t i) const;

 private:
  struct Array {
    Vector elements;
    std::size_t columns = 0;
  };
  double number_ = 0;
  std::shared_ptr<Array> array_;
};

/// The one whose shape an elementwise result takes.
inline const Value& wider(const Value& a, const Value& b) {
  return a.is_number() || (b.is_matrix() && !a.is_matrix()) ? b : a;
}

/// element(i) for each element of `shape`.
template <class Element>
Value tabulate(const Value& shape, const Element& element) {
  if (shape.is_number()) return element(0);
  Vector elements(shape.size());
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = element(i);
  return Value(std::move(elements), shape.columns());
}

template <class F>
Value elementwise(const Value& a, const F& f) {
  return tabulate(a, [&](std::size_t i) -> double { return f(a[i]); });
}

template <class F>
Value elementwise(const Value& a, const Value& b, const F& f) {
  return tabulate(wider(a, b), [&](std::size_t i) -> double { return f(a[i], b[i]); });
}

/// `value`, spread out to the shape of `shape` if that is wider.
Value spread(const Value& value, const Value& shape);

/// A vector of numbers, or a matrix of vectors.
Value stack(std::span<const Value> items);

/// These fail the path on a NaN, and on an index that is not one of 0, 1, ... length - 1.
bool is_true(double condition);
std::size_t checked_index(double index, std::size_t length);

double operate(Operator op, double a, double b);
Value operate(Operator op, const Value& a, const Value& b);

}  // namespace mcsim::reference
