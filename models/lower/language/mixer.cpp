#include "models/lower/language/mixer.hpp"

#include <cmath>
#include <utility>

#include "models/distributions/symmetric_matrix.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/row_sums.hpp"

namespace mcsim {

using ir::Value;

std::optional<Mixer> Mixer::of_matrix(ir::Builder& builder, const std::vector<double>& matrix, int size) {
  std::optional<std::vector<double>> factor = semidefinite_cholesky(matrix, size);
  if (!factor) return {};
  Mixer mixer;
  mixer.lower_ = host_tensor(builder, Shape::matrix(size, size), std::move(*factor));
  return mixer;
}

std::optional<Mixer> Mixer::in_setup(ir::Builder& builder, std::vector<Value> matrix, int size, Value is_sound) {
  constexpr double kLeastPivot = 1e-9;
  const auto at = [&](int i, int j) -> Value& { return matrix[static_cast<std::size_t>(i) * size + j]; };
  std::vector<Tensor> rows;
  builder.in_setup([&] {
    for (int i = 0; i < size; ++i) {
      std::vector<Tensor> row(size, Value(0));
      for (int j = 0; j <= i; ++j) {
        Value left = i == j ? 1 : at(i, j);
        for (int k = 0; k < j; ++k) left = left - at(i, k) * at(j, k);
        if (i == j) is_sound = is_sound & (left > kLeastPivot);
        row[j] = at(i, j) = builder.parameter(i == j ? sqrt(left) : left / at(j, j));
      }
      rows.push_back(stack(builder, row));
    }
  });
  if (builder.value_of(is_sound) == 0) return {};
  Mixer mixer;
  mixer.lower_ = stack(builder, rows);
  return mixer;
}

Mixer Mixer::of_equal_pairs(ir::Builder& builder, double correlation, int size) {
  std::vector<double> diagonal;
  std::vector<double> below;
  double explained = 0;
  for (int j = 0; j < size; ++j) {
    diagonal.push_back(1 - explained > 1e-12 ? std::sqrt(1 - explained) : 0);
    below.push_back(diagonal[j] > 0 ? (correlation - explained) / diagonal[j] : 0);
    explained += below[j] * below[j];
  }
  Mixer mixer;
  mixer.diagonal_ = host_tensor(builder, Shape::vector(size), std::move(diagonal));
  mixer.below_ = host_tensor(builder, Shape::vector(size), std::move(below));
  return mixer;
}

Tensor Mixer::mix(ir::Builder& builder, const Tensor& z, Value scale) const {
  if (!lower_ && !diagonal_) return apply_operator(builder, Operator::Multiply, z, scale).stored(builder);
  // A uniform scale goes into the factor, in setup.
  const Value inner = scale.is_uniform() ? scale : 1.0;
  const Value outer = scale.is_uniform() ? 1.0 : scale;
  const int size = z.shape().columns;
  const Place mixed(builder, z.shape());
  if (diagonal_) {
    const Tensor diagonal = apply_operator(builder, Operator::Multiply, *diagonal_, inner);
    const Tensor below = apply_operator(builder, Operator::Multiply, *below_, inner);
    fold(builder, size, false, 0.0, [&](Value common, Value i) {
      const Value own = z[i];
      mixed.set(0.0, i, outer * fma(diagonal[i], own, common));
      return fma(below[i], own, common);
    });
    return mixed.read();
  }
  const Tensor lower = apply_operator(builder, Operator::Multiply, *lower_, inner);
  const Tensor normals = z.stored(builder);
  const auto own_term = [&](Value i) { return lower.at(i, i) * normals[i]; };
  if (size > kShort) {
    const Tensor below = Tensor::generate(builder, lower.shape(), true,
                                          [&](Value i, Value j) { return select(j < i, lower.at(i, j), 0); });
    return apply_operator(builder, Operator::Multiply, outer, RowSums{own_term, true}.of(builder, below, normals))
        .stored(builder);
  }
  for (int i = 0; i < size; ++i) {
    Value sum = own_term(i);
    for (int j = 0; j < i; ++j) sum = fma(lower.at(i, j), normals[j], sum);
    mixed.set(0.0, i, outer * sum);
  }
  return mixed.read();
}

}  // namespace mcsim
