// One of the engine's paths, recorded; and the reference, led along it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/ir/evaluator.hpp"
#include "validation/reference_totals.hpp"

namespace mcsim::validation {

struct Tape {
  struct Draw {
    const ir::Probe* probe = nullptr;
    std::vector<double> numbers;  ///< the value, then the arguments
  };
  /// A path that could act found this margin.
  struct Choice {
    double margin = 0;
    bool acts = false;
  };
  /// The start, or a step, and the point that it ends at. The last stretch has the outputs' draws, and no point.
  struct Stretch {
    std::map<std::string, std::vector<Draw>> draws;
    std::map<std::string, std::vector<Choice>> choices;  ///< They go by the decision's name.
    std::optional<double> t;
    std::map<std::string, std::vector<double>> variables;
  };
  std::vector<Stretch> stretches;
  std::map<std::pair<int, int>, double> deposits;
  ir::PathResult result;
  std::size_t size = 0;  ///< in probes
};

/// The evaluator's program must have been lowered with `trace`. A path that is too long is cut short.
/// Without its steps, the whole path is one stretch.
Tape record(ir::Evaluator& evaluator, std::uint64_t seed, std::uint64_t path, std::size_t most_probes,
            bool with_steps = true);

struct Mismatch {
  std::size_t stretch = 0;
  std::string what;
  std::size_t ordinal = 0;  ///< tells apart the draws of one site
  double engine = 0, reference = 0;
};

struct Replay {
  std::vector<Mismatch> mismatches;  ///< in the order met
  std::size_t stretches_done = 0;
  std::uint64_t work = 0;
  bool was_cut_elsewhere = false;  ///< The engine ended a piece where the reference on its own would not have.
  std::string doubt;               ///< If the reference's solver could not follow the path, this says why.
};

/// Runs the reference on the tape's draws. After each comparison it takes the engine's state, so that rounding errors
/// cannot grow from step to step. `tolerance` is relative.
Replay replay(const Tape& tape, const ReferenceModel& model, const LoweredModel& lowered, double tolerance);

}  // namespace mcsim::validation
