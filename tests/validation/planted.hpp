// Faults are planted by giving the engine a model that differs from the reference's.
#pragma once

#include <cstdint>
#include <string>

#include "tests/validation/support.hpp"

namespace mcsim::validation {

struct Planted {
  Planted(const std::string& text, const std::string& right, const std::string& wrong)
      : correct(read_model_text(text)), faulty(read_model_text(replaced(text, right, wrong))) {}

  /// The note on the fault. The correct model must pass.
  std::string on_same_draws(double work = 1e8) const {
    CHECK(check_same_draws(correct, correct, {.work = work}).verdict == Verdict::Passed);
    const Check check = check_same_draws(faulty, correct, {.work = work});
    CHECK(check.verdict == Verdict::Failed);
    return check.note;
  }

  Checks on_own_draws(std::uint64_t paths, double work = 1e8) const {
    const ValidateOptions options = quick_options(paths, work);
    EngineRun correct_run(correct, options.run), faulty_run(faulty, options.run);
    CHECK(!any_failed(check_own_draws(correct_run, correct, options)));
    return check_own_draws(faulty_run, correct, options);
  }

  Model correct, faulty;
};

}  // namespace mcsim::validation
