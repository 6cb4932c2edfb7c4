// Runs an experiment's units on the scalar evaluator, and reads its quantities.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "models/estimators/experiment.hpp"
#include "models/ir/evaluator.hpp"
#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/verified.hpp"

namespace mcsim::testing {

inline Experiment design(const std::string& yaml, const ExperimentOptions& options = {}) {
  const Model model = read_model_text(yaml);
  return design_experiment(model, lower(model), options);
}

struct Summary {
  double mean = 0, variance = 0, error = 0;
  /// Five standard errors are passed by chance 6 times in 10 million.
  bool agrees_with(double truth) const { return std::abs(mean - truth) <= 5 * error + 1e-9 * std::abs(truth); }
};

inline Summary summary_of(const std::vector<double>& values) {
  const auto n = static_cast<double>(values.size());
  Summary s;
  for (const double x : values) s.mean += x / n;
  for (const double x : values) s.variance += (x - s.mean) * (x - s.mean) / (n - 1);
  s.error = std::sqrt(s.variance / n);
  return s;
}

class Units {
 public:
  /// `count` units, `stride` apart.
  Units(const Experiment& experiment, int count, std::uint64_t stride = 1, std::uint64_t first = 0) {
    const ir::Program program = ir::optimise_verified(experiment.model.program);
    ir::Evaluator evaluator(program);
    for (int i = 0; i < count; ++i) {
      ir::PathResult result = evaluator.run_path(0, first + i * stride);
      if (result.failure) FAIL(result.failure->message);
      rows_.push_back(std::move(result.columns));
    }
  }

  /// Each unit's mean of the quantity, where it is counted.
  std::vector<double> values(const Quantity& quantity) const {
    std::vector<double> values;
    for (const std::vector<double>& row : rows_) {
      double sum = 0;
      for (const int column : quantity) sum += row[column];
      if (!std::isnan(sum)) values.push_back(sum / static_cast<double>(quantity.size()));
    }
    return values;
  }
  Summary operator[](const Quantity& quantity) const { return summary_of(values(quantity)); }
  double value_of(const DerivedPlan& plan) const {
    std::vector<double> means;
    for (const Quantity& quantity : plan.quantities) means.push_back((*this)[quantity].mean);
    return plan.value(means);
  }

 private:
  std::vector<std::vector<double>> rows_;
};

}  // namespace mcsim::testing
