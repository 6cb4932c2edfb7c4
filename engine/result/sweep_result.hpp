// What a sweep has found so far. docs/studies.md describes its files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/result/result.hpp"
#include "engine/result/swept_points.hpp"

namespace mcsim {

struct SweepResult {
  std::string name;
  std::uint64_t seed = 0;
  std::uint64_t size = 0;  ///< It counts the points of the whole sweep.
  std::vector<std::string> swept;
  SweptPoints points;  ///< They are in the order of their indices.
  bool interrupted = false;
  Execution execution;                ///< Its `steps` leave out those that the points count.
  std::vector<std::string> warnings;  ///< These are about the sweep as a whole.

  std::uint64_t failed_points() const { return points.failed(); }
};

/// Gives each long parameter the hash of its namesake among the known ones, if their bits agree. Comparing is many
/// times quicker than hashing.
void reuse_hashes(std::vector<ParameterValue>& parameters, const std::vector<ParameterValue>& known);

/// Keeps the part of the result that the sweep's files show, since a sweep may hold a million of them.
SweptPoint finished_point(std::uint64_t index, const std::vector<ParameterValue>& swept, Result result);
SweptPoint failed_point(std::uint64_t index, const std::vector<ParameterValue>& swept, std::string error);

/// Throws std::runtime_error unless each point has each swept parameter. Readers call it, so that writers need not.
void check_swept(const SweepResult& sweep);

/// Returns the first few of the points' errors and warnings, each text once.
std::vector<std::string> warnings_of(const SweepResult& sweep);

/// Returns the point's entry in the result file.
std::string to_json(const SweptPoint& point);

/// Returns "1 point" or "1,000 points".
std::string count_of_points(std::uint64_t count);

}  // namespace mcsim
