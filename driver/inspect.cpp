#include "driver/inspect.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/run/run_context.hpp"
#include "engine/study/learning/learning_run.hpp"
#include "engine/study/steps/step_levels.hpp"
#include "engine/study/sweep/sweep_points.hpp"
#include "models/ir/optimise.hpp"
#include "models/lower/learning/learnt.hpp"
#include "models/read/mentions.hpp"

namespace mcsim {

CheckedModel check_scenario(const Model& model) {
  std::optional<SweepPoints> points;
  if (model.sweep) points.emplace(model, std::nullopt);
  LoweredModel lowered = check_model(points ? points->sound_model() : model).model;
  CheckedModel checked{ir::optimise(lowered.program), {}, std::move(lowered.warnings)};
  ir::Evaluator(checked.program).run_setup();
  if (points) checked.points = points->size();
  for (std::string& warning : sweep_warnings(model)) checked.warnings.push_back(std::move(warning));
  return checked;
}

std::vector<std::string> code_forms() {
  std::vector<std::string> forms = {"ir"};
  for (const Backend& backend : backends()) {
    for (const Backend::CodeForm& form : backend.code_forms) forms.emplace_back(form.name);
  }
  return forms;
}

std::string emit_code(const ir::Program& program, const std::string& form) {
  for (const Backend& backend : backends()) {
    for (const Backend::CodeForm& known : backend.code_forms) {
      if (known.name == form) return known.emit(program);
    }
  }
  return ir::print(program);
}

Replay::Replay(const Model& written, const RunOptions& options, std::uint64_t path, std::optional<int> level) {
  if (level && written.rare) throw InputError({}, "--level cannot go with 'rare', which picks its own steps");
  const Model model = with_learning(written, options);
  LoweredModel plain = lower(model);
  if (level && model.sde.empty() && !measures_step_error(model, plain)) {
    throw InputError({}, "--level halves the steps of an sde or of leaps, and this model has none to halve");
  }
  is_split_ = model.rare && model.learnt->steering.method == RareMethod::Splitting;
  seed_ = options.seed.value_or(plain.run.seed);
  const Numbering numbering = numbering_of(model.run.sampling, plain.run.replicates);
  const ExperimentOptions design{.seed = seed_,
                                 .paths = numbering.rounded_up(options.paths.value_or(plain.run.paths)),
                                 .trace = true,
                                 .step_bias = options.step_bias,
                                 .level = level ? *level : find_sample_level(model, options),
                                 .partner = static_cast<int>(path % 2)};
  const bool is_hypercube = model.run.sampling == Sampling::LatinHypercube;
  if (const std::uint64_t end = is_hypercube ? design.paths : numbering.most_paths(); path >= end) {
    throw InputError({}, fmt::format("--path is {}, and this run has the paths 0 to {}", path, end - 1),
                     is_hypercube ? "give the run's --paths" : "");
  }
  program_path_ = numbering.program_path(path);
  experiment_ = design_experiment(model, std::move(plain), design);
  ir::Evaluator(experiment_.model.program).run_setup();
}

ir::PathResult Replay::run(const ir::PathObserver& observer) const {
  ir::PathResult result = ir::Evaluator(experiment_.model.program).run_path(seed_, program_path_, observer);
  const std::vector<double> recorded = std::exchange(result.columns, {});
  if (result.failure || result.aborted) return result;
  for (const OutputLayout& output : experiment_.model.outputs) {
    for (int i = 0; i < output.columns(); ++i) {
      result.columns.push_back(recorded[experiment_.columns[output.first_column + i].shown()[0]]);
    }
  }
  if (!experiment_.weight.empty()) result.columns.push_back(recorded[experiment_.weight[0]]);
  return result;
}

}  // namespace mcsim
