// Finds the tables that paths read past their ends, though the scenario does not say what holds there.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "models/syntax/model.hpp"

namespace mcsim {

/// Adds a warning for each such table that has none yet. The first of the paths are run again on one core, with
/// `beyond: fail`, so the run's own code pays nothing and the hardware has no say.
void warn_of_table_ends(const Model& model, std::uint64_t seed, std::uint64_t paths, const std::atomic<bool>& stop,
                        std::vector<std::string>& warnings);

}  // namespace mcsim
