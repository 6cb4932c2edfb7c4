#include "models/estimators/sensitivities/estimate_sums.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim::estimators {

using ir::Value;

std::vector<Ingredient> ingredients_of(const DerivedPlan& plan) {
  std::vector<Ingredient> all;
  all.reserve(plan.quantities.size() + plan.levels.size());
  for (const Quantity& quantity : plan.quantities) all.push_back({quantity[0]});
  for (const DerivedPlan::Level& level : plan.levels) all.push_back({0, level});
  return all;
}

DerivedPlan plan_of(const std::vector<EstimateSum>& sums, FormulaOf formula) {
  DerivedPlan plan;
  for (const EstimateSum& sum : sums) {
    for (const auto& [x, weight] : sum) {
      if (x.level && std::ranges::count(plan.levels, *x.level) == 0) plan.levels.push_back(*x.level);
      if (!x.level && std::ranges::count(plan.quantities, Quantity{x.column}) == 0)
        plan.quantities.push_back({x.column});
    }
  }
  const std::vector<Ingredient> known = ingredients_of(plan);
  std::vector<std::vector<std::pair<std::size_t, double>>> placed;
  for (const EstimateSum& sum : sums) {
    placed.emplace_back();
    for (const auto& [x, weight] : sum) placed.back().emplace_back(std::ranges::find(known, x) - known.begin(), weight);
  }
  plan.value = [placed, formula = std::move(formula)](std::span<const double> estimates) {
    std::vector<double> values;
    for (const auto& sum : placed) {
      // The weights of several terms add up to 0, so that equal estimates give exactly 0.
      const double base = sum.size() > 1 ? estimates[sum[0].first] : 0;
      double& value = values.emplace_back();
      for (const auto& [place, weight] : sum) value += weight * (estimates[place] - base);
    }
    return formula(values);
  };
  return plan;
}

std::pair<int, int> EstimateSums::columns_of(const Ingredient& x) const {
  if (x.level) return {x.level->column, x.level->column};
  const Moment moment = derived_.moment_in(x.column);
  return {moment.x, moment.y};
}

bool EstimateSums::is_reached(const Ingredient& x, const Request& request) const {
  const auto reaches = [&, columns = columns_of(x)](int direction) {
    return (runs_.survey().reach(direction, columns.first) | runs_.survey().reach(direction, columns.second)) !=
           Reach::None;
  };
  return std::ranges::all_of(request.directions, reaches);
}

// A difference is valid for any column, so two columns take it along each direction where either does.
Route EstimateSums::route_of(const Ingredient& x, const Request& request) const {
  const auto [first, second] = columns_of(x);
  Route one = runs_.survey().route_of(request, first);
  const Route other = runs_.survey().route_of(request, second);
  if (one.tangent == other.tangent) {
    one.crosses_boundaries = one.crosses_boundaries || other.crosses_boundaries;
    return one;
  }
  return {.differences = request.directions};
}

EstimateSum EstimateSums::derivative(const Ingredient& x, const Request& request, const Route& route,
                                     double Term::*weight) {
  if (!is_reached(x, request)) return {};
  const auto [first, second] = columns_of(x);
  const Derivation derivation = runs_.derive(request, route, {first, second});
  if (!x.level) return of_mean(x.column, derivation, weight, request);
  const double step = route.tangent ? runs_.step_along_tangent(*route.tangent, *x.level) : 0;
  EstimateSum sum;
  if (route.differences.empty() && weight == &Term::correction) {
    // A quantile's bias is far under its second difference. Beside a cap, only one copy of a tail mean is right, so
    // there the interval must reach the slope of each side.
    const double share_of_bend = x.level->kind == DerivedPlan::Level::Kind::Quantile ? 0.2 : 2;
    sum.emplace_back(x, -2 * share_of_bend / step);
    for (const double sign : {-1, 1})
      sum.emplace_back(moved_level(*x.level, derivation.terms[0], sign * step, request), share_of_bend / step);
    return sum;
  }
  for (const Term& term : derivation.terms) {
    for (const double sign : route.tangent ? std::vector{-1.0, 1.0} : std::vector{0.0}) {
      sum.emplace_back(moved_level(*x.level, term, sign * step, request),
                       term.*weight * (route.tangent ? sign / (2 * step) : 1));
    }
  }
  double gain = 0;
  for (const auto& [copy, share] : sum) gain += std::abs(share);
  for (auto& [copy, share] : sum) copy.level.value().step = gain > 0 ? 1 / gain : 0;
  return sum;
}

EstimateSum EstimateSums::moved(const Ingredient& x, const MovedModels::Shifts& shifts, const Request& request) {
  const Term term = runs_.term_at(shifts);
  if (term.run == 0) return {{x, 1}};
  if (x.level) return {{moved_level(*x.level, term, 0, request), 1}};
  return of_mean(x.column, {{term}}, &Term::weight, request);
}

EstimateSum EstimateSums::of_mean(int column, const Derivation& derivation, double Term::*weight,
                                  const Request& request) {
  if (weight == &Term::correction && !derivation.has_correction()) return {};
  std::vector<double> key = {1.0 * column, 1.0 * derivation.turned_run, weight == &Term::weight ? 1.0 : 0.0};
  for (const Term& term : derivation.terms) key.insert(key.end(), {1.0 * term.run, 1.0 * term.offset, term.weight});
  const auto [entry, is_new] = means_.try_emplace(key);
  if (is_new) {
    const auto formula = [=, &path = runs_.path(), moment = derived_.moment_in(column), name = request.key](Value) {
      const auto read = [&](int run, int offset) { return emit_moment(path, moment, run, offset); };
      return checked_derivative(path.builder(), 1, derivation.emit(path, weight, read), name);
    };
    entry->second = runs_.path().add_columns(1, request.at, formula);
  }
  return {{{entry->second}, 1}};
}

Ingredient EstimateSums::moved_level(DerivedPlan::Level level, const Term& term, double step, const Request& request) {
  if (term.run == 0 && step == 0) return {0, level};
  const auto [entry, is_new] = copies_.try_emplace({level.column, term.run, term.offset, step});
  if (is_new) {
    const auto value = [&path = runs_.path(), term, column = level.column](Value) {
      return path.recorded(term.run, column);
    };
    const int copy = step == 0
                         ? runs_.path().add_columns(1, request.at, value)
                         : runs_.tangent_columns().add_moved_copy(level.column, term, step, request.at, request.key);
    entry->second = static_cast<int>(experiment_.columns.size());
    experiment_.columns.push_back({.value = {copy}, .copy_of = level.column});
  }
  level.column = entry->second;
  return {0, level};
}

}  // namespace mcsim::estimators
