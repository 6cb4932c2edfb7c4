// The engine's exceptions as the public ones.
#pragma once

namespace mcsim::v1 {

/// In a catch block.
[[noreturn]] void rethrow_as_public();

template <class Action>
auto with_public_errors(const Action& action) {
  try {
    return action();
  } catch (...) {
    rethrow_as_public();
  }
}

}  // namespace mcsim::v1
