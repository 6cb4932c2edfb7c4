// Runs a model on the CPU and the GPUs.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/run/result.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

struct Progress {
  std::uint64_t done = 0, total = 0;  ///< paths
  double seconds = 0;
};

/// What is set here overrides the model's `run` section.
struct RunOptions {
  std::optional<std::uint64_t> paths, seed;
  std::optional<Backend> backend;
  std::optional<int> threads;
  std::vector<int> devices;
  const std::atomic<bool>* interrupt = nullptr;  ///< once set, the run ends with the paths that it has
  /// Called on the caller's thread: once the model is lowered, and then about every 20 ms.
  std::function<void(const Progress&)> on_progress;
};

/// A path failed. what() names the lowest such path, and the position and operation that caused it.
struct PathError : std::runtime_error {
  PathError(std::uint64_t failed_path, const std::string& text) : std::runtime_error(text), path(failed_path) {}
  std::uint64_t path;
};

/// In the words that every command uses.
PathError path_error(std::uint64_t path, const Position& at, std::string_view cause);

/// For the back ends auto, cpu and cuda. Throws InputError, PathError and BackendError.
Result run(const Model& model, const RunOptions& options = {});

}  // namespace mcsim
