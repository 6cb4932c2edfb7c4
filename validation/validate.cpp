#include "validation/validate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/cuda/cuda_backend.hpp"
#include "engine/run/report.hpp"
#include "models/ir/evaluator.hpp"
#include "validation/reference.hpp"

namespace mcsim::validation {

EngineRun::EngineRun(const Model& model, const RunOptions& options)
    : lowered(lower(model)),
      result(options.backend.value_or(model.run.backend) == Backend::Reference ? run_reference(model, options)
                                                                               : run(model, options)),
      samples(lowered.program.columns) {}

void EngineRun::take_samples(std::uint64_t paths) {
  samples.assign(lowered.program.columns, {});
  ir::Evaluator evaluator(lowered.program);
  for (std::uint64_t path = 0; path < std::min(paths, result.paths); ++path) {
    const ir::PathResult replayed = evaluator.run_path(result.seed, path);
    for (std::size_t i = 0; i < samples.size() && !replayed.failure; ++i) {
      if (!std::isnan(replayed.columns[i])) samples[i].push_back(replayed.columns[i]);
    }
  }
  for (std::vector<double>& sample : samples) std::ranges::sort(sample);
}

Check check_backends(const Model& model, const RunOptions& options) {
  Check check = {.kind = "cpu = gpu", .subject = "digest"};
  try {
    cuda::devices();
  } catch (const BackendError&) {
    check.note = "no GPU; 'mcsim devices' says why";
    return check;
  }
  const auto digest_on = [&](Backend backend) {
    RunOptions on_backend = options;
    on_backend.backend = backend;
    return digest(run(model, on_backend));
  };
  const std::string on_cpu = digest_on(Backend::Cpu), on_gpu = digest_on(Backend::Cuda);
  check.verdict = on_cpu == on_gpu ? Verdict::Passed : Verdict::Failed;
  check.detectable = 0;
  check.note = on_cpu == on_gpu ? on_cpu : fmt::format("{} on the CPU, {} on the GPU", on_cpu, on_gpu);
  if (options.paths) check.note += fmt::format(", {} paths", *options.paths);
  return check;
}

Checks validate(const Model& model, const ValidateOptions& options) {
  EngineRun engine(model, options.run);
  ValidateOptions half = options;
  half.alpha /= 2;
  const Checks own_draws =
      engine.result.execution.backend == "reference"
          ? Checks{{.kind = "own draws", .subject = "outputs", .note = "the run was the reference's own"}}
          : check_own_draws(engine, model, half);
  Checks checks = check_expectations(engine, half.alpha);
  checks.push_back(check_same_draws(model, model, options));
  checks.insert(checks.end(), own_draws.begin(), own_draws.end());

  // The CPU takes about a second for this many steps. An odd count of paths leaves lanes idle.
  constexpr double kDigestSteps = 1e8;
  const double share = std::min(1.0, kDigestSteps / static_cast<double>(engine.result.execution.steps));
  RunOptions shorter = options.run;
  shorter.paths = engine.result.paths;
  if (share < 1) shorter.paths = static_cast<std::uint64_t>(share * static_cast<double>(engine.result.paths)) | 1U;
  checks.push_back(check_backends(model, shorter));
  return checks;
}

}  // namespace mcsim::validation
