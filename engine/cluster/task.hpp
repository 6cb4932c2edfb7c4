// What each rank does with the procedure that it has made, before any work is handed out.
#pragma once

#include <string>

#include "engine/cluster/placement.hpp"
#include "engine/run/procedure.hpp"

namespace mcsim::cluster {

/// Gives a hash of the release and of all that decides the numbers.
std::string task_of(const Procedure& procedure);

/// Narrows the threads and the devices to this rank's share. A number of threads that the user gave is for each rank.
Hardware share_of_hardware(Hardware hardware, const RankResources& resources);

}  // namespace mcsim::cluster
