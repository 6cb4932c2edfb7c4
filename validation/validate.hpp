// The checks of `mcsim validate`. Each takes the engine's side and the reference's model apart, so that a test can
// plant a fault. `alpha` bounds the chance that any check of that call fails a correct model.
#pragma once

#include <cstdint>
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

/// The reference led along the engine's first paths. It involves no chance, and so needs no alpha.
Check check_same_draws(const Model& engine_model, const Model& reference_model, const ValidateOptions& options = {});

/// The run against the reference's, statistically. Takes the engine's samples.
Checks check_own_draws(EngineRun& engine, const Model& reference_model, const ValidateOptions& options = {});

/// The digests from the CPU and from a GPU, with no time limit.
Check check_backends(Model model, const RunOptions& options = {});

/// All of the above. Throws InputError, PathError and BackendError.
Checks validate(const Model& model, const ValidateOptions& options = {});

}  // namespace mcsim::validation
