#pragma once

#include <algorithm>
#include <string>

#include "engine/study/methods.hpp"
#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"

namespace mcsim {

inline Result run_text(const std::string& text, std::optional<std::uint64_t> paths = {}, int threads = 2) {
  return run(read_model_text(text), {.paths = paths, .backend = "cpu", .threads = threads});
}

inline SweepResult run_sweep(const Model& model, const RunOptions& options) {
  return std::get<SweepResult>(run_to_end(*make_procedure("run", model, options)));
}

inline bool holds(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

inline bool warns(const Result& result, std::string_view part) {
  return std::ranges::any_of(result.warnings, [&](const std::string& warning) { return holds(warning, part); });
}

/// The GENERATE of every kind of sampling.
inline std::string each_sampling() { return GENERATE("random", "antithetic", "sobol", "latin_hypercube"); }

}  // namespace mcsim
