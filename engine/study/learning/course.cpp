#include "engine/study/learning/course.hpp"

#include <fmt/core.h>

#include <utility>

#include "models/lower/learning/influences.hpp"

namespace mcsim::learning {

std::uint64_t Course::seed_for(const std::string& purpose) const {
  return ir::site_key(
      context.seed, fmt::format("{} {}", subject == kRule ? "<rule>" : model.conditional_means[subject].name, purpose));
}

Course course_on(const RunContext& context, TaskRunner& runner, Model model, int subject) {
  std::vector<Output> outputs;
  if (subject != kRule) {
    // No output of the user's can have an empty name.
    const ConditionalMean& mean = model.conditional_means[subject];
    outputs.push_back({{"", mean.at}, mean.of});
  }
  if (!model.decisions.empty()) {
    const Output& objective = objective_of(model);
    outputs.push_back({{objective.name, objective.at}, objective.value});
  }
  model.outputs = std::move(outputs);
  model.derived.clear();
  model.sensitivities.clear();
  model.sweep.reset();
  model.run.sampling = Sampling::Random;
  model.run.replicates.reset();
  model.run.time_limit.reset();
  model.run.multilevel = false;
  return {context, runner, std::move(model), subject};
}

}  // namespace mcsim::learning
