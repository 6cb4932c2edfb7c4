#include "models/lower/language/correlated_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/distributions/distributions.hpp"
#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {
namespace {

FixedCall fixed_call(Lowering& lowering, const Expr& call, bool is_observed) {
  FixedCall fixed{call};
  for (const Expr& argument : call.args) {
    const Tensor value = lower_constant(argument, lowering);
    // Values that are only reported must not make sweeps and sensitivities take them for part of the program.
    const std::size_t observations = lowering.builder.observations().size();
    fixed.arguments.push_back({value.shape(), value.values(lowering.builder)});
    if (!is_observed) lowering.builder.observations().resize(observations);
  }
  return fixed;
}

FixedCall element_call(const FixedCall& fixed, std::size_t element) {
  FixedCall one{
      {.kind = fixed.call.kind, .at = fixed.call.at, .name = fixed.call.name, .keywords = fixed.call.keywords}};
  one.call.args.resize(fixed.arguments.size());
  for (const auto& [shape, values] : fixed.arguments) one.arguments.push_back({{}, {values[element % values.size()]}});
  return one;
}

}  // namespace

const Expr& input_call(const Lowering& lowering, const Named& member) {
  return lowering.model.inputs[lowering.names.find(member.name)->index].value;
}

bool is_plain_normal(const Expr& call) {
  const auto is_bound = [](const std::string& keyword) { return keyword == "lower" || keyword == "upper"; };
  return call.name == "normal" && std::ranges::none_of(call.keywords, is_bound);
}

std::optional<Shape> add_input_rows(Lowering& lowering, const Named& member, bool is_observed, GroupLaws& laws) {
  const Expr& call = input_call(lowering, member);
  if (!is_distribution_call(call, lowering.constants())) {
    throw InputError(member.at,
                     fmt::format("'{}' is in a correlation, so it must be a single distribution call", member.name),
                     "correlate the draw under a name of its own, and compute with it in another input");
  }
  const ir::Builder::At at(lowering.builder, call.at);
  distribution_argument_names(call);
  const bool is_elementwise = is_elementwise_distribution(call.name);
  std::optional<FixedCall> fixed;
  Shape shape;
  if (std::ranges::all_of(call.args, [&](const Expr& x) { return is_constant(x, lowering.constants()); })) {
    fixed = fixed_call(lowering, call, is_observed);
    for (const FixedCall::Argument& argument : fixed->arguments) {
      if (is_elementwise) shape = broadcast(lowering.builder, shape, argument.shape);
    }
  } else if (is_elementwise) {
    const auto found = lowering.plan.correlated_shapes.find(member.name);
    if (found == lowering.plan.correlated_shapes.end()) return {};
    shape = found->second;
  }
  if (shape.rank == 2) {
    throw InputError(member.at,
                     fmt::format("'{}' is a matrix, and a correlation joins numbers or vectors", member.name));
  }

  // Stream 1 took no account of ties.
  const bool is_discrete = is_discrete_distribution(call.name) && !lowering.model.is_of_stream_1;
  for (int i = 0; i < shape.size(); ++i) {
    laws.add_row(
        {shape.rank == 0 ? member.name : fmt::format("{}[{}]", member.name, i), is_plain_normal(call), is_discrete},
        fixed && is_elementwise ? element_call(*fixed, i) : fixed);
  }
  return shape;
}

}  // namespace mcsim
