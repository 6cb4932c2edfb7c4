// A shard's file, and the joining of all shards of a run into its result.
#pragma once

#include <string>
#include <vector>

#include "engine/store/run_state.hpp"
#include "engine/store/stored_file.hpp"

namespace mcsim {

/// `header` tells which run and shard it is. The first shard also carries the model, so merging needs no other file.
StoredFile pack_shard(StoredFile header, RunState state, const Model& model, bool step_bias);

/// The result of the plain run, from these files in any order. Throws InputError.
Result merge_shards(const std::vector<std::string>& paths);

}  // namespace mcsim
