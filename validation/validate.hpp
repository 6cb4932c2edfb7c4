// The checks of `mcsim validate`. Each takes the engine's side and the reference's model apart, so that a test can
// plant a fault. `alpha` bounds the chance that any check of that call fails a correct model.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/study/methods.hpp"
#include "validation/check.hpp"
#include "validation/engine_run.hpp"

namespace mcsim::validation {

struct ValidateOptions {
  RunOptions run;
  double alpha = 1e-3;
  /// Operations that the reference may spend on its own draws; the default takes a second or two.
  double work = 1e8;
  bool compare_backends = true;
};

/// The run against each `expect` and `precision`.
Checks check_expectations(const EngineRun& engine, double alpha);

/// The reference led along the engine's first paths, in the bare form. It involves no chance, and so needs no alpha.
Check check_same_draws(const Model& engine_model, const Model& reference_model, const ValidateOptions& options = {});

/// Tells whether the engine and the reference cut a bare form's steps at the same times, and so share its step bias.
bool cuts_steps_alike(const Model& bare, std::uint64_t seed);

/// The run against the reference's, statistically. Takes the engine's samples. An sde must be in its bare form.
Checks check_own_draws(EngineRun& engine, const Model& reference_model, const ValidateOptions& options = {});

/// The means of a run with an sde against the reference's on ever shorter steps. The engine's run of the bare form, if
/// there is one, takes away most of the reference's noise.
Checks check_steps(const EngineRun& engine, const EngineRun* bare, const Model& reference_model,
                   const ValidateOptions& options = {});

/// The run's means against those of another of the engine's, which has no step bias. `how` names that, as in "by ssa".
Checks check_against_run(const EngineRun& engine, const EngineRun& other, const std::string& how, double alpha);

/// A run with `rare` against the average of others with other seeds, each of which has learnt for itself.
Checks check_other_seeds(const EngineRun& engine, const std::vector<EngineRun>& others, double alpha);

/// All of the above, and the digests from the CPU and from a GPU. Throws InputError, PathError and BackendError.
Checks validate(const Model& model, const ValidateOptions& options = {});

}  // namespace mcsim::validation
