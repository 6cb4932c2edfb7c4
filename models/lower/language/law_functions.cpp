#include "models/lower/language/law_functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "models/distributions/distributions.hpp"
#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/matrix_factors.hpp"
#include "models/lower/language/reductions.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// With cov = L L' and z = inv(L) (x - mean), this is the sum of -z^2 / 2 - log(L[i, i] sqrt(2 pi)).
Tensor joint_normal_log_density(ir::Builder& builder, const Expr& law, const std::vector<Tensor>& arguments,
                                const Tensor& x) {
  const std::size_t cov = distribution_argument_names(law)[0] == "cov" ? 0 : 1;
  const Tensor factor = cholesky_factor(builder, arguments[cov]);
  const Tensor deviation = apply_operator(builder, Operator::Subtract, x, arguments[1 - cov]).stored(builder);
  if (deviation.shape().rank != 1) throw InputError(law.at, "the density of multivariate_normal takes one vector");
  const Tensor z = solution(builder, factor, deviation);
  return reduce(builder, Reduction::Sum, Tensor::generate(builder, z.shape(), z.is_uniform(), [&](Value, Value i) {
                  return -0.5 * z[i] * z[i] - log(factor.at(i, i)) - kLogRootOfTwoPi;
                }));
}

}  // namespace

Tensor lower_law_function(const Expr& call, const Context& context) {
  const Expr& law = call.args[0];
  if (!is_distribution_call(law, context)) {
    throw InputError(law.at, fmt::format("the first argument of {}() is a call of a distribution", call.name),
                     fmt::format("write it out, as in {}(normal(mean=5, sd=1), x)", call.name));
  }
  ir::Builder& builder = context.builder();
  distribution_argument_names(law);
  std::vector<Tensor> arguments = lower_arguments(law, context);
  const Tensor point = lower_expression(call.args[1], context).stored(builder);
  if (law.name == "multivariate_normal" && call.name == "log_density") {
    return joint_normal_log_density(builder, law, arguments, point);
  }
  const LawFunction function = call.name == "cdf"   ? LawFunction::Cdf
                               : call.name == "ppf" ? LawFunction::Ppf
                                                    : LawFunction::LogDensity;
  const bool is_elementwise = is_elementwise_distribution(law.name);
  Shape shape = point.shape();
  for (const Tensor& argument : arguments) shape = is_elementwise ? broadcast(builder, shape, argument.shape()) : shape;
  // What is under a condition stays out of setup, where its checks would fail the paths that skip it.
  const bool is_uniform =
      !context.conditional && point.is_uniform() && std::ranges::all_of(arguments, &Tensor::is_uniform);
  const auto element = [&](Value row, Value column) {
    std::vector<Tensor> own = arguments;
    for (Tensor& argument : own) argument = is_elementwise ? argument.at(row, column) : argument;
    return law_function(builder, function, law, own, point.at(row, column));
  };
  return Tensor::generate(builder, shape, is_uniform, element).stored(builder);
}

}  // namespace mcsim
