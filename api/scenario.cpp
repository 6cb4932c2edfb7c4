// Reading a scenario, and changing its parameters.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "api/boundary.hpp"
#include "api/internals.hpp"
#include "base/text.hpp"
#include "driver/request_checks.hpp"
#include "engine/study/sweep/sweep_points.hpp"
#include "models/read/read_model.hpp"
#include "models/syntax/names.hpp"
#include "models/syntax/snippet.hpp"

namespace mcsim::v1 {
namespace {

constexpr std::size_t kMostArrayValues = 100'000'000;  // as from CSV files
constexpr std::size_t kMostValuesInText = 1000;

/// As --set would take it, unless it is long. A report shows this among the settings.
std::string array_text(std::span<const double> values, const std::vector<std::size_t>& shape) {
  if (values.size() > kMostValuesInText) return fmt::format("array_of_{}", fmt::join(shape, "_by_"));
  if (shape.size() == 1 || values.empty()) return fmt::format("[{}]", fmt::join(values, ", "));
  std::vector<std::string> rows(shape[0]);
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = array_text(values.subspan(i * shape[1], shape[1]), {shape[1]});
  return fmt::format("[{}]", fmt::join(rows, ", "));
}

Numbers array_at(const Position& at, std::string_view name, std::vector<double> values,
                 const std::vector<std::size_t>& shape) {
  if (values.empty()) return {Expr{.kind = Expr::Kind::List, .at = at}, std::nullopt};
  if (values.size() > kMostArrayValues) {
    throw mcsim::InputError(at,
                            fmt::format("'{}' has {} values; the limit is 100,000,000", excerpt(name), values.size()));
  }
  const std::size_t gap = std::ranges::find_if(values, [](double x) { return std::isnan(x); }) - values.begin();
  if (gap < values.size()) {
    const std::string index =
        shape.size() == 1 ? std::to_string(gap) : fmt::format("{}, {}", gap / shape[1], gap % shape[1]);
    throw mcsim::InputError(at, fmt::format("{}[{}] is missing (NaN)", excerpt(name), index), "drop it, or fill it in");
  }
  return {Expr{.at = at}, Data{std::make_shared<const std::vector<double>>(std::move(values)),
                               std::vector<int>(shape.begin(), shape.end())}};
}

void set_array(Model& model, std::string_view name, std::vector<double> values, const std::vector<std::size_t>& shape) {
  Parameter& parameter = parameter_to_set(model, name, {});
  const Position at{whole_text(parameter.name + "=" + array_text(values, shape), "--set").at.file};
  parameter.value = array_at(at, name, std::move(values), shape);
  leave_out_of_sweep(model, parameter.name);
}

Numbers& numbers_at(Model& model, const std::vector<std::string>& place) {
  if (place.at(0) == "parameters") return parameter_to_set(model, place.at(1), model.at).value;
  for (Table& table : model.tables) {
    if (table.name != canonical_name(trimmed(place.at(1)))) continue;
    if (place.at(2) == "z" && table.z) return *table.z;
    return place.at(2) == "x" ? table.x : table.y;
  }
  throw mcsim::InputError(model.at, fmt::format("the model has no table '{}'", excerpt(place.at(1))));
}

/// Changes a copy of the model, since other scenarios may share it, and a change that throws must leave no trace.
template <class State, class Change>
void change_model(std::shared_ptr<const State>& state, const Change& change) {
  const auto changed = std::make_shared<State>(*state);
  in_engine([&] { change(changed->model); });
  state = changed;
}

}  // namespace

Scenario Scenario::from_file(const std::filesystem::path& file) {
  return in_engine([&] { return Scenario(std::make_shared<State>(State{with_known_backend(read_model(file))})); });
}

Scenario Scenario::from_text(std::string text, const std::filesystem::path& file) {
  return in_engine([&] {
    return Scenario(std::make_shared<State>(State{with_known_backend(read_model_text(std::move(text), file))}));
  });
}

Scenario& Scenario::set(std::string_view name, double value) {
  if (std::isnan(value)) throw InputError(fmt::format("the value for '{}' is missing (NaN)", excerpt(name)));
  return set(name, fmt::format("{}", value));
}

Scenario& Scenario::set(std::string_view name, std::string_view expression) {
  change_model(state_, [&](Model& model) {
    const std::string known = parameter_to_set(model, name, {}).name;
    set_parameter(model, fmt::format("{}={}", known, expression));
    leave_out_of_sweep(model, known);
  });
  return *this;
}

Scenario& Scenario::set_vector(std::string_view name, std::vector<double> values) {
  const std::size_t size = values.size();
  change_model(state_, [&](Model& model) { set_array(model, name, std::move(values), {size}); });
  return *this;
}

Scenario& Scenario::set_matrix(std::string_view name, std::size_t rows, std::size_t columns,
                               std::vector<double> values) {
  if (static_cast<double>(rows) * static_cast<double>(columns) != static_cast<double>(values.size())) {
    throw InputError(
        fmt::format("the matrix '{}' is {} by {}, but has {} values", excerpt(name), rows, columns, values.size()));
  }
  change_model(state_, [&](Model& model) { set_array(model, name, std::move(values), {rows, columns}); });
  return *this;
}

void Internals::fill_in(Scenario& scenario, const std::vector<std::string>& place, std::vector<double> values,
                        const std::vector<std::size_t>& shape) {
  change_model(scenario.state_, [&](Model& model) {
    Numbers& numbers = numbers_at(model, place);
    numbers = array_at(numbers.expr.at, place.back(), std::move(values), shape);
  });
}

}  // namespace mcsim::v1
