// A sweep on several ranks. Each runs whole points, and asks rank 0 for more when it has none left.
#pragma once

#include "engine/cluster/leader.hpp"
#include "engine/study/sweep/sweep.hpp"

namespace mcsim::cluster {

/// run_points() on rank 0, with the points of all ranks.
void lead_sweep(Leader& leader, const SweepPoints& points, const SweepOptions& options, SweepResult& sweep);

/// The other ranks' part. It returns when no point is left to hand out, or rank 0 has closed its channel.
void follow_sweep(Channel& channel, const Model& model, const RunOptions& options, std::uint64_t expected);

}  // namespace mcsim::cluster
