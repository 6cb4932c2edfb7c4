#include "validation/validate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engine/result/findings.hpp"

namespace mcsim::validation {

namespace {

/// A multilevel estimate is of a finer grid than the model's, where the reference cannot follow. Its plain run can.
Checks check_own_draws_on_one_level(Model model, ValidateOptions options) {
  model.run.multilevel = false;
  for (Output& output : model.outputs) output.precision.reset();
  options.run.paths = std::min<std::uint64_t>(options.run.paths.value_or(100'000), 100'000);
  EngineRun plain(model, options.run, options.alpha / 2);
  options.alpha /= 2;
  Checks checks = check_own_draws(plain, model, options);
  checks.push_back({.kind = "own draws", .subject = "levels", .note = "only the coarsest grid is compared"});
  return checks;
}

/// Enough for about a second of the CPU.
std::uint64_t paths_for_digests(const Result& result) {
  constexpr double kDigestSteps = 1e8;
  const double share = kDigestSteps / static_cast<double>(result.execution.steps);
  if (share >= 1) return result.paths;
  // An odd count of units leaves lanes idle.
  const std::uint64_t unit = result.sampling == Sampling::Antithetic ? 2 : std::max(result.replicates, 1);
  return (static_cast<std::uint64_t>(share * static_cast<double>(result.paths)) / unit | 1U) * unit;
}

}  // namespace

Check check_backends(Model model, const RunOptions& options) {
  Check check = {.kind = "cpu = gpu", .subject = "digest"};
  const Backend& gpus = *Hardware().gpu_backend();
  try {
    gpus.count_devices();
  } catch (const BackendError&) {
    check.note = "no GPU; 'mcsim devices' says why";
    return check;
  }
  model.run.time_limit.reset();
  const auto digest_on = [&](const Backend& backend) {
    RunOptions on_backend = options;
    on_backend.backend = backend.name;
    return digest(run(model, on_backend));
  };
  const std::string on_cpu = digest_on(backends().front()), on_gpu = digest_on(gpus);
  check.verdict = on_cpu == on_gpu ? Verdict::Passed : Verdict::Failed;
  check.detectable = 0;
  check.note = on_cpu == on_gpu ? on_cpu : fmt::format("{} on the CPU, {} on the GPU", on_cpu, on_gpu);
  if (options.paths) check.note += fmt::format(", {} paths", *options.paths);
  return check;
}

Checks validate(const Model& model, const ValidateOptions& options) {
  // Both statistical checks rest on the same intervals for quantiles, which have a share of their own.
  ValidateOptions share = options;
  share.alpha /= count_quantiles(model) > 0 ? 3 : 2;
  EngineRun engine(model, options.run, share.alpha);
  // The reference would follow the same paths, which may be endless.
  if (engine.result.status == Status::Interrupted) throw std::runtime_error("the validation was interrupted");
  Checks own_draws;
  if (engine.result.execution.backend == kReferenceBackend) {
    own_draws.push_back({.kind = "own draws", .subject = "outputs", .note = "the run was the reference's own"});
  } else {
    own_draws =
        model.run.multilevel ? check_own_draws_on_one_level(model, share) : check_own_draws(engine, model, share);
  }
  Checks checks = check_expectations(engine, share.alpha);
  checks.push_back(check_same_draws(model, model, options));
  checks.insert(checks.end(), own_draws.begin(), own_draws.end());
  if (!options.compare_backends) return checks;
  RunOptions shorter = options.run;
  shorter.paths = paths_for_digests(engine.result);
  checks.push_back(check_backends(model, shorter));
  return checks;
}

}  // namespace mcsim::validation
