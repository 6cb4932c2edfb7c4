// Keeps a sweep's finished points in a file, and the sums from which they can go on.
#pragma once

#include <optional>
#include <string>

#include "base/stopwatch.hpp"
#include "engine/result/sweep_result.hpp"
#include "engine/run/run.hpp"
#include "engine/store/stored_file.hpp"
#include "engine/study/sweep/point_states.hpp"
#include "engine/study/sweep/sweep_points.hpp"

namespace mcsim {

/// The envelope of this sweep's checkpoint, with no payload. Throws InputError.
StoredFile sweep_identity(const Model& model, const SweepPoints& points, const RunOptions& options);

class SweepCheckpoint {
 public:
  /// Without a path it keeps nothing.
  SweepCheckpoint(std::optional<std::string> path, double period_seconds, StoredFile identity)
      : path_(std::move(path)),
        period_seconds_(period_seconds),
        file_(std::move(identity)),
        states_(path_.value_or("")) {}

  /// What the file holds: no points if there is no file yet, or if they are to have more paths. Throws InputError.
  SweepResult resume();
  /// For SweepOptions::run_point: a point goes on from the paths that it has.
  Result run_point(const Model& model, const RunOptions& options);
  void save_if_due(const SweepResult& sweep);
  /// A write that fails leaves the old file, and must not end the sweep. It sets fault().
  void save(const SweepResult& sweep);
  /// Of the last write; empty if that went well.
  const std::string& fault() const { return fault_; }

 private:
  std::optional<std::string> path_;
  double period_seconds_;
  StoredFile file_;
  /// The paths and the payload of the sweep that this one extends. They stay in the file until a point has finished.
  std::optional<std::pair<std::uint64_t, std::string>> shorter_;
  PointStates states_;
  Stopwatch stopwatch_;
  double saved_at_ = 0;
  std::size_t points_saved_ = 0;
  std::uint64_t changes_saved_ = 0;
  std::string fault_;
};

}  // namespace mcsim
