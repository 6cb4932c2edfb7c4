// The keys here are part of the stored format.
#include "engine/store/stored_sweep.hpp"

#include <fmt/core.h>

#include <new>
#include <utility>

#include "engine/result/format_1.hpp"
#include "engine/result/packed.hpp"
#include "engine/store/run_state.hpp"
#include "engine/store/stored_file.hpp"

namespace mcsim {
namespace {

template <class Read>
void read_or_refuse(const Archive& archive, const Read& read) {
  try {
    read();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    archive.refuse();
  }
}

}  // namespace

/// A point as format 1 stored it, with its numbers in its JSON entry and its CSV rows.
struct TextPoint {
  SweptPoint rest;
  std::string json, csv;
};

void stored_fields(Archive& archive, TextPoint& x) {
  Result& run = x.rest.result;
  archive.field("index", x.rest.index);
  archive.field("status", run.status);
  archive.field("missed_precision", run.missed_precision);
  archive.field("paths", run.paths);
  archive.field("failed_paths", run.failed_paths);
  archive.field("steps", run.execution.steps);
  archive.field("json", x.json);
  archive.field("csv", x.csv);
  archive.field("warnings", run.warnings);
  archive.field("error", x.rest.error);
  archive.field("failed_path", x.rest.failed_path);
  archive.field("replay_options", x.rest.replay_options);
}

void stored_fields(Archive& archive, PackedPoint& stored) {
  SweptPoint& x = stored.point;
  archive.field("entry", stored.entry);
  if (archive.is_reading()) read_or_refuse(archive, [&] { unpack_point(stored.entry, x); });
  archive.field("missed_precision", x.result.missed_precision);
  archive.field("steps", x.result.execution.steps);
  archive.field("private_steps", x.result.execution.private_steps);
  archive.field("failed_path", x.failed_path);
  archive.field("replay_options", x.replay_options);
}

void stored_fields(Archive& archive, SweepResult& x) {
  archive.field("name", x.name);
  archive.field("seed", x.seed);
  archive.field("size", x.size);
  archive.field("swept", x.swept);
  std::vector<TextPoint> old_points;
  archive.field("points", old_points);
  if (archive.has("packed_points", !x.points.empty())) {
    archive.list(x.points.size(), [&](std::size_t i) {
      PackedPoint stored = archive.is_reading() ? PackedPoint() : x.points.packed_at(i);
      archive.value(stored);
      if (archive.is_reading()) x.points.push_back(std::move(stored.point));
    });
  }
  archive.field("backend", x.execution.backend);
  archive.field("device", x.execution.device);
  archive.field("compile_seconds", x.execution.compile_seconds);
  archive.field("simulate_seconds", x.execution.simulate_seconds);
  archive.field("total_seconds", x.execution.total_seconds);
  archive.field("scenario", x.execution.scenario);
  archive.field("warnings", x.warnings);
  if (!archive.is_reading()) return;
  read_or_refuse(archive, [&] {
    for (TextPoint& old : old_points) {
      restore_point_of_format_1(old.rest, std::exchange(old.json, {}), std::exchange(old.csv, {}), x.swept);
      x.points.push_back(std::move(old.rest));
    }
    check_swept(x);
  });
  x.points.entries().for_each([&](const SweptPoints::Entry& point) {
    if (point.index >= x.size) archive.refuse();
  });
}

std::string to_payload(const SweepResult& sweep) {
  Archive archive;
  archive.value(const_cast<SweepResult&>(sweep));  // Writing changes nothing.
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
    SweepResult part;
    reader_of(file).value(part);
    if (const std::uint64_t share = (part.size + file.shards - file.shard) / file.shards; part.points.size() != share) {
      refuse_stored(file.path, fmt::format("this shard has {} of its {} points", part.points.size(), share));
    }
    if (file.shard == 1) {
      whole = std::move(part);
      whole.execution.stream = file.stream;
      continue;
    }
    if (file.stream != whole.execution.stream) refuse_mixed_streams(file);
    for (const SweptPoint& point : part.points) whole.points.push_back(point);
    whole.execution.compile_seconds += part.execution.compile_seconds;
    whole.execution.simulate_seconds += part.execution.simulate_seconds;
    whole.execution.total_seconds += part.execution.total_seconds;
  }
  whole.points.settle();
  return whole;
}

}  // namespace mcsim
