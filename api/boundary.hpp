// The border between a caller's program and the engine.
#pragma once

#include <cfenv>

namespace mcsim::v1 {

/// In a catch block.
[[noreturn]] void rethrow_as_public();

/// A caller that was linked with -ffast-math flushes small numbers to zero, which would change results. New threads
/// inherit the mode.
class StandardArithmetic {
 public:
  StandardArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  StandardArithmetic(const StandardArithmetic&) = delete;
  ~StandardArithmetic() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

/// Calls it with standard arithmetic, and turns the engine's exceptions into the public ones.
template <class Action>
auto in_engine(const Action& action) {
  const StandardArithmetic arithmetic;
  try {
    return action();
  } catch (...) {
    rethrow_as_public();
  }
}

}  // namespace mcsim::v1
