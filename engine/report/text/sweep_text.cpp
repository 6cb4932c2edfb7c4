#include "engine/result/sweep_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/hash.hpp"
#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/text/table_parts.hpp"
#include "engine/report/text/text.hpp"
#include "engine/result/json_tree.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kMostSweepWarnings = 10;
constexpr std::size_t kMostPointsInFull = 100;
constexpr std::size_t kMostTableOutputs = 6;

std::string csv_start(std::uint64_t index, const std::vector<ParameterValue>& swept) {
  std::string cells = std::to_string(index) + ",";
  for (const ParameterValue& value : swept) {
    cells += (value.shape.empty() ? csv_number(value.values[0]) : csv_text(value_text(value))) + ",";
  }
  return cells;
}

/// Those of a single run, with the line's end.
std::string run_headings() { return to_csv(Result()); }

Status status_of(const SweepResult& sweep) {
  if (sweep.interrupted) return Status::Interrupted;
  const auto short_one = std::ranges::find_if(sweep.points, [](const auto& p) { return p.status != Status::Complete; });
  return short_one == sweep.points.end() ? Status::Complete : short_one->status;
}

/// The parameters that are not swept, and have one value at all points that ran.
StudyJson common_parameters(const SweepResult& sweep) {
  StudyJson common;
  for (const SweptPoint& point : sweep.points) {
    if (!point.error.empty()) continue;
    const StudyJson own = StudyJson::parse(point.json).at("parameters");
    if (common.is_null()) common = own;
    for (const auto& parameter : own.items()) {
      if (common.contains(parameter.key()) && common[parameter.key()] != parameter.value())
        common.erase(parameter.key());
    }
  }
  if (common.is_null()) return StudyJson::object();
  for (const std::string& name : sweep.swept) common.erase(name);
  return common;
}

/// All of the result file that is the same on every machine, with `points` left empty.
StudyJson sweep_frame(const SweepResult& sweep) {
  Result all{.name = sweep.name, .status = status_of(sweep), .seed = sweep.seed};
  for (const SweptPoint& point : sweep.points) {
    all.paths = std::max(all.paths, point.paths);
    all.failed_paths += point.failed_paths;
  }
  StudyJson frame = StudyJson::parse(to_json(all));
  for (const char* key : {"outputs", "warnings", "digest", "execution"}) frame.erase(key);
  frame["parameters"] = common_parameters(sweep);
  frame["swept"] = sweep.swept;
  frame["size"] = sweep.size;
  frame["failed_points"] = sweep.failed_points();
  frame["points"] = StudyJson::array();
  frame["warnings"] = sweep.warnings;
  for (const std::string& warning : warnings_of(sweep)) frame["warnings"].push_back(warning);
  return frame;
}

double number_in(const StudyJson& json) { return json.is_number() ? json.get<double>() : kMissing; }

/// For each output and derived value: its heading, and its mean with the error. A series shows its last time.
std::vector<std::pair<std::string, std::string>> table_cells(const StudyJson& point) {
  std::vector<std::pair<std::string, std::string>> cells;
  for (const char* section : {"outputs", "derived"}) {
    if (!point.contains(section)) continue;
    for (const auto& entry : point[section].items()) {
      const bool is_series = entry.value().contains("series");
      const StudyJson& estimate = is_series ? entry.value()["series"].back() : entry.value();
      const double error = number_in(estimate["stderr"]);
      std::string cell = rounded_to_error(number_in(estimate["mean"]), error);
      if (estimate["mean"].is_number()) cell += " +- " + rounded_to_error(error, error);
      cells.emplace_back(excerpt(entry.key()) + (is_series ? " (last)" : ""), std::move(cell));
    }
  }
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
  for (const std::size_t i : shown) {
    const StudyJson point = StudyJson::parse(sweep.points[i].json);
    Row row = {std::to_string(sweep.points[i].index)};
    for (const std::string& name : sweep.swept) {
      const StudyJson& value = point.at("parameters").at(name);
      row.push_back(value.is_number() ? fmt::format("{:.14g}", number_in(value)) : excerpt(compact(value), 30));
    }
    if (!sweep.points[i].error.empty()) row.emplace_back("failed");
    for (const auto& [heading, cell] : table_cells(point)) {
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
  return "\n" + aligned(rows) + note_on_omitted(shown.size(), sweep.points.size(), "points") +
         (has_more_outputs ? "(--json and -o give the other outputs)\n" : "");
}

}  // namespace

SweptPoint finished_point(std::uint64_t index, const std::vector<ParameterValue>& swept, const Result& result) {
  SweptPoint point{index,        result.status,       result.missed_precision,
                   result.paths, result.failed_paths, result.execution.steps};
  point.warnings = result.warnings;
  StudyJson own = StudyJson::parse(to_json(result));
  for (const char* key : {"format", "stream", "name", "digest", "execution"}) own.erase(key);
  StudyJson json = {{"point", index}};
  json.update(own);
  point.json = compact(json);

  const std::string start = csv_start(index, swept);
  std::istringstream rows(to_csv(result).substr(run_headings().size()));
  for (std::string row; std::getline(rows, row);) point.csv += start + row + "\n";
  return point;
}

SweptPoint failed_point(std::uint64_t index, const std::vector<ParameterValue>& swept, std::string error) {
  const StudyJson parameters = StudyJson::parse(to_json(Result{.parameters = swept})).at("parameters");
  const std::string json = compact({{"point", index},
                                    {"status", "failed"},
                                    {"parameters", parameters},
                                    {"outputs", StudyJson::object()},
                                    {"error", error}});
  const std::string gaps(std::ranges::count(run_headings(), ','), ',');
  const std::string csv = csv_start(index, swept) + "failed" + gaps + csv_text(error) + "\n";
  return {.index = index, .json = json, .csv = csv, .error = std::move(error)};
}

std::vector<std::string> warnings_of(const SweepResult& sweep) {
  std::vector<std::string> texts;
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> seen;  // the first point, and how many
  const auto add = [&](const std::string& text, const SweptPoint& point) {
    if (seen.try_emplace(text, point.index, 0).first->second.second++ == 0) texts.push_back(text);
  };
  for (const SweptPoint& point : sweep.points) {
    if (!point.error.empty()) add(" failed: " + point.error, point);
  }
  for (const SweptPoint& point : sweep.points) {
    for (const std::string& warning : point.warnings) add(": " + warning, point);
  }
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < std::min(texts.size(), kMostSweepWarnings); ++i) {
    const auto [first, count] = seen[texts[i]];
    warnings.push_back(
        fmt::format("point {}{}{}", first, count > 1 ? fmt::format(" and {} more", count - 1) : "", texts[i]));
  }
  if (texts.size() > warnings.size()) {
    warnings.push_back(fmt::format("the result file has {} more, each with its point", texts.size() - warnings.size()));
  }
  return warnings;
}

// A million points would take gigabytes as a tree, so they go into the frame as text, one to a line.
std::string to_json(const SweepResult& sweep) {
  StudyJson frame = sweep_frame(sweep);
  std::string points;
  Result totals{.execution = sweep.execution};
  for (const SweptPoint& point : sweep.points) {
    points += (points.empty() ? "\n    " : ",\n    ") + point.json;
    totals.execution.steps += point.steps;
  }
  frame["digest"] = hash_text(compact(frame) + points);
  frame["execution"] = StudyJson::parse(to_json(totals)).at("execution");
  std::string text = indented(frame);
  constexpr std::string_view kOpening = "\n  \"points\": [";
  return text.insert(text.find(kOpening) + kOpening.size(), points + "\n  ");
}

std::string to_csv(const SweepResult& sweep) {
  const std::string own = "point," + run_headings().substr(0, run_headings().size() - 1) + ",";
  std::string csv = "point,";
  for (const std::string& name : sweep.swept) {
    csv += (("," + own).find("," + name + ",") == std::string::npos ? name : "parameters." + name) + ",";
  }
  csv += run_headings();
  for (const SweptPoint& point : sweep.points) csv += point.csv;
  return csv;
}

std::string to_table(const SweepResult& sweep) {
  std::string text = sweep.name.empty() ? "" : excerpt(sweep.name, 100) + "\n";
  if (sweep.points.size() < sweep.size) text += with_separators(sweep.points.size()) + " of ";
  text += fmt::format("{}, seed {}", count_of_points(sweep.size), sweep.seed);
  if (sweep.failed_points() > 0) text += fmt::format(", {} failed", with_separators(sweep.failed_points()));
  if (status_of(sweep) == Status::TimeLimit) text += " (some ended at the time limit)";
  text += sweep.interrupted ? " (interrupted)\n" : "\n";
  if (sweep.points.empty()) return text;
  std::uint64_t paths = 0;
  for (const SweptPoint& point : sweep.points) paths += point.paths;
  return text + points_table(sweep) +
         fmt::format("\nMeans with their standard errors. {} paths in {}\n", with_separators(paths),
                     readable_duration(sweep.execution.total_seconds));
}

}  // namespace mcsim
