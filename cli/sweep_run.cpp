#include "cli/sweep_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/files.hpp"
#include "base/readable.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/progress_bar.hpp"
#include "cli/result_output.hpp"
#include "cli/scenario_options.hpp"
#include "cli/shard_path.hpp"
#include "engine/cluster/shared_sweep.hpp"
#include "engine/store/stored_sweep.hpp"
#include "engine/study/sweep/sweep.hpp"
#include "engine/study/sweep/sweep_checkpoint.hpp"
#include "models/read/mentions.hpp"
#include "validation/reference.hpp"

namespace mcsim::cli {
namespace {

void refuse_sweep_options(const Arguments& arguments, const SweepStorage& storage, bool is_reference) {
  if (arguments.has("samples")) {
    throw InputError({}, "--samples cannot go with a sweep", "run one point, with a --set for each swept parameter");
  }
  if (is_reference && (arguments.has("step-bias") || storage.checkpoint || storage.shards > 0)) {
    throw InputError({}, "the reference back end takes none of --step-bias, --checkpoint and --shard");
  }
  for (const std::string& path : arguments.values("output")) {
    if (storage.checkpoint && is_same_target(path, *storage.checkpoint)) {
      throw InputError({}, fmt::format("--checkpoint and -o both name '{}'", path));
    }
  }
}

/// A failed point is part of a whole shard, and `merge` reports it again.
int deliver_sweep_shard(const SweepResult& sweep, StoredFile file, const std::string& path, bool quiet) {
  const std::string points = count_of_points(sweep.points.size());
  if (sweep.interrupted) {
    print_message(fmt::format("mcsim: interrupted after {}, so '{}' was not written", points, path));
    return kExitInterrupted;
  }
  file.kind = "sweep shard";
  file.payload = to_payload(sweep);
  write_stored(path, file);
  if (!quiet) print(fmt::format("shard {}/{}: {}, written to '{}'\n", file.shard, file.shards, points, path));
  print_warnings(warnings_of(sweep));
  return exit_status(sweep);
}

void print_replay_hint(const SweepResult& sweep, const SweepPoints& points, const Arguments& arguments) {
  const auto failed =
      std::ranges::find_if(sweep.points, [](const SweptPoint& point) { return point.failed_path.has_value(); });
  if (failed == sweep.points.end()) return;
  std::string line = replay_line(arguments.operands[0], *failed->failed_path, arguments) + failed->replay_options;
  for (const ParameterValue& value : points.values_at(failed->index)) {
    line += " --set " + shell_quoted(value.name + "=" + value_text(value));
  }
  print_message(fmt::format("  to see the path of point {}: {}", failed->index, line));
}

}  // namespace

int run_sweep(const Model& model, const RunOptions& options, const Arguments& arguments, const SweepStorage& storage,
              cluster::Leader* leader) {
  const bool is_reference = options.backend.value_or(model.run.backend) == Backend::Reference;
  const bool is_shard = storage.shards > 0;
  refuse_sweep_options(arguments, storage, is_reference);
  const std::vector<std::string>& inputs = model.data_files;
  const std::string shard_file = is_shard ? shard_path(arguments, inputs) : "";
  const ResultFiles files(is_shard ? std::vector<std::string>() : arguments.values("output"), std::nullopt, inputs);

  const SweepPoints points(model, options.seed);
  print_warnings(sweep_warnings(model));
  StoredFile identity = sweep_identity(model, points, options);
  identity.shard = storage.shard;
  identity.shards = storage.shards;
  SweepCheckpoint checkpoint(storage.checkpoint, storage.checkpoint_seconds, identity);
  SweepResult sweep = checkpoint.resume();
  sweep.name = model.name;
  sweep.warnings = sweep_warnings(model, false);
  const bool quiet = arguments.has("quiet");
  if (!quiet && !sweep.points.empty()) {
    print_message(fmt::format("resuming with {} from '{}'", count_of_points(sweep.points.size()), *storage.checkpoint));
  }

  SweepOptions how{options};
  if (is_shard) std::tie(how.shard, how.shards) = std::tie(storage.shard, storage.shards);
  if (storage.checkpoint) how.run_point = std::bind_front(&SweepCheckpoint::run_point, &checkpoint);
  if (is_reference) how.run_point = [](const Model& m, const RunOptions& o) { return validation::run_reference(m, o); };
  how.on_tick = [&](const SweepResult& so_far) {
    const bool was_saved = checkpoint.fault().empty();
    checkpoint.save_if_due(so_far);
    if (was_saved && !checkpoint.fault().empty()) {
      print_message(checkpoint.fault() + "; the checkpoint stays as it was, and the sweep goes on");
    }
  };
  try {
    ProgressBar bar(!quiet, "points");
    how.run.on_progress = [&](const Progress& progress) {
      defer_interrupts();
      bar.show(progress);
    };
    leader != nullptr ? cluster::lead_sweep(*leader, points, how, sweep) : run_points(points, how, sweep);
  } catch (...) {
    checkpoint.save(sweep);
    throw;
  }
  checkpoint.save(sweep);
  keep_prefix(sweep, how);

  const int status =
      is_shard ? deliver_sweep_shard(sweep, identity, shard_file, quiet) : deliver(sweep, files, arguments);
  print_replay_hint(sweep, points, arguments);
  if (checkpoint.fault().empty()) return status;
  print_message("mcsim: " + checkpoint.fault());
  return kExitRunFailed;
}

int merge_sweep_shards(const Arguments& arguments) {
  const ResultFiles files(arguments.values("output"), std::nullopt, arguments.operands);
  const SweepResult sweep = merge_sweep(arguments.operands);
  print_warnings(sweep.warnings);
  return deliver(sweep, files, arguments);
}

}  // namespace mcsim::cli
