// The checkpoint and the shards of a procedure whose state is that of one simulation.
#pragma once

#include <string>
#include <vector>

#include "engine/run/run_context.hpp"
#include "engine/store/run_state.hpp"
#include "engine/store/stored_file.hpp"

namespace mcsim {

/// Fills in the file's payload. The first shard also carries the model as the user wrote it, so merging needs no other
/// file.
void save_state(StoredFile& file, RunState& state, const Execution& execution, const Model& written, bool step_bias);
/// Throws InputError if the checkpoint does not suit the context's paths.
RunState load_state(const StoredFile& file, const RunContext& context);

/// All the shards of a run, as a checkpoint of the whole, with what it takes to make their procedure again.
struct JoinedShards {
  StoredFile checkpoint;
  Model model;
  RunOptions options;
  Provenance scenario;
};

/// The files are in order, as read_shards() gives them. Throws InputError.
JoinedShards join_shards(const std::vector<StoredFile>& files);

}  // namespace mcsim
