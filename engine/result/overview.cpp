// Works out the figures that stand at the top of every result file.
#include <algorithm>
#include <cmath>

#include "engine/result/findings.hpp"

namespace mcsim {
namespace {

/// Numbers that are not finite count as equal, as they do for the digest.
bool has_same_value(const ParameterValue& a, const ParameterValue& b) {
  const auto is_same = [](double x, double y) { return x == y || (!std::isfinite(x) && !std::isfinite(y)); };
  return a.name == b.name && a.shape == b.shape && a.hash == b.hash && std::ranges::equal(a.values, b.values, is_same);
}

/// Returns the parameters that are not swept, and have one value at all the points that ran.
std::vector<ParameterValue> common_parameters(const SweepResult& sweep) {
  std::vector<ParameterValue> common;
  bool is_first = true;
  for (const SweptPoint& point : sweep.points) {
    if (!point.error.empty()) continue;
    const std::vector<ParameterValue>& own = point.result.parameters;
    if (is_first) common = own;
    is_first = false;
    std::erase_if(common, [&](const ParameterValue& x) {
      return std::ranges::none_of(own, [&](const ParameterValue& y) { return has_same_value(x, y); });
    });
  }
  std::erase_if(common, [&](const ParameterValue& x) { return std::ranges::count(sweep.swept, x.name) > 0; });
  return common;
}

Result top_of(const Result& run) { return run; }

Result top_of(const SobolIndices& indices) { return indices.run; }

Result top_of(const SweepResult& sweep) {
  Result top{.name = sweep.name,
             .status = sweep.interrupted ? Status::Interrupted : Status::Complete,
             .seed = sweep.seed,
             .parameters = common_parameters(sweep),
             .warnings = sweep.warnings,
             .execution = sweep.execution};
  for (const SweptPoint& point : sweep.points) {
    const Result& run = point.result;
    if (top.status == Status::Complete) top.status = run.status;
    top.paths = std::max(top.paths, run.paths);
    top.failed_paths += run.failed_paths;
    top.execution.steps += run.execution.steps;
    top.execution.private_steps += run.execution.private_steps;
    top.is_refined = top.is_refined && run.is_refined;
    top.missed_precision = top.missed_precision || run.missed_precision;
  }
  for (const std::string& warning : warnings_of(sweep)) top.warnings.push_back(warning);
  return top;
}

}  // namespace

Result overview(FindingsView findings) {
  return findings.visit([](const auto& x) { return top_of(x); });
}

}  // namespace mcsim
