#include "driver/request_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/files.hpp"
#include "models/syntax/run_bounds.hpp"

namespace mcsim {
namespace {

void check_shard_file(const std::string& path, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (!is_same_file(path, input)) continue;
    throw InputError({}, fmt::format("the shard '{}' would overwrite '{}', which this run reads", path, input));
  }
  std::string first_line;
  std::error_code unknown;
  if (std::filesystem::is_regular_file(path, unknown)) std::getline(std::ifstream(path), first_line);
  if (!first_line.empty() && !(first_line.starts_with("mcsim ") && first_line.ends_with(" shard"))) {
    throw InputError({}, fmt::format("the shard '{}' would overwrite a file that is not a shard", path),
                     "remove it, or choose another name");
  }
  check_writable(path);
}

}  // namespace

Model with_known_backend(Model model) {
  if (const std::optional<Named>& backend = model.run.backend) check_backend_name(backend->name, backend->at);
  return model;
}

Shard checked_shard(Shard shard, const std::string& given) {
  if (shard.number >= 1 && shard.number <= shard.count) return shard;
  throw InputError({}, given + "; it must be I/N with I from 1 to N", "the three shards of a run are 1/3, 2/3 and 3/3");
}

void check_options(const RunOptions& options) {
  if (const int threads = options.threads.value_or(0); !kThreadsBounds.contains(threads)) {
    throw InputError({}, fmt::format("threads is {}; it must be from 0 to {}", threads, kThreadsBounds.most));
  }
  if (std::ranges::any_of(options.devices, [](int device) { return !kDeviceBounds.contains(device); })) {
    throw InputError({}, "devices must list GPUs by number, from 0; 'mcsim devices' shows their numbers");
  }
  if (options.paths == 0U) throw InputError({}, "paths is 0; it must be at least 1");
  if (options.backend) check_backend_name(*options.backend, {});
  if (!(options.checkpoint_seconds > 0)) throw InputError({}, "the time between checkpoints must be above 0");
}

void check_request(const Request& request) {
  const RunOptions& options = request.options;
  check_options(options);
  const bool is_stored = options.checkpoint || options.shard;
  if (options.simulator != nullptr && (is_stored || options.samples != nullptr || options.step_bias)) {
    throw InputError({}, "the reference back end takes none of --samples, --step-bias, --checkpoint and --shard");
  }
  if (options.simulator != nullptr && request.channel != nullptr) {
    throw InputError({}, "the reference back end cannot run on several ranks", "start it without a launcher");
  }
  if (is_stored && options.samples != nullptr) {
    refuse_to_store(options, {}, "--samples", "the file holds totals, and none of the paths' own values");
  }
}

void check_stored_files(const Request& request) {
  const std::optional<std::string>& checkpoint = request.options.checkpoint;
  if (checkpoint && checkpoint->empty()) throw InputError({}, "--checkpoint needs the name of a file");
  if (checkpoint) check_writable(*checkpoint);
  if (!request.options.shard) return;
  if (request.shard_file.empty()) throw InputError({}, "a shard needs the name of its file, which merge will read");
  if (checkpoint && is_same_target(*checkpoint, request.shard_file)) {
    throw InputError({}, fmt::format("the checkpoint and the shard both name '{}'", *checkpoint));
  }
  check_shard_file(request.shard_file, request.model.data_files);
}

}  // namespace mcsim
