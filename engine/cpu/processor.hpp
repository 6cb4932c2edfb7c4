#pragma once

#include "engine/cpu/cpu_backend.hpp"
#include "engine/cpu/machine.hpp"

namespace mcsim::cpu {

/// Throws BackendError if this processor cannot run them.
const Kernels& kernels_of(Simd simd);

}  // namespace mcsim::cpu
