#pragma once

#include <cstdint>

namespace mcsim::test {

/// Of many keys and counters, how many give one block in rng::philox and another in cuRAND's device API, with our key
/// moved by `key_offset`. -1 if the kernel did not run.
int blocks_unlike_curand(std::uint64_t key_offset);

}  // namespace mcsim::test
