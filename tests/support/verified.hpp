// Runs the IR verifier inside a test.
#pragma once

#include <string_view>

#include "models/ir/optimise.hpp"
#include "models/ir/verify.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::ir {

inline void require_valid(std::string_view made_by, const Program& program) {
  INFO("after " << made_by);
  REQUIRE(verify(program).value_or("valid") == "valid");
}

/// Optimises a program, and verifies it both before and after each pass.
inline Program optimise_verified(const Program& program, std::string_view made_by = "lowering") {
  require_valid(made_by, program);
  INFO("made by " << made_by);
  return optimise(program, require_valid);
}

}  // namespace mcsim::ir
