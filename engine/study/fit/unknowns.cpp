#include "engine/study/fit/unknowns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

void check_names(const Model& model, const Fit& fit) {
  if (fit.bounds.empty()) throw InputError(fit.at, "'fit' names no parameter", "write parameters: {name: [low, high]}");
  std::vector<std::string> names;
  for (const Named& parameter : model.parameters) names.push_back(parameter.name);
  for (const Named& table : model.tables) names.push_back(table.name);
  for (const Definition& entry : fit.bounds) {
    if (std::ranges::count(names, entry.name) > 0) continue;
    const std::string hint = did_you_mean(entry.name, names);
    throw InputError(entry.at, fmt::format("there is no parameter '{}' to fit", entry.name),
                     hint.empty() ? "give it a value to start from under 'parameters'" : hint);
  }
}

/// Tells whether the model takes any value near this direction's.
bool can_move(const estimators::MovedModels& models, int direction) {
  const double shift = 0x1p-20 * models.directions()[direction].size();
  return models.try_at({{direction, shift}}) || models.try_at({{direction, -shift}});
}

}  // namespace

// A parameter that cannot reach 0 moves by factors, so its scale is its own size.
double Unknown::scale_at(double x) const {
  const double finite_span = high - low < rng::infinity() ? high - low : 10;
  const double least = low > 0 || high < 0 ? 0 : value != 0 ? rng::abs(value) : finite_span / 10;
  return std::min(std::max(rng::abs(x), least), high - low);
}

double Unknown::span_at(double x) const { return high - low < rng::infinity() ? high - low : 16 * scale_at(x); }

Unknowns::Unknowns(const Model& model) {
  const Fit& fit = model.fit.value();
  check_names(model, fit);
  Model moving = model;
  moving.sensitivities = sensitivities_of(fit);
  const estimators::MovedModels models(std::move(moving), {});
  for (const estimators::Direction& direction : models.directions()) {
    const std::string name = direction.name.substr(0, direction.name.find('['));
    all_.push_back({direction});
    if (!holders_.empty() && holders_.back().number == direction.parameter) continue;
    holders_.push_back({direction.parameter, name, models.centre().parameters[direction.parameter]});
    if (can_move(models, static_cast<int>(all_.size()) - 1)) continue;
    throw InputError(direction.at,
                     fmt::format("'{}' cannot be fitted: the model takes no value just above or below {}",
                                 direction.name, direction.value),
                     "a length, a count or a share of a fixed total cannot move by itself; compare values in a sweep");
  }
  for (const Holder& holder : holders_)
    add_bounds(model, *std::ranges::find(fit.bounds, holder.name, &Named::name), holder);
}

void Unknowns::add_bounds(const Model& model, const Definition& entry, const Holder& holder) {
  const Expr& pair = entry.value;
  std::vector<ParameterValue> ends =
      evaluate_constants(model, pair.kind == Expr::Kind::List ? pair.args : std::vector{pair});
  if (pair.kind != Expr::Kind::List && ends[0].shape == std::vector{2})
    ends = {{.values = {ends[0].values[0]}}, {.values = {ends[0].values[1]}}};
  const auto suits = [&](const ParameterValue& end) { return end.shape.empty() || end.shape == holder.start.shape; };
  if (ends.size() != 2 || !std::ranges::all_of(ends, suits)) {
    throw InputError(pair.at, fmt::format("the bounds of '{}' must be [low, high]", entry.name),
                     "each is one number, or has the parameter's own shape");
  }
  for (Unknown& unknown : all_) {
    if (unknown.parameter != holder.number) continue;
    unknown.low = ends[0].values[ends[0].shape.empty() ? 0 : unknown.element];
    unknown.high = ends[1].values[ends[1].shape.empty() ? 0 : unknown.element];
    const std::string bounds = fmt::format("[{}, {}]", unknown.low, unknown.high);
    if (!(unknown.low < unknown.high)) {
      throw InputError(
          pair.at, fmt::format("the bounds of '{}' are {}; the first must be below the second", unknown.name, bounds));
    }
    if (unknown.value >= unknown.low && unknown.value <= unknown.high) continue;
    throw InputError(pair.at,
                     fmt::format("'{}' starts at {}, outside its bounds {}", unknown.name, unknown.value, bounds),
                     "a fit starts from the value under 'parameters'");
  }
}

Vector Unknowns::start() const {
  Vector x(all_.size());
  std::ranges::transform(all_, x.begin(), &Unknown::value);
  return x;
}

Model Unknowns::placed_in(Model model, const Vector& x) const {
  for (const Holder& holder : holders_) {
    Vector values = holder.start.values;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (all_[i].parameter == holder.number) values[all_[i].element] = values[all_[i].mirror] = x[i];
    }
    const auto table = std::ranges::find(model.tables, holder.name, &Named::name);
    Numbers& numbers = table == model.tables.end() ? model.parameters[holder.number].value
                       : table->z                  ? *table->z
                                                   : table->y;
    numbers = {{.at = numbers.expr.at, .number = values[0]}};
    if (!holder.start.shape.empty())
      numbers.data = Data{std::make_shared<const Vector>(std::move(values)), holder.start.shape};
  }
  return model;
}

std::vector<Sensitivity> sensitivities_of(const Fit& fit) {
  std::vector<Sensitivity> sensitivities;
  sensitivities.reserve(fit.bounds.size());
  for (const Named& entry : fit.bounds) sensitivities.push_back({{entry}});
  return sensitivities;
}

std::vector<ParameterValue> evaluate_constants(const Model& model, const std::vector<Expr>& expressions) {
  if (expressions.empty()) return {};
  Model constants{.at = model.at, .parameters = model.parameters, .tables = model.tables, .functions = model.functions};
  constants.outputs.push_back({{"no output", model.at}, {.at = model.at}});
  for (const Expr& expr : expressions)
    constants.parameters.push_back({{fmt::format("fit {}", constants.parameters.size()), expr.at}, {expr}});
  const std::vector<ParameterValue> values = lower(constants).parameters;
  return {values.end() - std::ssize(expressions), values.end()};
}

}  // namespace mcsim::fitting
