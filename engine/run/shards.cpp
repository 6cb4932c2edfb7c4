#include "engine/run/shards.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/run/plot_data.hpp"
#include "engine/store/stored_model.hpp"
#include "models/lower/learning/learnt.hpp"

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

bool have_same_regressions(const RunState& one, const RunState& other) {
  if (!one.regressions || !other.regressions) return one.regressions == other.regressions;
  return one.regressions->rules == other.regressions->rules && one.regressions->means == other.regressions->means &&
         one.regressions->steering == other.regressions->steering &&
         one.regressions->columns == other.regressions->columns;
}

/// Adds the next shard, which was read from `path`.
void join_shard(RunState& whole, const RunState& part, const std::string& path) {
  if (part.first_path != whole.end_path || part.layout != whole.layout || part.learnt != whole.learnt ||
      !have_same_regressions(part, whole) || part.level != whole.level || part.pairs.size() != whole.pairs.size() ||
      !std::ranges::equal(part.column_pilots, whole.column_pilots, {}, &ColumnPilot::sketch, &ColumnPilot::sketch)) {
    refuse_stored(path, "this shard does not fit the ones before it", "run all shards with one release of mcsim");
  }
  // Only release 0.1 changed a scale in the course of a run.
  if (part.totals.tally_scales != whole.totals.tally_scales) {
    refuse_stored(path,
                  "a few weights of a tally are so far above the rest that the shards rounded them differently, and "
                  "cannot be merged exactly",
                  "run all the shards again with this mcsim");
  }
  for (std::size_t i = 0; i < whole.totals.groups.size(); ++i) whole.totals.groups[i].merge(part.totals.groups.at(i));
  whole.end_path = part.end_path;
  for (std::size_t i = 0; i < whole.pairs.size(); ++i) join_shard(whole.pairs[i], part.pairs[i], path);
  Execution& execution = whole.execution;
  execution.simulate_seconds += part.execution.simulate_seconds;
  if (part.execution.backend != backends().front().name) execution.backend = part.execution.backend;
  if (execution.device.find(part.execution.device) == std::string::npos) {
    execution.device += " + " + part.execution.device;
  }
}

}  // namespace

void save_state(StoredFile& file, RunState& state, const Execution& execution, const Model& written, bool step_bias) {
  state.execution = execution;
  state.regressions = written.learnt;
  Archive archive;
  if (file.is_shard()) {
    ShardContent shard{std::move(state), file.shard == 1 ? std::optional(written) : std::nullopt, step_bias};
    if (shard.model) shard.scenario = provenance_of(written, {.paths = file.paths, .step_bias = step_bias});
    archive.value(shard);
    state = std::move(shard.state);
  } else {
    archive.value(state);
  }
  file.payload = archive.take_text();
}

RunState load_state(const StoredFile& file, const RunContext& context) {
  RunState state;
  Archive(file.payload, file.path).value(state);
  if (context.options.shard) context.require_same_paths(file, "a shard");
  if (state.end_path > context.paths) {
    refuse_stored(file.path,
                  fmt::format("this checkpoint already holds {} paths, and cannot go back to fewer ({})",
                              state.end_path, context.paths_asked),
                  fmt::format("give --paths {} or more, or give --checkpoint another file", state.end_path));
  }
  return state;
}

JoinedShards join_shards(const std::vector<StoredFile>& files) {
  const StoredFile& first = files[0];
  ShardContent whole = unpack_shard(first);
  for (std::size_t i = 1; i < files.size(); ++i) join_shard(whole.state, unpack_shard(files[i]).state, files[i].path);
  Archive archive;
  archive.value(whole.state);
  return {{.seed = first.seed, .paths = first.paths, .payload = archive.take_text(), .path = first.path},
          std::move(whole.model).value_or(Model()),
          {.paths = first.paths, .seed = first.seed, .step_bias = whole.step_bias},
          std::move(whole.scenario)};
}

}  // namespace mcsim
