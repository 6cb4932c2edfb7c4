#include "models/estimators/sensitivities/statistics.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "models/estimators/sensitivities/estimate_sums.hpp"

namespace mcsim::estimators {
namespace {

using Shifts = MovedModels::Shifts;
using Estimates = std::span<const double>;

/// Lists the quantiles and tail means of the outputs, in the order of the result.
std::vector<DerivedPlan::Level> levels_of(const std::vector<OutputLayout>& outputs) {
  using enum DerivedPlan::Level::Kind;
  std::vector<DerivedPlan::Level> levels;
  for (const OutputLayout& output : outputs) {
    for (int column = output.first_column; column < output.first_column + output.columns(); ++column) {
      for (const double p : output.requests.quantiles) levels.push_back({Quantile, column, p});
      for (const double p : output.requests.tail_means) levels.push_back({TailMean, column, p});
      for (const double p : output.requests.lower_tail_means) levels.push_back({LowerTailMean, column, p});
    }
  }
  return levels;
}

class SlopePlanner {
 public:
  SlopePlanner(SensitivityRuns& runs, DerivedPlanner& derived, Experiment& experiment)
      : runs_(runs), derived_(derived), experiment_(experiment), sums_(runs, derived, experiment) {}

  void plan() {
    const std::vector<DerivedPlan::Level> levels = levels_of(experiment_.model.outputs);
    const std::size_t values = experiment_.derived.size();
    std::vector<std::vector<DerivedPlan>> of_owners(values + levels.size());
    for (const Request& request : runs_.models().requests()) {
      for (std::size_t owner = 0; owner < of_owners.size(); ++owner) {
        const std::vector<Ingredient> parts = owner < values ? ingredients_of(experiment_.derived[owner])
                                                             : std::vector{Ingredient{0, levels[owner - values]}};
        DerivedPlan::Slope slope = describe(request, parts);
        DerivedPlan plan = !slope.exists     ? plan_of({}, [](Estimates) { return 0.0; })
                           : owner >= values ? of_level(request, parts[0], slope)
                           : request.step    ? of_moved_values(request, parts, owner)
                                             : by_chain_rule(request, parts, owner, slope);
        slope.owner = owner;
        plan.name = request.key;
        plan.slope = std::move(slope);
        of_owners[owner].push_back(std::move(plan));
      }
      moved_plans_.clear();
    }
    for (std::vector<DerivedPlan>& plans : of_owners) std::ranges::move(plans, std::back_inserter(experiment_.derived));
  }

 private:
  DerivedPlan::Slope describe(const Request& request, const std::vector<Ingredient>& parts) const {
    const std::size_t place = &request - runs_.models().requests().data();
    const auto moves_levels = [&](int direction) { return runs_.survey().axis(direction).moves_levels; };
    DerivedPlan::Slope slope;
    Route dearest;
    for (const Ingredient& x : parts) {
      const auto [first, second] = sums_.columns_of(x);
      slope.exists = slope.exists && experiment_.columns[first].sensitivities[place].exists &&
                     experiment_.columns[second].sensitivities[place].exists &&
                     !(x.level && std::ranges::any_of(request.directions, moves_levels));
      const Route route = sums_.route_of(x, request);
      if (dearest.differences.empty() && (route.crosses_boundaries || !route.differences.empty())) dearest = route;
    }
    slope.method = method_of(dearest);
    return slope;
  }

  DerivedPlan of_level(const Request& request, const Ingredient& level, DerivedPlan::Slope& slope) {
    const auto sum_of = [&](double Term::*weight) {
      return plan_of({sums_.derivative(level, request, sums_.route_of(level, request), weight)},
                     [](Estimates sums) { return sums[0]; });
    };
    if (!request.step) slope.correction.push_back(sum_of(&Term::correction));
    return sum_of(&Term::weight);
  }

  /// Gives the formula of a derived value with the parameters moved.
  FormulaOf formula_at(const Shifts& shifts, std::size_t owner) {
    if (shifts.empty()) return experiment_.derived[owner].value;
    const auto [entry, is_new] = moved_plans_.try_emplace(shifts);
    if (is_new) entry->second = derived_.plan(runs_.models().model_at(shifts));
    const std::vector<DerivedPlan>& plans = entry->second;
    if (owner < plans.size() && ingredients_of(plans[owner]) == ingredients_of(experiment_.derived[owner]))
      return plans[owner].value;
    const Direction& moved = runs_.models().directions()[shifts.begin()->first];
    throw InputError(moved.at, "'" + moved.name + "' changes which estimates derived '" +
                                   experiment_.derived[owner].name + "' reads, so there is no derivative by it");
  }

  DerivedPlan of_moved_values(const Request& request, const std::vector<Ingredient>& parts, std::size_t owner) {
    std::vector<EstimateSum> sums;
    std::vector<std::pair<FormulaOf, double>> weighted;
    for (const auto& [shifts, weight] :
         points_of(request.directions, [&](int, int order) { return stencil(order, 0, *request.step); })) {
      const auto own_part = [formula = formula_at(shifts, owner), first = sums.size(),
                             count = parts.size()](Estimates all) { return formula(all.subspan(first, count)); };
      weighted.emplace_back(own_part, weight);
      for (const Ingredient& x : parts) sums.push_back(sums_.moved(x, shifts, request));
    }
    return plan_of(sums, difference_of(std::move(weighted)));
  }

  /// Gives the formula's derivative by the parameters that it reads itself.
  FormulaOf formula_by(const std::vector<int>& directions, std::size_t owner) {
    const auto short_stencil = [&](int direction, int order) {
      const Survey::Axis& axis = runs_.survey().axis(direction);
      return stencil(order, axis.side,
                     0x1p-14 * std::max(runs_.models().directions()[direction].size(), 64 * axis.step));
    };
    std::vector<std::pair<FormulaOf, double>> weighted;
    for (const auto& [shifts, weight] : points_of(directions, short_stencil))
      weighted.emplace_back(formula_at(shifts, owner), weight);
    return difference_of(std::move(weighted));
  }

  /// The sums are the estimates, their derivatives, and for a second derivative their first ones by each direction.
  DerivedPlan by_chain_rule(const Request& request, const std::vector<Ingredient>& parts, std::size_t owner,
                            DerivedPlan::Slope& slope) {
    ChainRule rule{.formula = formula_at({}, owner), .formula_by_a = formula_by({request.directions[0]}, owner)};
    std::vector<EstimateSum> sums;
    for (const Ingredient& x : parts) {
      rule.scales.push_back(derived_.scale_of(x.level ? x.level->column : x.column));
      sums.push_back({{x, 1}});
    }
    std::vector<EstimateSum> corrections = sums;
    for (const Ingredient& x : parts) {
      sums.push_back(sums_.derivative(x, request, sums_.route_of(x, request), &Term::weight));
      corrections.push_back(sums_.derivative(x, request, sums_.route_of(x, request), &Term::correction));
    }
    const auto part = [count = parts.size()](Estimates all, std::size_t i) { return all.subspan(i * count, count); };
    slope.correction.push_back(
        plan_of(corrections, [=](Estimates all) { return rule.through_estimates(part(all, 0), part(all, 1)); }));
    if (request.directions.size() == 1)
      return plan_of(sums, [=](Estimates all) { return rule.first(part(all, 0), part(all, 1)); });

    rule.formula_by_b = formula_by({request.directions[1]}, owner);
    rule.formula_by_both = formula_by(request.directions, owner);
    for (const int direction : request.directions) {
      for (const Ingredient& x : parts) {
        const bool has_tangent = sums_.route_of(x, request).tangent == direction;
        sums.push_back(sums_.derivative(x, {request.key, request.at, {direction}},
                                        has_tangent ? Route{direction} : Route{.differences = {direction}},
                                        &Term::weight));
      }
    }
    return plan_of(sums,
                   [=](Estimates all) { return rule.second(part(all, 0), part(all, 2), part(all, 3), part(all, 1)); });
  }

  SensitivityRuns& runs_;
  DerivedPlanner& derived_;
  Experiment& experiment_;
  EstimateSums sums_;
  std::map<Shifts, std::vector<DerivedPlan>> moved_plans_;
};

}  // namespace

void plan_slopes_of_statistics(SensitivityRuns& runs, DerivedPlanner& derived, Experiment& experiment) {
  SlopePlanner(runs, derived, experiment).plan();
}

}  // namespace mcsim::estimators
