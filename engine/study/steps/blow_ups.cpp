#include "engine/study/steps/blow_ups.hpp"

#include "models/lower/language/work_limit.hpp"

namespace mcsim {

std::optional<int> level_that_mends(const RunContext& context, ExperimentOptions design, const Numbering& numbering,
                                    std::uint64_t path) {
  // A blow-up comes within few steps, so this allows very stiff equations, and soon gives up on a later fault.
  constexpr std::uint64_t kMostFailingSteps = 1 << 17;
  constexpr int kMostTries = 16;
  if (context.model.sde.empty() || context.plain.uses_solver) return {};
  design.step_bias = design.record_inputs = false;
  std::uint64_t failing_steps = 0;
  try {
    for (design.halvings = 1; design.halvings <= kMostTries && failing_steps < kMostFailingSteps; ++design.halvings) {
      const Experiment experiment = context.design(design);
      const ir::PathResult result =
          ir::Evaluator(experiment.model.program)
              .run_path(context.seed, numbering.program_path(path), {.abort = &context.stop()});
      if (result.aborted) return {};
      if (!result.failure) return design.level + design.halvings;
      if (result.failure->message.starts_with(WorkLimit::kMessage)) return {};
      failing_steps += result.steps;
    }
  } catch (const InputError&) {
    return {};  // The steps cannot be halved so often.
  }
  return {};
}

}  // namespace mcsim
