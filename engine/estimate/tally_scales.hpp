// The fixed-point unit of each tally.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "engine/stats/totals.hpp"
#include "models/ir/program.hpp"

namespace mcsim {

/// Powers of two that put the largest weight of a pilot at 2^56 to 2^57 units, or a weight of 1 if it sees none.
/// The pilot is the first 256 paths, or fewer if they are long. It depends only on the program and the seed, so every
/// back end and every shard finds the same scales.
std::vector<double> pilot_tally_scales(const ir::Program& program, std::uint64_t seed,
                                       const std::atomic<bool>* interrupt = nullptr);

}  // namespace mcsim
