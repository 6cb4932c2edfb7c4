// What a sweep has found so far, and its forms as text. docs/studies.md describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/result/result.hpp"

namespace mcsim {

/// A finished point. Its numbers are kept as text, which is all that checkpoints and shards need.
struct SweptPoint {
  std::uint64_t index = 0;
  Status status = Status::Complete;
  bool missed_precision = false;
  std::uint64_t paths = 0, failed_paths = 0, steps = 0;
  std::string json;  ///< its entry in `points`
  std::string csv;   ///< its rows
  std::vector<std::string> warnings;
  std::string error;  ///< empty unless it failed
  std::optional<std::uint64_t> failed_path;
  std::string replay_options;  ///< as PathError has them
};

struct SweepResult {
  std::string name;
  std::uint64_t seed = 0;
  std::uint64_t size = 0;  ///< of the whole sweep
  std::vector<std::string> swept;
  std::vector<SweptPoint> points;  ///< by index
  bool interrupted = false;
  Execution execution;
  std::vector<std::string> warnings;  ///< of the sweep as a whole

  std::uint64_t failed_points() const;
};

SweptPoint finished_point(std::uint64_t index, const std::vector<ParameterValue>& swept, const Result& result);
SweptPoint failed_point(std::uint64_t index, const std::vector<ParameterValue>& swept, std::string error);

std::string to_json(const SweepResult& sweep);
std::string to_csv(const SweepResult& sweep);
std::string to_table(const SweepResult& sweep);
/// The points' errors and warnings, each text once.
std::vector<std::string> warnings_of(const SweepResult& sweep);

/// The payload of a checkpoint or a shard.
std::string to_payload(const SweepResult& sweep);
/// Throws InputError, which names `path`.
SweepResult sweep_of_payload(const std::string& payload, const std::string& path);
/// Of the files of all shards, in any order. Throws InputError.
SweepResult merge_sweep(const std::vector<std::string>& paths);

/// "1 point", "1,000 points"
std::string count_of_points(std::uint64_t count);

/// With every digit, as --set takes it.
std::string value_text(const ParameterValue& value);

}  // namespace mcsim
