#include "models/lower/language/matrix_factors.hpp"

#include <fmt/core.h>

#include <functional>
#include <limits>

#include "models/lower/language/linear_algebra.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kNoAnswer = std::numeric_limits<double>::quiet_NaN();

int order_of(ir::Builder& builder, const Tensor& matrix) {
  constexpr int kMostRows = 500;
  const Shape shape = matrix.shape();
  if (shape.rank == 2 && shape.rows == shape.columns && shape.rows <= kMostRows) return shape.rows;
  throw InputError(builder.position(),
                   fmt::format("this takes a square matrix of up to {} rows, not {}", kMostRows, describe(shape)));
}

/// Runs over the indices of a matrix: unrolled if it is small, and otherwise in loops.
struct Indices {
  ir::Builder& builder;
  bool is_unrolled;

  void operator()(Value from, Value to, const std::function<void(Value)>& body) const {
    if (!is_unrolled)
      return builder.loop(whole_subtract(to, from), [&](Value i, ir::Label) { body(whole_add(from, i)); });
    for (int i = static_cast<int>(from.operand().number); i < to.operand().number; ++i) body(i);
  }
};

/// This is Gauss and Jordan's elimination, with the largest entry of each column as its pivot. A singular matrix gives
/// NaNs.
Tensor eliminate(ir::Builder& builder, const Tensor& a, const Tensor& b) {
  const int n = a.shape().rows, sides = b.shape().size() / n, width = n + sides;
  const Indices each{builder, n * n <= kShort && sides <= n};
  const Place rows(builder, Shape::matrix(n, width));
  each(0, n, [&](Value i) {
    each(0, n, [&](Value j) { rows.set(i, j, a.at(i, j)); });
    each(0, sides, [&](Value j) { rows.set(i, whole_add(j, n), b.shape().rank == 1 ? b[i] : b.at(i, j)); });
  });
  const ir::Variable best = builder.variable(), largest = builder.variable(), scale = builder.variable();
  each(0, n, [&](Value k) {
    builder.set(best, k);
    builder.set(largest, 0);
    builder.set(scale, 0);
    each(0, n, [&](Value i) { builder.set(scale, max(builder.get(scale), abs(a.at(i, k)))); });
    each(k, n, [&](Value i) {
      const Value size = abs(rows.at(i, k));
      builder.set(best, select(size > builder.get(largest), i, builder.get(best)));
      builder.set(largest, max(size, builder.get(largest)));
    });
    const Value row = safe_index(builder.get(best), n);
    // A pivot that is only the rounding of its column's entries stands for 0.
    const Value pivot = select(builder.get(largest) > n * 0x1p-50 * builder.get(scale), rows.at(row, k), kNoAnswer);
    each(k, width, [&](Value j) {
      const Value entry = rows.at(row, j);
      rows.set(row, j, rows.at(k, j));
      rows.set(k, j, entry / pivot);
    });
    const auto clear = [&](Value i) {
      const Value factor = -rows.at(i, k);
      each(whole_add(k, 1), width, [&](Value j) { rows.set(i, j, fma(factor, rows.at(k, j), rows.at(i, j))); });
    };
    each(0, k, clear);
    each(whole_add(k, 1), n, clear);
  });
  const auto element = [&](Value i, Value j) {
    return b.shape().rank == 1 ? rows.at(j, n) : rows.at(i, whole_add(j, n));
  };
  return Tensor::generate(builder, b.shape(), false, element).stored(builder);
}

/// The last entry is a NaN if the matrix is not symmetric and semidefinite. The bounds are those of
/// semidefinite_cholesky().
Tensor factorise(ir::Builder& builder, const Tensor& a) {
  constexpr double kZeroPivot = 1e-12, kNegativePivot = -1e-9, kZeroEntry = 2e-6, kAsymmetry = 1e-6;
  const int n = a.shape().rows;
  const Indices each{builder, n * n <= kShort};
  const Place factor(builder, a.shape());
  factor.write(Value(0));
  const ir::Variable left = builder.variable(), is_valid = builder.variable(ir::Type::Flag);
  builder.set(is_valid, 1);
  const auto require = [&](Value holds) { builder.set(is_valid, builder.get(is_valid) & holds); };
  const auto remainder = [&](Value i, Value j) {
    builder.set(left, a.at(i, j));
    each(0, j, [&](Value k) { builder.set(left, fma(-factor.at(i, k), factor.at(j, k), builder.get(left))); });
    return builder.get(left);
  };
  each(0, n, [&](Value i) {
    each(0, i, [&](Value j) {
      const Value rest = remainder(i, j), pivot = factor.at(j, j), scale = sqrt(a.at(i, i) * a.at(j, j));
      require((abs(a.at(i, j) - a.at(j, i)) <= kAsymmetry * scale) & ((pivot > 0) | (abs(rest) <= kZeroEntry * scale)));
      factor.set(i, j, select(pivot > 0, rest / pivot, 0));
    });
    const Value rest = remainder(i, i);
    require(rest >= kNegativePivot * a.at(i, i));
    factor.set(i, i, select(rest > kZeroPivot * a.at(i, i), sqrt(rest), 0));
  });
  factor.set(n - 1, n - 1, select(builder.get(is_valid), factor.at(n - 1, n - 1), kNoAnswer));
  return factor.read();
}

/// The failure stands outside setup, so that it spares the paths that do not come here.
Tensor checked_answer(ir::Builder& builder, Tensor result, const char* message) {
  builder.fail_if(is_nan(result.at(result.shape().rows - 1, result.shape().columns - 1)), message);
  return result;
}

}  // namespace

Tensor solution(ir::Builder& builder, const Tensor& a, const Tensor& b) {
  const int n = order_of(builder, a);
  if (b.is_scalar() || b.shape().length() != n) {
    throw InputError(builder.position(),
                     fmt::format("solve() has {} equations, and the right side is {}", n, describe(b.shape())));
  }
  if (a.is_uniform() && !b.is_uniform()) return matrix_product(builder, inverse(builder, a), b);
  const Tensor matrix = a.stored(builder), sides = b.stored(builder);
  const auto build = [&] { return eliminate(builder, matrix, sides); };
  return checked_answer(builder, built_where_possible(builder, a.is_uniform(), build),
                        "this matrix is singular, or holds a value that is not a number");
}

Tensor inverse(ir::Builder& builder, const Tensor& a) {
  order_of(builder, a);
  return solution(builder, a, Tensor::generate(builder, a.shape(), true, [](Value i, Value j) { return equal(i, j); }));
}

Tensor cholesky_factor(ir::Builder& builder, const Tensor& a) {
  order_of(builder, a);
  const Tensor matrix = a.stored(builder);
  const auto build = [&] { return factorise(builder, matrix); };
  return checked_answer(builder, built_where_possible(builder, a.is_uniform(), build),
                        "this matrix is not symmetric and positive semidefinite");
}

}  // namespace mcsim
