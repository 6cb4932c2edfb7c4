// What each rank does with the scenario that it has read, before any work is handed out.
#pragma once

#include <string>

#include "engine/cluster/placement.hpp"
#include "engine/run/run.hpp"

namespace mcsim::cluster {

/// A hash of the release and of all that decides the numbers. Throws InputError, also for the reference back end.
std::string task_of(const Model& model, const RunOptions& options);

/// Narrows the threads and the devices to this rank's share. A number of threads that the user gave is for each rank.
void take_resources(const RankResources& resources, const Model& model, RunOptions& options);

}  // namespace mcsim::cluster
