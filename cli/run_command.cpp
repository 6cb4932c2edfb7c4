#include <fmt/core.h>

#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/launcher.hpp"
#include "cli/progress_bar.hpp"
#include "cli/result_output.hpp"
#include "cli/scenario_options.hpp"
#include "cli/shard_path.hpp"
#include "cli/store_options.hpp"
#include "cli/sweep_run.hpp"
#include "validation/reference.hpp"

namespace mcsim::cli {
namespace {

Usage run_usage() {
  return {"run",
          "FILE",
          "Runs a scenario, and prints each output with its error bar. Options override the file's 'run' section.\n"
          "Ctrl-C ends the run with the result so far.",
          {kPathsOption,
           kSeedOption,
           kSetOption,
           kBackendOption,
           kThreadsOption,
           kDevicesOption,
           {"json", nullptr, "print the result file instead of the table"},
           kOutputOption,
           {"samples", "FILE", "write each path's outputs and inputs to a .csv or .npy file"},
           {"checkpoint", "FILE", "keep the run's progress in this file, and resume from it if it exists"},
           {"checkpoint-every", "TIME", "how often to write it, such as 10s; the default is 1min"},
           {"shard", "I/N", "run part I of N, from 1, and write it to the -o file for 'mcsim merge'"},
           {"step-bias", nullptr, "also run at half the step, and estimate the discretisation error"},
           {"quiet,q", nullptr, "no progress bar; with -o, no table either"}}};
}

Result run_with_progress(const Model& model, RunOptions options, const Arguments& arguments) {
  ProgressBar bar(!arguments.has("quiet"));
  options.on_progress = [&](const Progress& progress) {
    defer_interrupts();  // until the first report there is nothing to save, and Ctrl-C need not wait
    bar.show(progress);
  };
  const bool is_reference = options.backend.value_or(model.run.backend) == Backend::Reference;
  if (is_reference && (options.step_bias || options.samples != nullptr)) {
    throw InputError({}, "the reference back end takes neither --samples nor --step-bias");
  }
  if (is_reference && options.store != nullptr) {
    throw InputError({}, "the reference back end takes neither --checkpoint nor --shard");
  }
  try {
    return is_reference ? validation::run_reference(model, options) : run(model, options);
  } catch (const PathError& error) {
    const std::string replay = replay_line(arguments.operands[0], error.path, arguments);
    throw PathError(error.path, error.what() + ("\n  to see the path: " + replay) + error.replay_options);
  }
}

/// The one -o file.
int run_one_shard(const Model& model, const RunOptions& options, const Arguments& arguments, const std::string& path) {
  const Result result = run_with_progress(model, options, arguments);
  const std::optional<StoredFile>& shard = options.store->shard_file();
  if (!shard) {
    print_message(fmt::format("mcsim: interrupted after {} paths, so '{}' was not written", result.paths, path));
    return kExitInterrupted;
  }
  write_stored(path, *shard);
  if (!arguments.has("quiet")) {
    print(fmt::format("shard {}/{}: {} paths, written to '{}'\n", shard->shard, shard->shards, result.paths, path));
  }
  return kExitDone;
}

}  // namespace

int run_command(const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(run_usage(), words);
  if (!arguments) return kExitDone;
  const std::string& file = arguments->operands[0];
  RunOptions options = run_options(*arguments);
  if (is_follower()) return follow_rank_zero(read_scenario(file, *arguments), options);
  const StoreOptions storage = store_options(*arguments);
  const Model model = read_scenario(file, *arguments);
  cluster::Leader* const leader = lead_ranks(model, options);
  if (model.sweep) {
    return run_sweep(model, options, *arguments,
                     {storage.checkpoint, storage.checkpoint_seconds, storage.shard, storage.shards}, leader);
  }
  options.ranks = leader;
  const std::vector<std::string>& inputs = model.data_files;
  RunStore store(storage);
  if (storage.checkpoint || store.is_shard()) options.store = &store;

  int status = kExitDone;
  if (store.is_shard()) {
    status = run_one_shard(model, options, *arguments, shard_path(*arguments, inputs));
  } else {
    const ResultFiles files(arguments->values("output"), arguments->value("samples"), inputs);
    options.samples = files.samples();
    status = deliver(run_with_progress(model, options, *arguments), files, *arguments);
  }
  return store.has_failed() ? kExitRunFailed : status;
}

}  // namespace mcsim::cli
