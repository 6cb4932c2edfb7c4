// The keys are part of the stored format.
#include "engine/store/stored_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/store/run_state.hpp"
#include "engine/store/stored_file.hpp"

namespace mcsim {

void stored_fields(Archive& archive, SweptPoint& x) {
  archive.field("index", x.index);
  archive.choice("status", x.status, {"complete", "interrupted", "time_limit", "not_converged"});
  archive.field("missed_precision", x.missed_precision);
  archive.field("paths", x.paths);
  archive.field("failed_paths", x.failed_paths);
  archive.field("steps", x.steps);
  archive.field("json", x.json);
  archive.field("csv", x.csv);
  archive.field("warnings", x.warnings);
  archive.field("error", x.error);
  archive.field("failed_path", x.failed_path);
  archive.field("replay_options", x.replay_options);
}

void stored_fields(Archive& archive, SweepResult& x) {
  archive.field("name", x.name);
  archive.field("seed", x.seed);
  archive.field("size", x.size);
  archive.field("swept", x.swept);
  archive.field("points", x.points);
  archive.field("backend", x.execution.backend);
  archive.field("device", x.execution.device);
  archive.field("compile_seconds", x.execution.compile_seconds);
  archive.field("simulate_seconds", x.execution.simulate_seconds);
  archive.field("total_seconds", x.execution.total_seconds);
  archive.field("scenario", x.execution.scenario);
  archive.field("warnings", x.warnings);
  const auto is_beyond = [&](const SweptPoint& point) { return point.index >= x.size; };
  if (archive.is_reading() && std::ranges::any_of(x.points, is_beyond)) archive.refuse();
}

std::string to_payload(const SweepResult& sweep) {
  Archive archive;
  SweepResult copy = sweep;
  archive.value(copy);
  return archive.text();
}

SweepResult sweep_of_payload(const std::string& payload, const std::string& path) {
  Archive archive(payload, path);
  SweepResult sweep;
  archive.value(sweep);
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
