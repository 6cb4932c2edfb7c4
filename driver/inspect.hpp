// Looking at a model without running a study of it: compiling it, and replaying one path.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/run/run_options.hpp"
#include "models/estimators/experiment.hpp"
#include "models/ir/evaluator.hpp"

namespace mcsim {

struct CheckedModel {
  ir::Program program;                  ///< It is optimised, as a back end gets it.
  std::optional<std::uint64_t> points;  ///< A sweep has this many.
  std::vector<std::string> warnings;
};

/// Throws the InputError that a run would throw before its first path.
CheckedModel check_scenario(const Model& model);

/// Gives the forms that a program can be printed in: the IR, and those of each back end.
std::vector<std::string> code_forms();
/// Throws BackendError if that form needs a compiler which is missing.
std::string emit_code(const ir::Program& program, const std::string& form);

/// One path on the scalar evaluator, with the numbers that it has in a whole run on any back end.
class Replay {
 public:
  /// `level` is for a multilevel run. Throws InputError.
  Replay(const Model& written, const RunOptions& options, std::uint64_t path, std::optional<int> level);

  const LoweredModel& model() const { return experiment_.model; }
  std::uint64_t seed() const { return seed_; }
  /// Tells whether the path is split into copies, of which one is picked. It then shows no steps.
  bool is_split() const { return is_split_; }
  /// The result's columns are those of the outputs and then any weight, or none if the path did not reach its end.
  ir::PathResult run(const ir::PathObserver& observer) const;

 private:
  Experiment experiment_;
  std::uint64_t seed_ = 0, program_path_ = 0;
  bool is_split_ = false;
};

}  // namespace mcsim
