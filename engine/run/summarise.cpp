#include "engine/run/summarise.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mcsim {
namespace {

/// Warns of the outputs that have `count` values, in one line however many they are.
void warn_of_count(Result& result, std::uint64_t count, std::string_view consequence) {
  constexpr int kMostNamed = 5;
  std::string names;
  int found = 0;
  for (const OutputResult& output : result.outputs) {
    const auto first = std::ranges::find(output.estimates, count, &Estimate::count);
    if (first == output.estimates.end() || ++found > kMostNamed) continue;
    names += fmt::format("{}'{}'", found > 1 ? ", " : "", output.name);
    if (output.times.empty()) continue;
    const auto others = std::ranges::count(output.estimates, count, &Estimate::count) - 1;
    names += fmt::format(" at t = {}", output.times[first - output.estimates.begin()]);
    if (others > 0) names += fmt::format(" and {} more of its times", others);
  }
  if (found > kMostNamed) names += fmt::format(" and {} more outputs", found - kMostNamed);
  if (found > 0) {
    result.warnings.push_back(
        fmt::format("{} met the 'given' of {}: {}", count == 0 ? "no path" : "only one path", names, consequence));
  }
}

void warn_of_missing_numbers(Result& result) {
  const std::uint64_t counted = result.paths - result.failed_paths;
  if (counted == 0) {
    result.warnings.emplace_back("no path was counted: there are no estimates");
    return;
  }
  warn_of_count(result, 0, "there is no estimate");
  if (counted == 1) {
    result.warnings.emplace_back("only one path was counted: there are no error bars");
    return;
  }
  warn_of_count(result, 1, "there is no error bar");
  if (result.paths == 2 && !result.tallies.empty()) {
    result.warnings.emplace_back("tallies have no error bars under three paths");
  }
}

}  // namespace

Result summarise(const LoweredModel& model, const Totals& totals, const std::vector<double>& tally_scales) {
  Result result;
  result.paths = totals.paths;
  result.failed_paths = totals.failed_paths;
  result.confidence = model.run.confidence;
  result.parameters = model.parameters;
  result.warnings = model.warnings;
  result.execution.steps = totals.steps;

  Estimator estimator(result.confidence);
  const Moments no_values;
  for (const OutputLayout& layout : model.outputs) {
    OutputResult& output = result.outputs.emplace_back(OutputResult{layout.name, layout.times});
    for (int i = 0; i < layout.columns(); ++i) {
      output.estimates.push_back(
          estimator(totals.columns.empty() ? no_values : totals.columns[layout.first_column + i]));
    }
  }
  const TallySums no_weights;
  for (std::size_t i = 0; i < model.tallies.size(); ++i) {
    TallyEstimate bins =
        estimate_tally(totals.tallies.empty() ? no_weights : totals.tallies[i], model.program.tally_sizes[i],
                       tally_scales[i], totals.paths, totals.failed_paths);
    result.tallies.push_back({model.tallies[i], std::move(bins.mean), std::move(bins.standard_error)});
  }
  warn_of_missing_numbers(result);
  return result;
}

}  // namespace mcsim
