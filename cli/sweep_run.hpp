// `mcsim run` and `mcsim merge` for a scenario with a sweep. Both print the result, and give the exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "engine/cluster/leader.hpp"
#include "engine/run/run.hpp"

namespace mcsim::cli {

/// How a sweep is kept and split.
struct SweepStorage {
  std::optional<std::string> checkpoint;
  double checkpoint_seconds = 60;
  std::uint64_t shard = 0, shards = 0;  ///< I and N of --shard, I from 1; 0 and 0 for the whole sweep
};

/// `model` has a sweep, and each --set applied. Reads FILE, --json, -o, --quiet, --samples, --seed and --set from
/// `arguments`, and checks the output files itself. `leader` is null unless other ranks take part.
int run_sweep(const Model& model, const RunOptions& options, const Arguments& arguments, const SweepStorage& storage,
              cluster::Leader* leader);

/// For files of the kind "sweep shard". Reads them (the operands), --json, -o and --quiet from `arguments`.
int merge_sweep_shards(const Arguments& arguments);

}  // namespace mcsim::cli
