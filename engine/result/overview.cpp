// Works out the figures that stand at the top of every result file.
#include <algorithm>
#include <utility>

#include "engine/result/findings.hpp"

namespace mcsim {
namespace {

Result top_of(const Result& run) { return run; }

Result top_of(const SobolIndices& indices) { return indices.run; }

Result top_of(const SweepResult& sweep) {
  Result top = sweep.points.totals();
  top.name = sweep.name;
  if (sweep.interrupted) top.status = Status::Interrupted;
  top.seed = sweep.seed;
  std::erase_if(top.parameters, [&](const ParameterValue& x) { return std::ranges::count(sweep.swept, x.name) > 0; });
  top.warnings = sweep.warnings;
  const Execution of_points = std::exchange(top.execution, sweep.execution);
  top.execution.steps += of_points.steps;
  top.execution.private_steps += of_points.private_steps;
  for (const std::string& warning : warnings_of(sweep)) top.warnings.push_back(warning);
  return top;
}

}  // namespace

Result overview(FindingsView findings) {
  return findings.visit([](const auto& x) { return top_of(x); });
}

}  // namespace mcsim
