#include "models/estimators/gaps.hpp"

namespace mcsim {
namespace {

DerivedPlan plain_mean(const Quantity& quantity) {
  return {"", {quantity}, [](std::span<const double> means) { return means[0]; }};
}

DerivedPlan controlled_mean(const ColumnPlan& column, double coefficient) {
  if (!column.control) return plain_mean(column.value);
  return {"", {column.value, *column.control}, [=](std::span<const double> means) {
            return means[0] - coefficient * means[1];
          }};
}

DerivedPlan mean_of(const ColumnPlan::Derivative& derivative) {
  return derivative.of_means ? *derivative.of_means : plain_mean(derivative.quantity);
}

DerivedPlan gap(const DerivedPlan& coarse, const DerivedPlan& fine) {
  DerivedPlan both = coarse;
  both.quantities.insert(both.quantities.end(), fine.quantities.begin(), fine.quantities.end());
  both.value = [first = coarse.value, second = fine.value, size = coarse.quantities.size()](
                   std::span<const double> means) { return second(means.subspan(size)) - first(means.first(size)); };
  return both;
}

}  // namespace

std::vector<DerivedPlan> gaps_of_means(const Experiment& pair,
                                       const std::function<double(const OutputLayout&, int)>& control_coefficient) {
  std::vector<DerivedPlan> gaps;
  for (const OutputLayout& output : std::span(pair.model.outputs).first(pair.model.outputs.size() / 2)) {
    for (int i = 0; i < output.columns(); ++i) {
      const ColumnPlan& coarse = pair.columns[output.first_column + i];
      const ColumnPlan& fine = pair.columns[output.first_column + i + pair.columns.size() / 2];
      const double coefficient = coarse.control ? control_coefficient(output, i) : 0;
      gaps.push_back(gap(controlled_mean(coarse, coefficient), controlled_mean(fine, coefficient)));
      for (std::size_t k = 0; k < coarse.sensitivities.size(); ++k) {
        gaps.push_back(gap(mean_of(coarse.sensitivities[k]), mean_of(fine.sensitivities[k])));
      }
    }
  }
  const std::size_t derived = pair.derived.size() / 2;
  for (std::size_t i = 0; i < derived; ++i) gaps.push_back(gap(pair.derived[i], pair.derived[derived + i]));
  return gaps;
}

}  // namespace mcsim
