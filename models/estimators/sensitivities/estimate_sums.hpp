// The derivatives of the estimates that statistics are made of, each as a weighted sum of further estimates.
//
// A mean's derivative is the mean of one more column. That of a quantile or a tail mean is its difference between
// moved copies of the column. Where the paths have tangents D, the copies are X + sD and X - sD, which need no run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "models/estimators/derived.hpp"
#include "models/estimators/sensitivities/chain_rule.hpp"
#include "models/estimators/sensitivities/runs.hpp"

namespace mcsim::estimators {

/// It is the mean of a column of the program, or else a level.
struct Ingredient {
  int column = 0;
  std::optional<DerivedPlan::Level> level;
  bool operator==(const Ingredient&) const = default;
};

using EstimateSum = std::vector<std::pair<Ingredient, double>>;

/// Lists the plan's means and then its levels, as its value takes them.
std::vector<Ingredient> ingredients_of(const DerivedPlan& plan);
/// Gives the plan whose value is the formula of these sums.
DerivedPlan plan_of(const std::vector<EstimateSum>& sums, FormulaOf formula);

class EstimateSums {
 public:
  EstimateSums(SensitivityRuns& runs, const DerivedPlanner& derived, Experiment& experiment)
      : runs_(runs), derived_(derived), experiment_(experiment) {}

  /// Gives the columns of the model that it reads.
  std::pair<int, int> columns_of(const Ingredient& x) const;
  bool is_reached(const Ingredient& x, const Request& request) const;
  Route route_of(const Ingredient& x, const Request& request) const;

  /// Gives the derivative, or else its correction.
  EstimateSum derivative(const Ingredient& x, const Request& request, const Route& route, double Term::*weight);
  EstimateSum moved(const Ingredient& x, const MovedModels::Shifts& shifts, const Request& request);

 private:
  EstimateSum of_mean(int column, const Derivation& derivation, double Term::*weight, const Request& request);
  Ingredient moved_level(DerivedPlan::Level level, const Term& term, double step, const Request& request);

  SensitivityRuns& runs_;
  const DerivedPlanner& derived_;
  Experiment& experiment_;
  std::map<std::vector<double>, int> means_;                 // The key has all that decides the new column.
  std::map<std::tuple<int, int, int, double>, int> copies_;  // The key is a column, a run, an offset and a step.
};

}  // namespace mcsim::estimators
