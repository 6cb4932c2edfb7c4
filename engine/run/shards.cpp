#include "engine/run/shards.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/run/plot_data.hpp"
#include "engine/run/run_store.hpp"
#include "engine/store/stored_model.hpp"

namespace mcsim {
namespace {

struct ShardContent {
  RunState state;
  std::optional<Model> model;
  bool step_bias = false;
  Provenance scenario;
};

void stored_fields(Archive& archive, ShardContent& shard) {
  archive.field("state", shard.state);
  archive.field("model", shard.model);
  archive.field("step_bias", shard.step_bias);
  archive.field("scenario", shard.scenario);
}

ShardContent unpack_shard(const StoredFile& file) {
  ShardContent shard;
  Archive archive(file.payload, file.path);
  archive.value(shard);
  if (file.shard == 1 && !shard.model) archive.refuse();
  return shard;
}

/// Adds the next shard, which was read from `path`.
void join_shard(RunState& whole, const RunState& part, const std::string& path) {
  if (part.first_path != whole.end_path || part.layout != whole.layout ||
      !std::ranges::equal(part.column_pilots, whole.column_pilots, {}, &ColumnPilot::sketch, &ColumnPilot::sketch)) {
    refuse_stored(path, "this shard does not fit the ones before it", "run all shards with one release of mcsim");
  }
  bool tallies_fit = part.totals.tally_scales == whole.totals.tally_scales;
  for (std::size_t i = 0; i < whole.totals.groups.size(); ++i) {
    Totals& group = whole.totals.groups[i];
    group.merge(part.totals.groups.at(i));
    tallies_fit = tallies_fit && std::ranges::none_of(group.tallies, &TallySums::overflowed);
  }
  if (!tallies_fit) {
    refuse_stored(path,
                  "a few weights of a tally are so far above the rest that the shards rounded them differently, and "
                  "cannot be merged exactly",
                  "cap the tally's weights, or run without --shard");
  }
  whole.end_path = part.end_path;
  Execution& execution = whole.execution;
  execution.simulate_seconds += part.execution.simulate_seconds;
  if (part.execution.backend == "cuda") execution.backend = "cuda";
  if (execution.device.find(part.execution.device) == std::string::npos) {
    execution.device += " + " + part.execution.device;
  }
}

}  // namespace

StoredFile pack_shard(StoredFile header, RunState state, const Model& model, bool step_bias) {
  ShardContent shard{std::move(state), header.shard == 1 ? std::optional(model) : std::nullopt, step_bias};
  if (shard.model) shard.scenario = provenance_of(model, {.paths = header.paths, .step_bias = step_bias});
  Archive archive;
  archive.value(shard);
  header.kind = "shard";
  header.payload = archive.text();
  return header;
}

Result merge_shards(const std::vector<std::string>& paths) {
  const std::vector<StoredFile> files = read_shards(paths, "shard");
  ShardContent whole = unpack_shard(files[0]);
  for (std::size_t i = 1; i < files.size(); ++i) join_shard(whole.state, unpack_shard(files[i]).state, files[i].path);
  // A run that starts with all of its paths has only to summarise them.
  RunStore store(std::move(whole.state), files[0].path);
  Result result = run(*whole.model, {.paths = files[0].paths,
                                     .seed = files[0].seed,
                                     .backend = Backend::Cpu,
                                     .threads = 1,
                                     .step_bias = whole.step_bias,
                                     .store = &store});
  result.execution.scenario = std::move(whole.scenario);
  return result;
}

}  // namespace mcsim
