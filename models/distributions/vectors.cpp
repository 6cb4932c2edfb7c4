// The random vectors: multinomial, multivariate_normal and unit_vector.
#include <fmt/core.h>

#include <cmath>

#include "models/distributions/forms.hpp"
#include "models/distributions/symmetric_matrix.hpp"

namespace mcsim::distributions {
namespace {

/// Probabilities may miss a sum of 1 by this much, and a correlation may differ from its mirror image by as much.
constexpr double kTypingTolerance = 1e-6;
/// These are shares of a variance. A Cholesky pivot below the first counts as 0, and one below minus the second as
/// negative.
constexpr double kZeroPivot = 1e-12;
constexpr double kNegativePivot = 1e-9;

/// Each count is a binomial among the trials that are left.
Tensor sample_multinomial(const Call& call, Draws& draws) {
  ir::Builder& builder = call.builder;
  const Weights weights = checked_weights(call, "p");
  const Value total = weights.total;
  builder.fail_if(!(abs(total - 1.0) <= kTypingTolerance), "multinomial: p must sum to 1", {{"sum", total}});
  const Tensor& p = weights.each;
  const int last = p.shape().size() - 1;
  const Tensor from_the_end =
      running_sums(builder, last + 1, p.is_uniform(), [&](Value i) { return p[whole_subtract(last, i)]; });
  const Place counts(builder, p.shape());
  const Value rest = fold(builder, last, false, call["n"], [&](Value left, Value i) {
    // The less likely side is drawn, since a tiny chance would lose its digits in 1 - chance.
    const Value later = from_the_end[whole_subtract(last - 1, i)];
    const Value rarer = min(p[i], later);
    const Value chance = select(rarer > 0.0, rarer / (p[i] + later), 0.0);
    const Value drawn = draws.draw({.repeated = true}, ir::Law::Binomial, {left, chance});
    const Value is_rarer = p[i] <= later;
    counts.set(0.0, i, select(is_rarer, drawn, left - drawn));
    return select(is_rarer, left - drawn, drawn);
  });
  counts.set(0.0, last, rest);
  return counts.read();
}

/// Emits body(i) for each i below a Whole count.
void up_to(ir::Builder& builder, Value count, const std::function<void(Value)>& body) {
  if (count.is_literal()) return repeat(builder, static_cast<int>(count.operand().number), body);
  builder.loop(count, [&](Value i, ir::Label) { body(i); });
}

/// Emits start + a(0) b(0) + a(1) b(1) + ..., over a Whole count of terms.
Value add_products(ir::Builder& builder, Value start, Value count, const Map& a, const Map& b) {
  const ir::Variable sum = builder.variable();
  builder.set(sum, start);
  up_to(builder, count, [&](Value i) { builder.set(sum, fma(a(i), b(i), builder.get(sum))); });
  return builder.get(sum);
}

Tensor shared_factor(const Call& call, const Tensor& cov) {
  const std::vector<double> matrix = cov.values(call.builder);
  const auto n = static_cast<std::size_t>(cov.shape().rows);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double below = matrix[i * n + j];
      const double above = matrix[j * n + i];
      if (!std::isfinite(below + above)) call.refuse("each element of cov must be a finite number");
      const double size = std::sqrt(std::abs(matrix[i * n + i])) * std::sqrt(std::abs(matrix[j * n + j]));
      if (std::abs(below - above) > kTypingTolerance * size) {
        call.refuse(
            fmt::format("cov must be symmetric, but cov[{0}, {1}] = {2} and cov[{1}, {0}] = {3}", i, j, below, above));
      }
    }
  }
  std::optional<std::vector<double>> factor = semidefinite_cholesky(matrix, cov.shape().rows);
  if (!factor) call.refuse("cov must be positive semidefinite", "no vector can have these variances and covariances");
  return host_tensor(call.builder, cov.shape(), std::move(*factor));
}

/// Factors the matrix by Cholesky's method in each path. A zero pivot gives a zero column, which is right if the matrix
/// is semidefinite.
Tensor per_path_factor(const Call& call, const Tensor& cov) {
  ir::Builder& builder = call.builder;
  const Place factor(builder, cov.shape());
  factor.write(Value(0.0));
  const auto left_over = [&](Value i, Value j) {
    return add_products(
        builder, cov.at(i, j), j, [&](Value k) { return -factor.at(i, k); }, [&](Value k) { return factor.at(j, k); });
  };
  const std::string_view definite = "cov must be finite and positive semidefinite";
  const auto each_row = [&](Value i) {
    const Value variance = cov.at(i, i);
    call.require((variance >= 0.0) & (variance < kInfinity), definite);
    up_to(builder, i, [&](Value j) {
      const Value size = sqrt(variance) * sqrt(cov.at(j, j));
      call.require(abs(cov.at(i, j) - cov.at(j, i)) <= kTypingTolerance * size, "cov must be finite and symmetric");
      const Value pivot = factor.at(j, j);
      const Value left = left_over(i, j);
      call.require((pivot > 0.0) | (abs(left) <= kTypingTolerance * size), definite);
      factor.set(i, j, select(pivot > 0.0, left / pivot, 0.0));
    });
    const Value left = left_over(i, i);
    call.require(left >= -kNegativePivot * variance, definite);
    factor.set(i, i, sqrt(select(left > kZeroPivot * variance, left, 0.0)));
  };
  if (cov.shape().size() <= kShort) {
    repeat(builder, cov.shape().rows, each_row);
  } else {
    builder.loop(cov.shape().rows, [&](Value i, ir::Label) { each_row(i); });
  }
  return factor.read();
}

Tensor standard_normals(ir::Builder& builder, Draws& draws, int count) {
  const auto normal = [&](Value, Value) { return draws.draw({.repeated = true}, ir::Law::Normal); };
  return Tensor::generate(builder, Shape::vector(count), false, normal).stored(builder);
}

Tensor sample_multivariate_normal(const Call& call, Draws& draws) {
  ir::Builder& builder = call.builder;
  const Tensor& mean = call.tensor("mean");
  const Tensor& cov = call.tensor("cov");
  const int n = cov.shape().rows;
  if (cov.shape() != Shape::matrix(n, n)) call.refuse("cov must be a square matrix, not " + describe(cov.shape()));
  if (!mean.is_scalar() && mean.shape() != Shape::vector(n)) {
    call.refuse(fmt::format("mean is {}, but cov is {}", describe(mean.shape()), describe(cov.shape())));
  }
  const Value largest = fold(builder, mean.shape().size(), mean.is_uniform(), 0.0,
                             [&](Value so_far, Value i) { return max(so_far, abs(mean[i])); });
  builder.fail_if(!(largest < kInfinity), "multivariate_normal: each element of mean must be a finite number",
                  {{"", largest}});
  const Tensor factor = cov.is_uniform() ? shared_factor(call, cov) : per_path_factor(call, cov);
  const Tensor z = standard_normals(builder, draws, n);
  const auto element = [&](Value, Value i) {
    return add_products(
        builder, mean[i], whole_add(i, 1.0), [&](Value j) { return factor.at(i, j); }, [&](Value j) { return z[j]; });
  };
  return Tensor::generate(builder, Shape::vector(n), false, element).stored(builder);
}

Tensor sample_unit_vector(const Call& call, Draws& draws) {
  ir::Builder& builder = call.builder;
  const Tensor& argument = call.tensor("dimensions");
  const double dimensions = argument.is_scalar() && argument.is_uniform() ? builder.value_of(argument.scalar()) : 0;
  if (!(dimensions >= 1 && dimensions <= kMaxPathVector && std::floor(dimensions) == dimensions)) {
    call.refuse(fmt::format("dimensions must be a whole number from 1 to {}, the same for all paths", kMaxPathVector));
  }
  const int n = static_cast<int>(dimensions);
  const Shape shape = Shape::vector(n);
  if (n > 3) {
    const Tensor z = standard_normals(builder, draws, n);
    const Map element = [&](Value i) { return z[i]; };
    const Value scale = 1.0 / sqrt(add_products(builder, 0.0, n, element, element));
    return elementwise(builder, {z, scale}, [](const auto& x) { return x[0] * x[1]; }).stored(builder);
  }
  const Value u = draws.draw({}, ir::Law::Uniform);
  if (n == 1) return {shape, {select(u < 0.5, -1.0, 1.0)}};
  // The two coordinates are cosines a quarter of a turn apart. Each angle is kept within half a turn of 0.
  const Value x = compute(Op::CosTurns, {u - 0.5});
  const Value y = compute(Op::CosTurns, {u + select(u < 0.75, -0.25, -1.25)});
  if (n == 2) return {shape, {x, y}};
  // The height on a sphere is uniform (Archimedes).
  const Value height = fma(2.0, draws.draw({.part = 1}, ir::Law::Uniform), -1.0);
  const Value radius = sqrt(fma(-height, height, 1.0));
  return {shape, {radius * x, radius * y, height}};
}

}  // namespace

std::vector<Form> vector_forms() {
  const Domain any = Domain::AnyTensor;
  return {{.name = "multinomial", .parameters = {{"n", Domain::Count}, {"p", any}}, .vector = sample_multinomial},
          {.name = "multivariate_normal",
           .parameters = {{"mean", any}, {"cov", any}},
           .vector = sample_multivariate_normal},
          {.name = "unit_vector", .parameters = {{"dimensions", any}}, .vector = sample_unit_vector}};
}

}  // namespace mcsim::distributions
