// Under mpirun or srun: which ranks run a command, and how they join.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/cluster/leader.hpp"

namespace mcsim::cli {

/// Calls the command, reports what it throws, and gives the exit status.
/// Under a launcher, `run` and `importance` start MPI, --shard leaves each rank to itself, and any other command runs
/// on rank 0 alone.
int launch(const std::vector<std::string>& words, const std::function<int()>& command);

/// Whether this process only works for rank 0. Its command then reads the scenario, and calls follow_rank_zero().
bool is_follower();
int follow_rank_zero(const Model& model, const RunOptions& options);

/// Null in a plain run. Narrows `options` to rank 0's share of the hardware. Throws what another rank has met.
cluster::Leader* lead_ranks(const Model& model, RunOptions& options);

}  // namespace mcsim::cli
