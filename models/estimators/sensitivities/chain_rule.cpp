#include "models/estimators/sensitivities/chain_rule.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim::estimators {
namespace {

/// Terms that cancel but for the error of their differences, as those of a correlation under a scale do, give 0.
double sum_without_dust(const std::vector<double>& terms, double precision) {
  double sum = 0, size = 0;
  for (const double term : terms) {
    sum += term;
    size += std::abs(term);
  }
  return std::abs(sum) <= precision * size ? 0 : sum;
}

constexpr double kFirstShare = 0x1p-16, kNestedShare = 0x1p-11;

}  // namespace

FormulaOf difference_of(std::vector<std::pair<FormulaOf, double>> weighted) {
  return [weighted = std::move(weighted)](std::span<const double> estimates) {
    const double first = weighted[0].first(estimates);
    double sum = 0;
    for (const auto& [formula, weight] : std::span(weighted).subspan(1)) sum += weight * (formula(estimates) - first);
    return sum;
  };
}

double ChainRule::partial(const FormulaOf& f, Estimates values, std::size_t i, double share) const {
  const double size = std::max(std::abs(values[i]), scales[i]), step = share * (size > 0 ? size : 1e-9);
  std::vector<double> moved(values.begin(), values.end());
  const double high = moved[i] = values[i] + step, above = f(moved);
  const double low = moved[i] = values[i] - step;
  return (above - f(moved)) / (high - low);
}

void ChainRule::add_terms(const FormulaOf& f, Estimates values, Estimates slopes, double share,
                          std::vector<double>& terms) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (slopes[i] != 0) terms.push_back(slopes[i] * partial(f, values, i, share));
  }
}

double ChainRule::through_estimates(Estimates values, Estimates slopes) const {
  std::vector<double> terms;
  add_terms(formula, values, slopes, kNestedShare, terms);
  return sum_without_dust(terms, 0);
}

double ChainRule::first(Estimates values, Estimates slopes) const {
  std::vector<double> terms = {formula_by_a(values)};
  add_terms(formula, values, slopes, kFirstShare, terms);
  return sum_without_dust(terms, 1e-7);
}

double ChainRule::second(Estimates values, Estimates by_a, Estimates by_b, Estimates by_both) const {
  std::vector<double> terms = {formula_by_both(values)};
  add_terms(formula_by_a, values, by_b, kNestedShare, terms);
  add_terms(formula_by_b, values, by_a, kNestedShare, terms);
  add_terms([&](Estimates at) { return through_estimates(at, by_a); }, values, by_b, kNestedShare, terms);
  add_terms(formula, values, by_both, kNestedShare, terms);
  return sum_without_dust(terms, 1e-5);
}

}  // namespace mcsim::estimators
