// Runs a model on the CPU and the GPUs.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/result/result.hpp"
#include "engine/result/sample_sink.hpp"
#include "models/estimators/experiment.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

struct Progress {
  std::uint64_t done = 0, total = 0;  ///< paths; with a precision, the total is a forecast
  double seconds = 0;
};

class Ranks;
class RunStore;

/// What is set here overrides the model's `run` section.
struct RunOptions {
  std::optional<std::uint64_t> paths, seed;
  std::optional<Backend> backend;
  std::optional<int> threads;
  std::vector<int> devices;
  const std::atomic<bool>* interrupt = nullptr;  ///< once set, the run ends with the paths that it has
  /// Called on the caller's thread: once the model is lowered, and then about every 20 ms.
  std::function<void(const Progress&)> on_progress;
  bool step_bias = false;  ///< also run each path at half the step, and estimate the discretisation error
  SampleSink* samples = nullptr;
  RunStore* store = nullptr;  ///< for a checkpoint or a shard
  Ranks* ranks = nullptr;     ///< other processes, which take part of the paths
  bool illustrate = true;     ///< keep what a report shows: the scenario, convergence and a few paths
};

/// A path failed. what() names the lowest such path, and the position and operation that caused it.
struct PathError : std::runtime_error {
  PathError(std::uint64_t failed_path, const std::string& text) : std::runtime_error(text), path(failed_path) {}
  std::uint64_t path;
  std::string replay_options;  ///< what `mcsim replay` needs beside the path, the seed and the parameters
};

/// In the archive that every command uses.
PathError path_error(std::uint64_t path, const Position& at, std::string_view cause);

/// Throws the InputError that run() would throw before its first path. Returns the experiment, at level 1 if it has
/// levels.
Experiment check_model(const Model& model);

/// For the back ends auto, cpu and cuda. Throws InputError, PathError and BackendError.
Result run(const Model& model, const RunOptions& options = {});

}  // namespace mcsim
