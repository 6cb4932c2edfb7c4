// Keeps a run in a checkpoint and takes it up again, or confines it to one shard.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/run/simulation.hpp"
#include "engine/store/run_state.hpp"
#include "engine/store/stored_file.hpp"

namespace mcsim {

struct StoreOptions {
  std::optional<std::string> checkpoint;
  double checkpoint_seconds = 60;
  std::uint64_t shard = 0, shards = 0;  ///< I and N, I from 1; 0 and 0 for the whole run
  /// Told when a run is resumed, and when writing the checkpoint begins to fail. The run goes on, and tries again.
  std::function<void(const std::string&)> on_notice = [](const std::string&) {};
};

/// Serves one call of run(), as RunOptions::store.
class RunStore {
 public:
  explicit RunStore(StoreOptions options) : options_(std::move(options)) {}
  /// Starts from this state, unless it has more paths than the run, and writes no file. Messages name the file
  /// `source`. `keep` is given the state after each stage that added paths.
  RunStore(std::optional<RunState> start, std::string source, std::function<void(RunState&)> keep = {})
      : start_(std::move(start)), source_(std::move(source)), keep_(std::move(keep)) {}

  /// After the run: whether the last attempt to write the checkpoint failed.
  bool has_failed() const { return has_failed_; }
  /// After the run: what merge_shards() reads. Nothing unless it was a shard, and is whole.
  const std::optional<StoredFile>& shard_file() const { return shard_file_; }

  // The rest is for run().

  /// Refuses what cannot be kept or split, and reads the checkpoint, which gives the context its column_pilots.
  /// Throws InputError.
  void open(RunContext& context);
  bool is_shard() const { return options_.shards > 0; }
  /// The result has only a status and the number of paths: a part of a run has no estimates of its own.
  Result run_shard(LoweredModel plain);
  /// As RunState::stage.
  double stage() const { return stage_; }
  /// For each new simulation. The first takes up what was stored.
  void attach(Simulation& simulation);
  /// Simulation::advance(), with checkpoints on the way and at the end.
  bool advance(Simulation& simulation, std::uint64_t paths, std::uint64_t forecast, double stage);
  void add_earlier_work(Execution& execution) const;

 private:
  void refuse_unsuitable() const;
  void read_start();
  std::uint64_t end_of_shard(std::uint64_t shard) const;
  RunState state_of(const Simulation& simulation) const;
  void save(const Simulation& simulation);

  StoreOptions options_;
  std::optional<RunState> start_;
  std::string source_;
  std::function<void(RunState&)> keep_;
  RunContext* context_ = nullptr;
  StoredFile header_;
  Execution earlier_;
  double stage_ = 0;
  std::uint64_t first_path_ = 0, saved_end_ = 0;
  Stopwatch since_save_;
  bool has_failed_ = false;
  std::optional<StoredFile> shard_file_;
};

}  // namespace mcsim
