#pragma once

#include <string>

#include "engine/run/path_error.hpp"
#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"
#include "validation/report.hpp"
#include "validation/validate.hpp"

namespace mcsim::validation {

/// A false alarm once in a million, and a small budget.
inline ValidateOptions quick_options(std::uint64_t paths, double work = 4e6) {
  return {.run = {.paths = paths, .backend = "cpu"}, .alpha = 1e-6, .work = work};
}

inline std::string shown(const Checks& checks) { return to_table({.checks = checks}); }

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

/// Gives the message with which the reference's first path fails, or nothing.
inline std::string reference_failure(const std::string& text) {
  try {
    const EngineRun run(read_model_text(text), {.paths = 1, .backend = "reference"});
  } catch (const PathError& error) {
    return first_line(error.cause);
  }
  return "";
}

inline Verdict verdict_on(const Checks& checks, const std::string& subject) {
  for (const Check& check : checks) {
    if (check.subject == subject) return check.verdict;
  }
  FAIL("no check of " << subject << " in " << shown(checks));
  return Verdict::Skipped;
}

}  // namespace mcsim::validation
