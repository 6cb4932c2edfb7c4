// What a caller says about a run, beside the model.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/result/result.hpp"
#include "engine/result/sample_sink.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

struct Progress {
  std::uint64_t done = 0,
                total = 0;  ///< These count paths, or a sweep's points. A precision makes the total a forecast.
  double seconds = 0;
};

/// Shard `number` of `count`, counted from 1. Both are 0 for the whole run.
struct Shard {
  std::uint64_t number = 0, count = 0;
  explicit operator bool() const { return count > 0; }
};

class Ranks;

/// What is set here overrides the model's `run` section.
struct RunOptions {
  std::optional<std::uint64_t> paths, seed;
  std::optional<std::string> backend;
  std::optional<int> threads;
  std::vector<int> devices;
  const std::atomic<bool>* interrupt = nullptr;  ///< Once it is set, the run ends with the paths that it has.
  /// It is called on the caller's thread: once the model is lowered, and then about every 20 ms.
  std::function<void(const Progress&)> on_progress;
  bool step_bias = false;  ///< Each path also runs at half the step, to estimate the discretisation error.
  SampleSink* samples = nullptr;
  bool keeps_plot_data = true;  ///< The result keeps what a report shows: the scenario, convergence and a few paths.

  std::optional<std::string> checkpoint;
  double checkpoint_seconds = 60;
  Shard shard;
  /// It is told what the user should hear at once, such as that a run resumes, or that its checkpoint cannot be
  /// written.
  std::function<void(const std::string&)> on_notice = [](const std::string&) {};

  Ranks* ranks = nullptr;  ///< These other processes take part of the work.
  /// If set, it runs the model, or each point of its sweep, in place of the engine. The reference simulator is one.
  Result (*simulator)(const Model&, const RunOptions&) = nullptr;
  bool is_sweep_point = false;  ///< The sweep warns of the tables that are read past their ends.
};

}  // namespace mcsim
