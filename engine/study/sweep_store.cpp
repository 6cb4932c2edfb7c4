// The keys are part of the stored format.
#include "engine/study/sweep_store.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/run/illustration.hpp"
#include "engine/run/stored_file.hpp"

namespace mcsim {

void stored_fields(Words& words, SweptPoint& x) {
  words.field("index", x.index);
  words.choice("status", x.status, {"complete", "interrupted", "time_limit", "not_converged"});
  words.field("missed_precision", x.missed_precision);
  words.field("paths", x.paths);
  words.field("failed_paths", x.failed_paths);
  words.field("steps", x.steps);
  words.field("json", x.json);
  words.field("csv", x.csv);
  words.field("warnings", x.warnings);
  words.field("error", x.error);
  words.field("failed_path", x.failed_path);
  words.field("replay_options", x.replay_options);
}

void stored_fields(Words& words, SweepResult& x) {
  words.field("name", x.name);
  words.field("seed", x.seed);
  words.field("size", x.size);
  words.field("swept", x.swept);
  words.field("points", x.points);
  words.field("backend", x.execution.backend);
  words.field("device", x.execution.device);
  words.field("compile_seconds", x.execution.compile_seconds);
  words.field("simulate_seconds", x.execution.simulate_seconds);
  words.field("total_seconds", x.execution.total_seconds);
  words.field("scenario", x.execution.scenario);
  words.field("warnings", x.warnings);
  const auto is_beyond = [&](const SweptPoint& point) { return point.index >= x.size; };
  if (words.is_reading() && std::ranges::any_of(x.points, is_beyond)) words.refuse();
}

std::string to_payload(const SweepResult& sweep) {
  Words words;
  SweepResult copy = sweep;
  words.value(copy);
  return words.text();
}

SweepResult sweep_of_payload(const std::string& payload, const std::string& path) {
  Words words(payload, path);
  SweepResult sweep;
  words.value(sweep);
  return sweep;
}

SweepResult merge_sweep(const std::vector<std::string>& paths) {
  SweepResult whole;
  for (const StoredFile& file : read_shards(paths, "sweep shard")) {
    SweepResult part = sweep_of_payload(file.payload, file.path);
    if (const std::uint64_t share = (part.size + file.shards - file.shard) / file.shards; part.points.size() != share) {
      refuse_stored(file.path, fmt::format("this shard has {} of its {} points", part.points.size(), share));
    }
    if (file.shard == 1) {
      whole = std::move(part);
      continue;
    }
    std::ranges::move(part.points, std::back_inserter(whole.points));
    whole.execution.compile_seconds += part.execution.compile_seconds;
    whole.execution.simulate_seconds += part.execution.simulate_seconds;
    whole.execution.total_seconds += part.execution.total_seconds;
  }
  std::ranges::sort(whole.points, {}, &SweptPoint::index);
  return whole;
}

}  // namespace mcsim
