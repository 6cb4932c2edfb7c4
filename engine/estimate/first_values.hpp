// Runs the first paths of a job on one core, and keeps their values.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "engine/worker.hpp"

namespace mcsim {

/// Gives the values of these columns. `more_paths` says how many paths are to follow those so far, or 0 to end. A
/// failure that the job does not skip ends them too.
std::vector<std::vector<double>> first_values(Job job, const std::vector<int>& columns,
                                              const std::function<std::uint64_t(const Totals&)>& more_paths,
                                              const std::atomic<bool>& stop = false);

}  // namespace mcsim
