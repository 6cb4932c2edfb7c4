// The table of a sweep.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/text/table_parts.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kMostPointsInFull = 100;
constexpr std::size_t kMostTableOutputs = 6;

/// Tells whether the interval is open, or far wider than the standard error suggests at any usual confidence.
bool is_error_misleading(const Estimate& e) {
  constexpr double kWideErrors = 12;
  return e.standard_error >= 0 && !(e.ci[1] - e.ci[0] <= kWideErrors * e.standard_error);
}

std::string plus_or_minus(double mean, double error) {
  return rounded_to_error(mean, error) + (std::isnan(mean) ? "" : " +- " + rounded_to_error(error, error));
}

std::string mean_cell(const Estimate& e) {
  const double error = e.standard_error;
  if (std::isnan(e.mean) || !is_error_misleading(e)) return plus_or_minus(e.mean, error);
  return rounded_to_error(e.mean, error) + " in " +
         (std::isnan(e.ci[0]) && std::isnan(e.ci[1]) ? "[-, -]" : interval_text(e.ci, error));
}

/// Returns a heading, and the mean with its error, for each output and derived value. A series shows its last time.
/// A rare output whose event was not found says so, since its mean of 0 is no estimate.
/// The output of decisions also has its dual bound, and the interval that covers its optimum.
std::vector<std::pair<std::string, std::string>> table_cells(const Result& point) {
  std::vector<std::pair<std::string, std::string>> cells;
  const auto add = [&](const std::string& heading, const Estimate& e) { cells.emplace_back(heading, mean_cell(e)); };
  for (const OutputResult& output : point.outputs) {
    const std::string name = excerpt(output.name);
    const Estimate& e = output.estimates.back();
    if (const Dual* dual = dual_of(output)) {
      cells.emplace_back(name, plus_or_minus(e.mean, e.standard_error));
      cells.emplace_back(name + " (dual bound)",
                         std::isnan(dual->mean) ? "none" : plus_or_minus(dual->mean, dual->standard_error));
      cells.emplace_back(name + " (optimum)", interval_text(e.ci, e.standard_error));
    } else if (point.rare && point.rare->output == output.name && std::isnan(e.standard_error)) {
      cells.emplace_back(name, "not found");
    } else {
      add(name + (output.times.empty() ? "" : " (last)"), e);
    }
  }
  for (const DerivedResult& value : point.derived) add(excerpt(value.name), value.estimate);
  return cells;
}

std::string points_table(const SweepResult& sweep) {
  std::vector<std::size_t> shown = rows_to_show(sweep.points.size());
  if (sweep.points.size() <= kMostPointsInFull) {
    shown.clear();
    while (shown.size() < sweep.points.size()) shown.push_back(shown.size());
  }
  std::vector<Row> rows = {{"point"}};
  for (const std::string& name : sweep.swept) rows[0].push_back(excerpt(name));
  const std::size_t first_output = rows[0].size();
  bool has_more_outputs = false;
  std::string about_optimum;
  for (const std::size_t i : shown) {
    const SweptPoint& point = sweep.points[i];
    Row row = {std::to_string(point.index)};
    for (const std::string& name : sweep.swept) {
      const ParameterValue& value = point.parameter(name);
      const bool is_number = value.shape.empty() && !std::isnan(value.values[0]);
      row.push_back(is_number ? fmt::format("{:.14g}", value.values[0]) : excerpt(value_json(value), 30));
    }
    if (!point.error.empty()) row.emplace_back("failed");
    if (std::ranges::any_of(point.result.outputs, dual_of)) {
      about_optimum = fmt::format("(the optimum has a {}, which is open where there is no dual bound)\n",
                                  interval_heading(point.result));
    }
    for (const auto& [heading, cell] : table_cells(point.result)) {
      const std::size_t column =
          std::find(rows[0].begin() + std::ssize(sweep.swept) + 1, rows[0].end(), heading) - rows[0].begin();
      has_more_outputs = has_more_outputs || column == first_output + kMostTableOutputs;
      if (column == first_output + kMostTableOutputs) continue;
      if (column == rows[0].size()) rows[0].push_back(heading);
      row.resize(std::max(row.size(), column + 1));
      row[column] = cell;
    }
    rows.push_back(std::move(row));
  }
  for (Row& row : rows) row.resize(std::max(rows[0].size(), first_output + 1));
  return "\n" + aligned(rows) + note_on_omitted(shown.size(), sweep.points.size(), "points") + about_optimum +
         (has_more_outputs ? "(--json and -o give the other outputs)\n" : "");
}

}  // namespace

std::string table_of(const SweepResult& sweep) {
  std::string text = sweep.name.empty() ? "" : excerpt(sweep.name, 100) + "\n";
  if (sweep.points.size() < sweep.size) text += with_separators(sweep.points.size()) + " of ";
  text += fmt::format("{}, seed {}", count_of_points(sweep.size), sweep.seed);
  if (sweep.failed_points() > 0) text += fmt::format(", {} failed", with_separators(sweep.failed_points()));
  if (overview(sweep).status == Status::TimeLimit) text += " (some ended at the time limit)";
  text += sweep.interrupted ? " (interrupted)\n" : "\n";
  if (sweep.points.empty()) return text;
  std::uint64_t paths = 0;
  for (const SweptPoint& point : sweep.points.heads()) paths += point.result.paths;
  return text + points_table(sweep) +
         fmt::format("\nMeans with their standard errors. {} paths in {}\n", with_separators(paths),
                     readable_duration(sweep.execution.total_seconds));
}

}  // namespace mcsim
