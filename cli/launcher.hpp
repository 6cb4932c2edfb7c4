// Under mpirun or srun: which ranks run a command, and how they join.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/cluster/channel.hpp"

namespace mcsim::cli {

/// Calls the command, reports what it throws, and gives the exit status.
/// Under a launcher, `run`, `fit` and `importance` start MPI. With --shard, MCSIM_MPI=0 or any other command, each rank
/// is on its own.
int launch(const std::vector<std::string>& words, const std::function<int()>& command);

/// It is null unless this process is one of several MPI ranks.
cluster::Channel* mpi_channel();
/// Whether this process only works for rank 0, and so neither prints nor writes.
bool is_follower();

}  // namespace mcsim::cli
