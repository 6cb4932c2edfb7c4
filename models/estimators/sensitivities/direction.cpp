#include "models/estimators/sensitivities/direction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/estimators/draw_counts.hpp"
#include "models/estimators/pilot.hpp"
#include "models/ir/evaluator.hpp"

namespace mcsim::estimators {
namespace {

std::string element_name(const ParameterValue& parameter, int element) {
  if (parameter.shape.empty()) return parameter.name;
  if (parameter.shape.size() == 1) return fmt::format("{}[{}]", parameter.name, element);
  return fmt::format("{}[{}][{}]", parameter.name, element / parameter.shape[1], element % parameter.shape[1]);
}

/// "M[1, 2]" as "M[1][2]".
std::string canonical(const std::string& name) {
  std::string result;
  for (const char letter : name) {
    if (letter == ',') result += "][";
    if (letter != ',' && letter != ' ') result += letter;
  }
  return result;
}

/// Zeros in this shape, but for `shift` at one element, which may lie outside it.
Expr one_hot(std::span<const int> shape, int element, double shift, const Position& at) {
  if (shape.empty()) return {.at = at, .number = element == 0 ? shift : 0};
  Expr list{.kind = Expr::Kind::List, .at = at};
  const int stride = shape.size() == 2 ? shape[1] : 1;
  for (int i = 0; i < shape[0]; ++i) list.args.push_back(one_hot(shape.subspan(1), element - i * stride, shift, at));
  return list;
}

void move_numbers(Numbers& numbers, std::span<const int> shape, int element, double shift) {
  if (numbers.data) {
    std::vector<double> values = *numbers.data->values;
    values[element] += shift;
    numbers.data->values = std::make_shared<const std::vector<double>>(std::move(values));
    return;
  }
  Expr sum{.kind = Expr::Kind::Binary, .at = numbers.expr.at, .ops = {Operator::Add}};
  sum.args.push_back(std::move(numbers.expr));
  sum.args.push_back(one_hot(shape, element, shift, sum.at));
  numbers.expr = std::move(sum);
}

/// The checks that fail on every path that reaches them, and the paths of a short pilot that fail.
std::ptrdiff_t count_failures(const ir::Program& program) {
  ir::Evaluator setup(program);
  setup.run_setup();
  std::ptrdiff_t failures = std::ranges::count(run_pilot(program, 4), std::vector<double>());
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    if (s.kind != ir::Statement::Kind::Fail || !is_uniform(program, s.operands[0])) return;
    if (setup.value(s.operands[0]) != 0) ++failures;
  });
  return failures;
}

}  // namespace

Direction find_direction(const Named& name, const std::vector<ParameterValue>& parameters) {
  const std::string wanted = canonical(name.name);
  const std::string base = wanted.substr(0, wanted.find('['));
  const auto parameter = std::ranges::find(parameters, base, &ParameterValue::name);
  if (parameter == parameters.end()) {
    std::vector<std::string> names;
    names.reserve(parameters.size());
    for (const ParameterValue& known : parameters) names.push_back(known.name);
    throw InputError(name.at, fmt::format("a sensitivity is taken by a parameter, and there is none named '{}'", base),
                     did_you_mean(base, names));
  }
  const int size = static_cast<int>(parameter->values.size());
  for (int element = 0; element < size; ++element) {
    if (element_name(*parameter, element) != wanted) continue;
    const double value = parameter->values[element];
    if (!std::isfinite(value)) throw InputError(name.at, fmt::format("'{}' is infinite, so it cannot move", wanted));
    return {{wanted, name.at}, static_cast<int>(parameter - parameters.begin()), element, value};
  }
  throw InputError(name.at, fmt::format("a sensitivity is taken by one number, and '{}' names none", name.name),
                   parameter->shape.empty() ? "write " + base
                                            : fmt::format("name an element, from {} to {}", element_name(*parameter, 0),
                                                          element_name(*parameter, size - 1)));
}

MovedModels::MovedModels(const Model& model, const std::vector<ParameterValue>& parameters,
                         std::vector<Direction> directions, const LowerOptions& options)
    : model_(model),
      parameters_(parameters),
      directions_(std::move(directions)),
      options_(options),
      centre_(lower_at(along(0, 0))) {}

MovedModels::Shifts MovedModels::along(int direction, double shift) const {
  Shifts shifts(directions_.size());
  shifts[direction] = shift;
  return shifts;
}

LoweredModel MovedModels::lower_at(const Shifts& shifts, const LowerOptions& options) const {
  Model moved = model_;
  for (Output& output : moved.outputs) output.expect.reset();  // it holds at the centre alone
  for (std::size_t i = 0; i < directions_.size(); ++i) {
    const Direction& d = directions_[i];
    move_numbers(moved.parameters[d.parameter].value, parameters_[d.parameter].shape, d.element, shifts[i]);
  }
  return lower(moved, options);
}

std::optional<LoweredModel> MovedModels::try_at(int direction, double shift) const {
  try {
    LoweredModel moved = lower_at(along(direction, shift));
    const std::ptrdiff_t failures = count_failures(moved.program);
    if (failures > 0 && failures > count_failures(centre_.program)) return {};
    return moved;
  } catch (const InputError&) {
    return {};
  }
}

bool MovedModels::has_same_counts(const LoweredModel& moved) const {
  return moved.program.columns == centre_.program.columns &&
         count_draws(moved.program).steps == count_draws(centre_.program).steps &&
         std::ranges::equal(moved.parameters, centre_.parameters, {}, &ParameterValue::shape, &ParameterValue::shape);
}

}  // namespace mcsim::estimators
