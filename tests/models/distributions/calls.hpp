// Lowers one distribution call, typed as text, and runs it in the evaluator.
#pragma once

#include <string>
#include <vector>

#include "models/ir/evaluator.hpp"

namespace mcsim::testing {

/// How the numbers in the text reach the call.
enum class Numbers { Literals, Parameters, PerPath };
/// Whether the call is sampled, or taken at a random quantile or normal score.
enum class Route { Sample, Quantile, Score };

class LoweredCall {
 public:
  /// The arguments are numbers, `inf`, `nan` and lists. With a `level` the quantile is taken there; a negative one
  /// counts down from 1.
  LoweredCall(const std::string& text, Numbers numbers, Route route = Route::Sample, double level = 0);

  const ir::Program& program() const { return program_; }
  /// For each element of the result, its values on that many paths. Throws if a path fails.
  std::vector<std::vector<double>> columns(int paths) const;
  std::vector<double> values(int paths) const { return columns(paths).front(); }

 private:
  ir::Program program_;
};

/// The message with which the call is refused, or its first path fails; empty if neither happens.
std::string complaint(const std::string& text, Numbers numbers, Route route = Route::Sample);

/// "[f(0), f(1), ...]".
std::string list_of(int count, const std::function<std::string(int)>& item);

}  // namespace mcsim::testing
