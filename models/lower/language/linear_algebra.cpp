#include "models/lower/language/linear_algebra.hpp"

#include <fmt/core.h>

#include "models/lower/language/row_sums.hpp"

namespace mcsim {

using ir::Value;

namespace {

Value sum_of_products(ir::Builder& builder, int count, bool uniform,
                      const std::function<std::pair<Value, Value>(Value)>& factors) {
  return fold(builder, count, uniform, 0.0, [&](Value so_far, Value k) {
    const auto [a, b] = factors(k);
    return k.is(0) ? a * b : fma(a, b, so_far);
  });
}

}  // namespace

Tensor matrix_product(ir::Builder& builder, const Tensor& a, const Tensor& b) {
  const Shape left = a.shape();
  const Shape right = b.shape();
  if (left.rank == 0 || right.rank == 0 || left.columns != right.length()) {
    throw InputError(builder.position(),
                     fmt::format("{} and {} have no matrix product", describe(left), describe(right)),
                     left.rank == 0 || right.rank == 0 ? "use * to scale by a number" : "");
  }
  const bool uniform = a.is_uniform() && b.is_uniform();
  if (left.rank == 1 && right.rank == 1) {
    return sum_of_products(builder, left.columns, uniform, [&](Value k) { return std::pair{a[k], b[k]}; });
  }
  const Tensor x = a.stored(builder);
  const Tensor y = b.stored(builder);
  const Shape shape = right.rank == 1  ? Shape::vector(left.rows)
                      : left.rank == 1 ? Shape::vector(right.columns)
                                       : checked_shape(builder, 2, left.rows, right.columns);
  if (!uniform && right.rank == 1 && left.columns > kShort)
    return RowSums{[](Value) { return Value(0); }}.of(builder, x, y);
  return built_where_possible(builder, uniform, [&] {
    const auto element = [&](Value row, Value column) {
      return sum_of_products(builder, left.columns, false, [&](Value k) {
        return right.rank == 1 ? std::pair{x.at(column, k), y[k]} : std::pair{x.at(row, k), y.at(k, column)};
      });
    };
    return Tensor::generate(builder, shape, false, element).stored(builder);
  });
}

Tensor cross_product(ir::Builder& builder, const Tensor& a, const Tensor& b) {
  if (a.shape() != Shape::vector(3) || b.shape() != Shape::vector(3)) {
    throw InputError(builder.position(), fmt::format("cross() takes two vectors of 3, not {} and {}",
                                                     describe(a.shape()), describe(b.shape())));
  }
  // The products are not fused, so that cross(v, v) is exactly zero.
  const auto term = [&](int i, int j) {
    const Value first = a[i] * b[j];
    return first - a[j] * b[i];
  };
  return {Shape::vector(3), {term(1, 2), term(2, 0), term(0, 1)}};
}

Tensor outer_product(ir::Builder& builder, const Tensor& a, const Tensor& b) {
  const Tensor x = a.stored(builder), y = b.stored(builder);
  const Shape shape = checked_shape(builder, 2, x.shape().columns, y.shape().columns);
  const auto element = [&](Value row, Value column) { return x[row] * y[column]; };
  return Tensor::generate(builder, shape, x.is_uniform() && y.is_uniform(), element).stored(builder);
}

Tensor transposed(ir::Builder& builder, const Tensor& matrix) {
  if (matrix.shape().rank < 2) return matrix;
  const Shape shape = Shape::matrix(matrix.shape().columns, matrix.shape().rows);
  const auto element = [&](Value i, Value j) { return matrix.at(j, i); };
  return Tensor::generate(builder, shape, matrix.is_uniform(), element).stored(builder);
}

Tensor euclidean_norm(ir::Builder& builder, const Tensor& vector) {
  return sqrt(sum_of_products(builder, vector.shape().columns, vector.is_uniform(), [&](Value k) {
    const Value element = vector[k];
    return std::pair{element, element};
  }));
}

Tensor normalized(ir::Builder& builder, const Tensor& vector) {
  const Tensor values = vector.stored(builder);
  const Value scale = 1 / euclidean_norm(builder, values).scalar();
  return elementwise(builder, {values, scale}, [](const auto& x) { return x[0] * x[1]; });
}

}  // namespace mcsim
