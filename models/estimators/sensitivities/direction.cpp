#include "models/estimators/sensitivities/direction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <utility>

#include "models/estimators/draw_counts.hpp"
#include "models/estimators/pilot.hpp"
#include "models/ir/evaluator.hpp"
#include "models/lower/language/names.hpp"
#include "models/lower/learning/learnt.hpp"

namespace mcsim::estimators {
namespace {

constexpr std::size_t kMostKeys = 10'000;
/// It ends the name of the parameter that holds a table's values. No name of the user's can.
constexpr char kOfTable = '#';

std::string base_of(const std::string& name) { return name.substr(0, name.find('[')); }

std::string shown_name(const ParameterValue& parameter) {
  return parameter.name.substr(0, parameter.name.find(kOfTable));
}

std::string element_name(const ParameterValue& parameter, int element) {
  std::string name = shown_name(parameter);
  if (parameter.shape.empty()) return name;
  if (parameter.shape.size() == 1) return fmt::format("{}[{}]", name, element);
  return fmt::format("{}[{},{}]", name, element / parameter.shape[1], element % parameter.shape[1]);
}

/// Makes a parameter of the values of each table that a sensitivity names.
void lift_tables(Model& model) {
  std::set<std::string> named;
  for (const Sensitivity& sensitivity : model.sensitivities) {
    for (const Named& name : sensitivity.of) named.insert(base_of(name.name));
  }
  for (Table& table : model.tables) {
    if (!named.contains(table.name)) continue;
    Numbers& values = table.z ? *table.z : table.y;
    const Expr name{.kind = Expr::Kind::Name, .at = values.expr.at, .name = table.name + kOfTable};
    model.parameters.push_back({{name.name, table.at}, std::exchange(values, {name})});
  }
}

Expr literal_of(std::span<const int> shape, std::span<const double> values, const Position& at) {
  if (shape.empty()) return {.at = at, .number = values[0]};
  Expr list{.kind = Expr::Kind::List, .at = at};
  const std::size_t stride = values.size() / shape[0];
  for (int i = 0; i < shape[0]; ++i)
    list.args.push_back(literal_of(shape.subspan(1), values.subspan(i * stride, stride), at));
  return list;
}

void move_numbers(Numbers& numbers, std::span<const int> shape, std::vector<double> shifts) {
  if (numbers.data) {
    std::ranges::transform(*numbers.data->values, shifts, shifts.begin(), std::plus());
    numbers.data->values = std::make_shared<const std::vector<double>>(std::move(shifts));
    return;
  }
  Expr sum{.kind = Expr::Kind::Binary, .at = numbers.expr.at, .ops = {Operator::Add}};
  sum.args.push_back(std::move(numbers.expr));
  sum.args.push_back(literal_of(shape, shifts, sum.at));
  numbers.expr = std::move(sum);
}

/// Moves the rule and the conditional means as training at the moved parameters did.
std::shared_ptr<const Learnt> following(const std::shared_ptr<const Learnt>& centre,
                                        const std::vector<Direction>& directions, const MovedModels::Shifts& shifts) {
  const auto learnt = std::make_shared<Learnt>(*centre);
  const auto follow = [&](Regression& regression) {
    for (const auto& [direction, shift] : shifts) {
      const auto slope =
          std::ranges::find(regression.slopes, directions[direction].name, &Regression::Slope::direction);
      for (std::size_t i = 0; slope != regression.slopes.end() && i < regression.table.size(); ++i)
        regression.table[i] += shift * (slope->first[i] + (slope->second.empty() ? 0 : shift * slope->second[i]));
    }
  };
  for (Rule& rule : learnt->rules) follow(rule.margin);
  std::ranges::for_each(learnt->means, follow);
  return learnt;
}

bool is_used_as_correlations(const Model& model, const std::string& name) {
  const auto is_it = [&](const Expr& x) { return x.kind == Expr::Kind::Name && x.name == name; };
  return std::ranges::any_of(model.correlations, is_it, &Correlation::value) ||
         std::ranges::any_of(model.noise, [&](const Noise& x) { return x.correlation && is_it(*x.correlation); });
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

MovedModels::MovedModels(Model model, const LowerOptions& options) : model_(std::move(model)), options_(options) {
  for (Output& output : model_.outputs) output.expect.reset();  // It holds at the centre alone.
  lift_tables(model_);
  // A step is an expression of parameters, and so is worked out as one.
  Model constants = model_;
  for (const Sensitivity& sensitivity : model_.sensitivities) {
    const std::string name = fmt::format("step {}", constants.parameters.size());
    if (sensitivity.step) constants.parameters.push_back({{name, sensitivity.step->at}, {*sensitivity.step}});
  }
  parameters_ = lower(constants, options_).parameters;
  for (std::size_t next = model_.parameters.size(); const Sensitivity& sensitivity : model_.sensitivities) {
    std::optional<double> step;
    if (sensitivity.step) {
      const ParameterValue& given = parameters_[next++];
      step = given.shape.empty() ? given.values[0] : 0;
      if (!(*step > 0 && *step < HUGE_VAL)) throw InputError(sensitivity.step->at, "'step' must be one number above 0");
    }
    add_requests(sensitivity, step);
  }
  centre_ = lower_at({});
}

void MovedModels::add_requests(const Sensitivity& sensitivity, const std::optional<double>& step) {
  const Position& at = sensitivity.of.front().at;
  const std::vector<int> firsts = directions_named(sensitivity.of.front());
  const std::vector<int> seconds = sensitivity.of.size() == 2 ? directions_named(sensitivity.of[1]) : std::vector{-1};
  const bool is_twice_by_all = sensitivity.of.size() == 2 && sensitivity.of[0].name == sensitivity.of[1].name;
  const bool is_one = firsts.size() * seconds.size() == 1;
  if (requests_.size() + firsts.size() * seconds.size() > (is_twice_by_all ? 2 : 1) * kMostKeys)
    throw InputError(at, fmt::format("these are over {} sensitivities, which is the limit", kMostKeys));
  const auto name_of = [&](int direction, const Named& written) {
    return written.name.ends_with(']') ? written.name : directions_[direction].name;
  };
  for (const int first : firsts) {
    for (const int second : seconds) {
      if (is_twice_by_all && second < first) continue;
      Request request{name_of(first, sensitivity.of[0]), at, {first}, step};
      if (second >= 0) request.key += "," + name_of(second, sensitivity.of[1]);
      if (second >= 0) request.directions.push_back(second);
      if (!sensitivity.name.empty()) request.key = is_one ? sensitivity.name : sensitivity.name + ":" + request.key;
      const auto earlier = std::ranges::find(requests_, request.key, &Request::key);
      if (earlier == requests_.end()) {
        requests_.push_back(std::move(request));
      } else if (earlier->directions != request.directions || earlier->step != request.step) {
        throw InputError(at, fmt::format("two sensitivities have the key '{}'", request.key), "give one a 'name'");
      }
    }
  }
}

std::vector<int> MovedModels::directions_named(const Named& name) {
  const std::string base = base_of(name.name);
  const std::span known = std::span(parameters_).first(model_.parameters.size());
  const auto parameter = std::ranges::find(known, base, shown_name);
  if (parameter == known.end()) {
    std::vector<std::string> names;
    std::ranges::transform(known, std::back_inserter(names), shown_name);
    std::ranges::transform(model_.tables, std::back_inserter(names), &Table::name);
    throw InputError(
        name.at, fmt::format("a sensitivity is taken by a parameter or a table, and there is none named '{}'", base),
        did_you_mean(base, names));
  }
  const auto place = static_cast<int>(parameter - known.begin()), size = static_cast<int>(parameter->values.size());
  const Symmetry symmetry = symmetry_of(place);
  std::vector<int> found;
  for (int element = 0; element < size; ++element) {
    const int past_diagonal =
        symmetry == Symmetry::None ? 1 : element % parameter->shape[1] - element / parameter->shape[1];
    const bool can_move = past_diagonal > 0 || (past_diagonal == 0 && symmetry == Symmetry::Mirrored);
    if (name.name == base ? can_move : name.name == element_name(*parameter, element))
      found.push_back(add_direction(place, element, name.at));
  }
  if (!found.empty()) return found;
  throw InputError(name.at, fmt::format("'{}' names no number that a sensitivity can be taken by", name.name),
                   parameter->shape.empty() ? "write " + base
                                            : fmt::format("name an element, from {} to {}", element_name(*parameter, 0),
                                                          element_name(*parameter, size - 1)));
}

int MovedModels::add_direction(int parameter, int element, const Position& at) {
  const ParameterValue& values = parameters_[parameter];
  const int columns = values.shape.empty() ? 1 : values.shape.back();
  const int mirror =
      symmetry_of(parameter) == Symmetry::None ? element : element % columns * columns + element / columns;
  const auto [entry, is_new] = direction_at_.try_emplace({parameter, std::min(element, mirror)}, directions_.size());
  if (!is_new) return entry->second;
  const Direction& made = directions_.emplace_back(
      Direction{{element_name(values, element), at}, parameter, element, mirror, values.values[element]});
  if (!std::isfinite(made.value)) throw InputError(at, fmt::format("'{}' is infinite, so it cannot move", made.name));
  return entry->second;
}

MovedModels::Symmetry MovedModels::symmetry_of(int parameter) {
  const auto [entry, is_new] = symmetries_.try_emplace(parameter, Symmetry::None);
  const ParameterValue& matrix = parameters_[parameter];
  if (!is_new || matrix.shape.size() != 2 || matrix.shape[0] != matrix.shape[1] || matrix.shape[0] < 2)
    return entry->second;
  if (is_used_as_correlations(model_, matrix.name)) return entry->second = Symmetry::Correlations;
  const std::ptrdiff_t failures = count_failures(lower(model_, options_).program);
  // Any other use, as for a covariance, shows by refusing a matrix that is moved out of symmetry.
  const auto takes = [&](std::initializer_list<int> elements) {
    std::vector<double> shifts(matrix.values.size());
    for (const int element : elements)
      shifts[element] =
          1e-5 * std::max(std::sqrt(std::abs(matrix.values[0] * matrix.values[matrix.shape[1] + 1])), 1e-300);
    Model moved = model_;
    move_numbers(moved.parameters[parameter].value, matrix.shape, std::move(shifts));
    try {
      return count_failures(lower(moved, options_).program) <= failures;
    } catch (const InputError&) {
      return false;
    }
  };
  if (takes({1}) || !takes({1, matrix.shape[1]})) return entry->second;
  return entry->second = takes({0}) ? Symmetry::Mirrored : Symmetry::Correlations;
}

const Pilot& MovedModels::centre_pilot() const {
  if (!centre_pilot_) centre_pilot_ = pilot_of(centre_);
  return *centre_pilot_;
}

Pilot MovedModels::pilot_of(const LoweredModel& moved) const {
  return model_.is_of_stream_1 ? run_pilot(moved.program, kStepPilotPaths)
                               : run_measured_pilot(moved.program, kStepPilotPaths);
}

Model MovedModels::model_at(const Shifts& shifts) const {
  std::map<int, std::vector<double>> by_parameter;
  for (const Direction& d : directions_) by_parameter[d.parameter].resize(parameters_[d.parameter].values.size());
  for (const auto& [direction, shift] : shifts) {
    const Direction& d = directions_[direction];
    by_parameter[d.parameter][d.element] = by_parameter[d.parameter][d.mirror] = shift;
  }
  Model moved = model_;
  for (auto& [parameter, own] : by_parameter)
    move_numbers(moved.parameters[parameter].value, parameters_[parameter].shape, std::move(own));
  if (moved.learnt) moved.learnt = following(moved.learnt, directions_, shifts);
  return moved;
}

LoweredModel MovedModels::lower_at(const Shifts& shifts, const LowerOptions& options) const {
  return lower(model_at(shifts), options);
}

std::optional<LoweredModel> MovedModels::try_at(const Shifts& shifts) const {
  try {
    LoweredModel moved = lower_at(shifts);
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
