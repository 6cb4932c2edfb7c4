#include "validation/validate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "engine/result/findings.hpp"
#include "engine/run/path_error.hpp"
#include "models/lower/ode/choice.hpp"
#include "validation/forms.hpp"
#include "validation/reference/script.hpp"
#include "validation/sights.hpp"

namespace mcsim::validation {

namespace {

void append(Checks& checks, const Checks& more) { checks.insert(checks.end(), more.begin(), more.end()); }

/// The reference would follow the same paths, which may be endless.
void end_if_interrupted(const EngineRun& run) {
  if (run.result.status == Status::Interrupted) throw std::runtime_error("the validation was interrupted");
}

/// Runs another form of the model. If that fails, it adds the skipped check, with the reason after its note.
std::optional<EngineRun> run_other_form(const Model& form, std::uint64_t paths, ValidateOptions options, Check skipped,
                                        Checks& checks) {
  options.run.paths = paths;
  try {
    std::optional<EngineRun> run(std::in_place, form, options.run, options.alpha);
    end_if_interrupted(*run);
    return run;
  } catch (const PathError& error) {
    skipped.note += ", a path fails: " + first_line(error.cause);
  } catch (const InputError& error) {
    skipped.note += ", " + first_line(error.what());
  }
  checks.push_back(std::move(skipped));
  return std::nullopt;
}

/// The reference can afford few exact paths where leaps are worth taking, so the engine's own ssa runs more.
Checks check_leaps(const EngineRun& engine, const Model& model, const ValidateOptions& options) {
  constexpr std::uint64_t kPilotPaths = 8;
  const Check skipped = {.kind = "steps", .subject = "outputs", .note = "under ssa"};
  const auto script = reference::make_script(model, {.sights = sights_of(model)});
  if (script->reads_step_index || !script->network) return {};
  Checks checks;
  // A firing costs several times as much where a propensity depends on t.
  const double firings = options.work / (script->network->follows_time ? 8 : 1);
  const Model exact = exact_form(model, std::ceil(firings / kPilotPaths));
  const auto pilot = run_other_form(exact, kPilotPaths, options, skipped, checks);
  if (!pilot) return checks;
  const double affordable = firings * kPilotPaths / static_cast<double>(pilot->result.execution.steps + 1);
  const std::uint64_t paths = std::min(engine.result.paths, static_cast<std::uint64_t>(affordable));
  const auto run = run_other_form(exact, paths, options, skipped, checks);
  return run ? check_against_run(engine, *run, "by ssa", options.alpha) : checks;
}

/// The reference's own draws are compared in the bare form, and the run itself with the limit of short steps.
Checks check_sde(const EngineRun& engine, const Model& model, const ValidateOptions& options) {
  Checks checks;
  const Model bare_model = bare_form(model);
  std::optional<EngineRun> bare =
      run_other_form(bare_model, engine.result.paths, options,
                     {.kind = "own draws", .subject = "outputs", .note = "with refine: false"}, checks);
  if (bare && !cuts_steps_alike(bare_model, engine.result.seed)) {
    bare.reset();
    checks.push_back({.kind = "own draws",
                      .subject = "outputs",
                      .note = "the reference cuts the steps at other times, so its bare scheme has another bias"});
  }
  if (bare) append(checks, check_own_draws(*bare, bare_model, options));
  append(checks, check_steps(engine, bare ? &*bare : nullptr, model, options));
  return checks;
}

Checks check_against_reference(EngineRun& engine, const Model& model, const ValidateOptions& options) {
  if (engine.result.execution.backend == kReferenceBackend) {
    return {{.kind = "own draws", .subject = "outputs", .note = "the run was the reference's own"}};
  }
  if (uses_solver(model)) return check_own_draws(engine, model, options);
  Checks checks = model.sde.empty() ? check_own_draws(engine, model, options) : check_sde(engine, model, options);
  if (model.run.method > Method::Ssa) append(checks, check_leaps(engine, model, options));
  if (engine.result.is_refined) return checks;
  const Check skipped = {.kind = "steps", .subject = "outputs", .note = "with refine: true"};
  if (const auto refined = run_other_form(refined_form(model), engine.result.paths, options, skipped, checks)) {
    append(checks, check_against_run(engine, *refined, "if refined", options.alpha));
  }
  for (Check& check : checks) {
    if (check.verdict != Verdict::Failed || (check.kind != "steps" && model.run.method != Method::TauLeap)) continue;
    check.note += fmt::format("{}refine: false leaves a step bias", check.note.empty() ? "" : "; ");
  }
  return checks;
}

/// Plain paths cannot see a rare event, so the run is repeated. A region that one learning misses, another may find.
Checks check_repeats(const EngineRun& engine, const Model& model, ValidateOptions options) {
  constexpr std::uint64_t kRepeats = 2;
  std::vector<EngineRun> others;
  for (std::uint64_t i = 1; i <= kRepeats; ++i) {
    options.run.seed = engine.result.seed ^ i;
    end_if_interrupted(others.emplace_back(model, options.run, options.alpha / kRepeats));
  }
  return check_other_seeds(engine, others, options.alpha);
}

/// `expect`, `own draws` and `other seeds` have a share of alpha each, as has each part of `steps`. So have each run's
/// intervals for quantiles, on which several checks may rest.
int shares_of_alpha(const Model& model) {
  const bool has_steps = has_scheme(model) && !uses_solver(model);
  const int sde = has_steps && !model.sde.empty() ? 1 : 0, steps = !has_steps ? 0 : model.run.refines() ? 1 : 2;
  const int rare = model.rare ? 1 : 0;
  return 2 + rare + steps + (count_quantiles(model) > 0 ? 1 + sde + rare : 0);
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

/// Compares the digests from the CPU and from a GPU, with no time limit.
Check check_backends(Model model, RunOptions options, std::uint64_t paths) {
  Check check = {.kind = "cpu = gpu", .subject = "digest"};
  const Backend& gpus = *Hardware().gpu_backend();
  try {
    gpus.best_devices();
  } catch (const BackendError&) {
    check.note = "no GPU; 'mcsim devices' says why";
    return check;
  }
  model.run.time_limit.reset();
  options.paths = paths;
  const auto digest_on = [&](const Backend& backend) {
    options.backend = backend.name;
    return digest(run(model, options));
  };
  const std::string on_cpu = digest_on(backends().front()), on_gpu = digest_on(gpus);
  check.verdict = on_cpu == on_gpu ? Verdict::Passed : Verdict::Failed;
  check.detectable = 0;
  check.note = on_cpu == on_gpu ? on_cpu : fmt::format("{} on the CPU, {} on the GPU", on_cpu, on_gpu);
  check.note += fmt::format(", {} paths", paths);
  return check;
}

}  // namespace

Checks validate(const Model& model, const ValidateOptions& options) {
  ValidateOptions share = options;
  share.alpha /= shares_of_alpha(model);
  EngineRun engine(model, options.run, share.alpha);
  end_if_interrupted(engine);
  // Every other form of the model, and the reference, keep what the run has learnt.
  Model taught = model;
  taught.learnt = engine.learnt;
  const Checks against_reference = check_against_reference(engine, taught, share);
  Checks checks = check_expectations(engine, share.alpha);
  checks.push_back(check_same_draws(plain_form(taught), plain_form(taught), options));
  append(checks, against_reference);
  if (engine.result.rare) append(checks, check_repeats(engine, model, share));
  if (options.compare_backends) checks.push_back(check_backends(model, options.run, paths_for_digests(engine.result)));
  return checks;
}

}  // namespace mcsim::validation
