#include "models/estimators/gaps.hpp"

namespace mcsim {
namespace {

/// A control that has no coefficient counts for nothing.
DerivedPlan controlled_mean(const ColumnPlan& column, const std::vector<double>& coefficients) {
  if (column.weighted) return mean_of(column);
  DerivedPlan plan{"", {column.value}, [=](std::span<const double> means) {
                     double mean = means[0];
                     for (std::size_t i = 0; i < coefficients.size(); ++i) mean -= coefficients[i] * means[i + 1];
                     return mean;
                   }};
  plan.quantities.insert(plan.quantities.end(), column.controls.begin(), column.controls.end());
  return plan;
}

DerivedPlan mean_of(const ColumnPlan::Derivative& derivative) {
  return derivative.of_means ? *derivative.of_means : plain_mean(derivative.quantity);
}

}  // namespace

DerivedPlan gap_of(const DerivedPlan& coarse, const DerivedPlan& fine) {
  DerivedPlan both = coarse;
  both.quantities.insert(both.quantities.end(), fine.quantities.begin(), fine.quantities.end());
  both.value = [first = coarse.value, second = fine.value, size = coarse.quantities.size()](
                   std::span<const double> means) { return second(means.subspan(size)) - first(means.first(size)); };
  return both;
}

std::vector<DerivedPlan> gaps_of_means(
    const Experiment& pair, const std::function<std::vector<double>(const OutputLayout&, int)>& control_coefficients) {
  std::vector<DerivedPlan> gaps;
  for (const OutputLayout& output : std::span(pair.model.outputs).first(pair.model.outputs.size() / 2)) {
    for (int i = 0; i < output.columns(); ++i) {
      const ColumnPlan& coarse = pair.columns[output.first_column + i];
      const ColumnPlan& fine = pair.columns[output.first_column + i + pair.columns.size() / 2];
      const std::vector<double> coefficients =
          coarse.controls.empty() ? std::vector<double>() : control_coefficients(output, i);
      gaps.push_back(gap_of(controlled_mean(coarse, coefficients), controlled_mean(fine, coefficients)));
      for (std::size_t k = 0; k < coarse.sensitivities.size(); ++k) {
        gaps.push_back(gap_of(mean_of(coarse.sensitivities[k]), mean_of(fine.sensitivities[k])));
      }
    }
  }
  const std::size_t derived = pair.derived.size() / 2;
  for (std::size_t i = 0; i < derived; ++i) gaps.push_back(gap_of(pair.derived[i], pair.derived[derived + i]));
  return gaps;
}

}  // namespace mcsim
