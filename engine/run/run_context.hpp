// What the parts of one run share: its model, its settings, its clock, and the flag that ends it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/stopwatch.hpp"
#include "engine/estimate/numbering.hpp"
#include "engine/run/run_options.hpp"
#include "engine/schedule/backends.hpp"
#include "engine/store/stored_file.hpp"

namespace mcsim {

class RunContext {
 public:
  /// Lowers the model. Both arguments must outlive the context. Throws InputError.
  RunContext(const Model& scenario, const RunOptions& run_options);
  ~RunContext();

  /// Throws InputError.
  Experiment design(ExperimentOptions how) const;

  /// It is set by an interrupt, or when the time is up.
  const std::atomic<bool>& stop() const;
  /// Gives the status of a run that stop() has ended.
  Status status_when_stopped() const;
  /// Whether a search for the first hits has gone on long enough. If the user set a cap, only that ends it.
  bool is_search_over(std::uint64_t paths, std::uint64_t steps) const;
  /// Gives the paths that this process is to run: all, or its shard's. Throws InputError if the run cannot be split.
  PathRange own_paths() const;
  /// Gives what a shard reports once it has run so many paths. It has no estimates, since only the whole run does.
  Result shard_result(std::uint64_t done) const;

  /// Gives the header of a checkpoint of this kind, for this model as the user wrote it.
  StoredFile identity(std::string kind, const Model& written) const;
  /// Throws InputError unless the checkpoint was made for this run's paths. `what` names the thing that cannot grow.
  void require_same_paths(const StoredFile& file, std::string_view what) const;

  const Stopwatch stopwatch;  ///< The time limit counts from its start.
  const Model& model;
  const RunOptions& options;
  const LoweredModel plain;  ///< This is the model with no estimator in play.
  const std::uint64_t seed;
  const Hardware hardware;
  const Numbering numbering;
  const std::uint64_t paths_asked;  ///< With a precision, this is the cap.
  const std::uint64_t paths;        ///< This is the same, rounded up to whole rows.

 private:
  class Deadline;
  std::unique_ptr<Deadline> deadline_;
  mutable std::unique_ptr<estimators::Surveys> surveys_;
};

/// Gives the back end that the options name, or else the model.
std::string backend_of(const Model& model, const RunOptions& options);

/// Throws the InputError that a run would throw before its first path. Gives the experiment, on the model's own steps.
Experiment check_model(const Model& model);

/// Throws the InputError which says that --shard, or else --checkpoint, cannot go with `what`.
[[noreturn]] void refuse_to_store(const RunOptions& options, const Position& at, std::string_view what,
                                  std::string_view reason, std::string_view hint = {});

}  // namespace mcsim
