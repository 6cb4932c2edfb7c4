#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "engine/study/methods.hpp"
#include "models/ir/evaluator.hpp"
#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/verified.hpp"

namespace mcsim::testing {

using Values = std::vector<double>;

/// The columns of one path, which the optimiser must not change.
inline Values columns_of(const std::string& yaml, std::uint64_t path = 0) {
  const ir::Program program = lower(read_model_text(yaml)).program;
  const ir::PathResult plain = ir::Evaluator(program).run_path(0, path);
  if (plain.failure) FAIL(plain.failure->message);
  const ir::Program optimised = ir::optimise_verified(program);
  CHECK(ir::Evaluator(optimised).run_path(0, path).columns == plain.columns);
  return plain.columns;
}

/// The elements of an expression, beside these other sections.
inline Values value_of(const std::string& expression, const std::string& sections = "") {
  return columns_of(sections + "\noutputs:\n  y: \"" + expression + "\"\n");
}

/// The message with which the model is refused, or with which its first path fails.
inline std::string fault_of(const std::string& yaml) {
  try {
    const ir::Program program = lower(read_model_text(yaml)).program;
    const ir::PathResult result = ir::Evaluator(program).run_path(0, 0);
    return result.failure ? "fails at " + to_string(result.failure->at) + ": " + result.failure->message : "no fault";
  } catch (const InputError& error) {
    return error.what();
  }
}

inline void check_fault(const std::string& yaml, const std::string& words) {
  const std::string message = fault_of(yaml);
  CAPTURE(yaml, message, words);
  CHECK(message.find(words) != std::string::npos);
}

inline void check_near(const Values& found, const Values& expected, double tolerance = 1e-12) {
  CAPTURE(found, expected);
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) CHECK(std::abs(found[i] - expected[i]) <= tolerance);
}

inline Estimate estimate_of(const std::string& yaml, std::uint64_t paths, std::size_t output = 0) {
  return run(read_model_text(yaml), {.paths = paths, .backend = "cpu"}).outputs.at(output).estimates.at(0);
}

/// Five standard errors: a false alarm in 1.7 million.
inline bool is_consistent(const Estimate& estimate, double truth) {
  return std::abs(estimate.mean - truth) <= 5 * estimate.standard_error;
}

}  // namespace mcsim::testing
