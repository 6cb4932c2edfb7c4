#include "engine/result/sweep_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/readable.hpp"

namespace mcsim {

std::uint64_t SweepResult::failed_points() const {
  return std::ranges::count_if(points.entries(), &SweptPoints::Entry::has_failed);
}

SweptPoint finished_point(std::uint64_t index, const std::vector<ParameterValue>& swept, Result result) {
  std::string().swap(result.name);
  const Execution whole = std::exchange(result.execution, Execution());
  result.execution.steps = whole.steps;
  result.execution.private_steps = whole.private_steps;
  for (ParameterValue& parameter : result.parameters) {
    parameter.temps = std::vector<int>();
    if (!is_long(parameter)) continue;
    parameter.hash = hash_of(parameter);
    const bool is_swept = std::ranges::count(swept, parameter.name, &ParameterValue::name) > 0;
    if (!is_swept) parameter.values = std::vector<double>();
  }
  return {index, std::move(result)};
}

SweptPoint failed_point(std::uint64_t index, const std::vector<ParameterValue>& swept, std::string error) {
  SweptPoint point = finished_point(index, swept, {.parameters = swept});
  point.error = std::move(error);
  return point;
}

void check_swept(const SweepResult& sweep) {
  for (const SweptPoint& point : sweep.points.heads()) {
    for (const std::string& name : sweep.swept) point.parameter(name);
  }
}

std::vector<std::string> warnings_of(const SweepResult& sweep) {
  constexpr std::size_t kMostWarnings = 10;
  std::vector<std::string> texts;
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> seen;  // It holds the first point and a count.
  const auto add = [&](const std::string& text, std::uint64_t index) {
    if (seen.try_emplace(text, index, 0).first->second.second++ == 0) texts.push_back(text);
  };
  const std::vector<SweptPoints::Entry>& entries = sweep.points.entries();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].has_failed)
      add(" failed: " + sweep.points.fetch(i, SweptPoints::Part::Head)->error, entries[i].index);
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!entries[i].has_warnings) continue;
    const auto point = sweep.points.fetch(i, SweptPoints::Part::Head);
    for (const std::string& warning : point->result.warnings) add(": " + warning, point->index);
  }
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < std::min(texts.size(), kMostWarnings); ++i) {
    const auto [first, count] = seen[texts[i]];
    warnings.push_back(
        fmt::format("point {}{}{}", first, count > 1 ? fmt::format(" and {} more", count - 1) : "", texts[i]));
  }
  if (texts.size() > warnings.size()) {
    warnings.push_back(fmt::format("the result file has {} more, each with its point", texts.size() - warnings.size()));
  }
  return warnings;
}

std::string count_of_points(std::uint64_t count) {
  return with_separators(count) + (count == 1 ? " point" : " points");
}

}  // namespace mcsim
