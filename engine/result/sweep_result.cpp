#include "engine/result/sweep_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "base/readable.hpp"

namespace mcsim {

void reuse_hashes(std::vector<ParameterValue>& parameters, const std::vector<ParameterValue>& known) {
  for (const ParameterValue& old : known) {
    const auto same = std::ranges::find(parameters, old.name, &ParameterValue::name);
    if (same == parameters.end() || same->values.size() != old.values.size()) continue;
    if (std::memcmp(same->values.data(), old.values.data(), old.values.size() * sizeof(double)) != 0) continue;
    same->hash = old.hash;
  }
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
  struct Shown {
    std::string text;
    std::uint64_t first = 0, others = 0;
  };
  std::vector<Shown> shown;
  std::vector<std::size_t> unshown;  // These texts are only counted, so their hashes stand for them.
  const auto add = [&](const std::string& text, std::uint64_t index) {
    if (const auto same = std::ranges::find(shown, text, &Shown::text); same != shown.end()) {
      ++same->others;
    } else if (shown.size() < kMostWarnings) {
      shown.push_back({text, index});
    } else {
      unshown.push_back(std::hash<std::string>()(text));
    }
  };
  const SweptPoints& points = sweep.points;
  points.entries().for_each([&](const SweptPoints::Entry& entry) {
    if (entry.has_failed) add(" failed: " + points.fetch(entry, SweptPoints::Part::Head)->error, entry.index);
  });
  points.entries().for_each([&](const SweptPoints::Entry& entry) {
    if (!entry.has_warnings) return;
    const auto point = points.fetch(entry, SweptPoints::Part::Head);
    for (const std::string& warning : point->result.warnings) add(": " + warning, entry.index);
  });
  std::vector<std::string> warnings;
  warnings.reserve(shown.size() + 1);
  for (const auto& [text, first, others] : shown) {
    warnings.push_back(fmt::format("point {}{}{}", first, others > 0 ? fmt::format(" and {} more", others) : "", text));
  }
  std::ranges::sort(unshown);
  if (const auto more = std::unique(unshown.begin(), unshown.end()) - unshown.begin(); more > 0) {
    warnings.push_back(fmt::format("the result file has {} more, each with its point", more));
  }
  return warnings;
}

std::string count_of_points(std::uint64_t count) {
  return with_separators(count) + (count == 1 ? " point" : " points");
}

}  // namespace mcsim
