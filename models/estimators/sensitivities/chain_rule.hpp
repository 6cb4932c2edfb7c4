// The derivative of a formula of estimates, from the derivatives of those estimates.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace mcsim::estimators {

/// It is a formula f(estimates), or one of its derivatives by the parameters that it reads itself.
using FormulaOf = std::function<double(std::span<const double> estimates)>;

/// Gives the sum of weight * formula. The weights add up to 0.
FormulaOf difference_of(std::vector<std::pair<FormulaOf, double>> weighted);

/// The formulas are differenced on the host, with steps that are small beside each estimate and beside its `scale`.
struct ChainRule {
  using Estimates = std::span<const double>;

  /// `slopes` are the derivatives of the estimates.
  double first(Estimates values, Estimates slopes) const;
  double second(Estimates values, Estimates by_a, Estimates by_b, Estimates by_both) const;
  /// Gives the part of the first derivative that goes through the estimates.
  double through_estimates(Estimates values, Estimates slopes) const;

  std::vector<double> scales;
  FormulaOf formula, formula_by_a, formula_by_b, formula_by_both;

 private:
  double partial(const FormulaOf& f, Estimates values, std::size_t i, double share) const;
  void add_terms(const FormulaOf& f, Estimates values, Estimates slopes, double share,
                 std::vector<double>& terms) const;
};

}  // namespace mcsim::estimators
