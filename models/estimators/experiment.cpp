#include "models/estimators/experiment.hpp"

#include <utility>

namespace mcsim {

Experiment design_experiment(const Model& model, LoweredModel plain, const ExperimentOptions& options) {
  if (!model.derived.empty() || !model.sensitivities.empty() || model.run.sampling != Sampling::Random ||
      options.step_bias || options.level) {
    throw InputError(model.at, "this estimator is not available yet");
  }
  Experiment experiment;
  experiment.model = options.trace || options.record_inputs
                         ? lower(model, {.trace = options.trace, .record_inputs = options.record_inputs})
                         : std::move(plain);
  for (const OutputLayout& output : experiment.model.outputs) {
    for (int i = 0; i < output.columns(); ++i) {
      const int column = output.first_column + i;
      if (std::ssize(experiment.columns) <= column) experiment.columns.resize(column + 1);
      experiment.columns[column].value = {column};
      if (!output.controls.empty()) experiment.columns[column].control = Quantity{output.controls[i].column};
    }
  }
  for (const auto& [name, column] : experiment.model.input_columns) experiment.inputs.push_back({name, {column}});
  return experiment;
}

}  // namespace mcsim
