#include "engine/report/text/table_parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/result/statistics.hpp"

namespace mcsim {
namespace {

/// Calls visit(label, details) for each scalar, and for the times of each series that its own table shows.
template <class Visit>
void for_each_shown(const Result& result, const Visit& visit) {
  for (const OutputResult& output : result.outputs) {
    if (output.details.empty()) continue;
    for (const std::size_t i : rows_to_show(output.details.size())) {
      visit(excerpt(output.name) + (output.times.empty() ? "" : fmt::format(" at {:.10g}", output.times[i])),
            output.details[i]);
    }
  }
}

/// The last column is for regression errors, and is shown only if a row has one.
std::string block_with_regression_errors(std::vector<Row> rows, std::size_t text_columns = 1) {
  if (std::all_of(rows.begin() + 1, rows.end(), [](const Row& row) { return row.back().empty(); })) {
    for (Row& row : rows) row.pop_back();
  }
  return block_of(rows, text_columns);
}

std::string tail_table(const Result& result) {
  std::vector<Row> rows = {{"output", "statistic", "value", interval_heading(result), kRegressionHeading}};
  for (const OutputResult& output : result.outputs) {
    if (!output.times.empty() || output.details.empty()) continue;
    for_each_tail(output.details[0], [&](const char* kind, const LevelEstimate& e) {
      rows.push_back(
          with_regression_error({excerpt(output.name), fmt::format("{} {}", kind, e.p),
                                 rounded_to_error(e.value, rough_error(e)), interval_text(e.ci, rough_error(e))},
                                e.regression_error));
    });
  }
  return block_with_regression_errors(rows, 2);
}

/// Has a row for each time, with the digits that the intervals warrant.
std::string band_table(const OutputResult& output) {
  if (output.times.empty() || output.details.empty()) return {};
  std::vector<Row> rows = {{excerpt(output.name) + " at t"}};
  for_each_tail(output.details[0],
                [&](const char* kind, const LevelEstimate& e) { rows[0].push_back(fmt::format("{} {}", kind, e.p)); });
  if (rows[0].size() == 1) return {};
  for (const std::size_t i : rows_to_show(output.times.size())) {
    Row& row = rows.emplace_back(Row{fmt::format("{:.10g}", output.times[i])});
    for_each_tail(output.details[i], [&](const char* /*kind*/, const LevelEstimate& e) {
      row.push_back(rounded_to_error(e.value, rough_error(e)));
    });
  }
  return block_of(rows);
}

std::string sensitivity_table(const Result& result) {
  std::vector<Row> rows = {
      {"sensitivity of", "to", "method", "mean", "std error", interval_heading(result), kRegressionHeading}};
  const auto add = [&](const std::string& label, const SensitivityEstimate& e) {
    rows.push_back(with_regression_error(with_mean({label, excerpt(e.key), excerpt(e.method)}, e.estimate),
                                         e.estimate.regression_error));
  };
  for_each_shown(result, [&](const std::string& label, const Details& details) {
    for (const SensitivityEstimate& e : details.sensitivities) add(label, e);
  });
  for (const StatisticView<const Result>& of : statistics_of(result)) {
    if (of.sensitivities.empty() || std::ranges::count(rows_to_show(of.times), of.index) == 0) continue;
    for (const SensitivityEstimate& e : of.sensitivities) add(of.label(), e);
  }
  return block_with_regression_errors(rows, 3);
}

std::string step_gap_table(const Result& result) {
  std::vector<Row> rows = {{"change at half the step", "mean", "std error", interval_heading(result)}};
  for_each_shown(result, [&](const std::string& label, const Details& details) {
    if (details.step_bias) rows.push_back(with_mean({label}, details.step_bias->gap));
  });
  return block_of(rows);
}

std::string derived_table(const Result& result) {
  std::vector<Row> rows = {{"derived", "value", "std error", interval_heading(result), kRegressionHeading}};
  for (const auto& [name, e, sensitivities] : result.derived)
    rows.push_back(with_regression_error(with_mean({excerpt(name)}, e), e.regression_error));
  return block_with_regression_errors(rows);
}

/// Joins neighbouring bins until they fit. A sum of weights says little, so it is shown over the `paths` that count.
std::string histogram_table(const std::string& label, const HistogramResult& histogram, double paths) {
  constexpr std::size_t kLongestBar = 40;
  const std::size_t bins = histogram.counts.size();
  const std::size_t stride = (bins + kMostRows - 1) / kMostRows;
  std::vector<std::pair<std::string, double>> lines = {{"below", histogram.below}};
  for (std::size_t i = 0; i < bins; i += stride) {
    const std::size_t end = std::min(i + stride, bins);
    lines.emplace_back(fmt::format("[{:.8g}, {:.8g})", histogram.edges[i], histogram.edges[end]),
                       std::accumulate(&histogram.counts[i], histogram.counts.data() + end, 0.0));
  }
  lines.emplace_back("above", histogram.above);
  double most = std::numeric_limits<double>::min();
  for (const auto& line : lines) most = std::max(most, line.second);
  std::vector<Row> rows = {{label, "", histogram.is_weighted ? "weighted share" : "count"}};
  for (const auto& [span, count] : lines) {
    rows.push_back({span, std::string(std::lround(std::fmax(count, 0.0) / most * kLongestBar), '#'),
                    histogram.is_weighted ? fmt::format("{:.3g}", count / paths)
                                          : with_separators(static_cast<std::uint64_t>(count))});
  }
  return block_of(rows, 2) + (stride > 1 ? fmt::format("({} bins to a row; --json and -o give each)\n", stride) : "");
}

std::string level_table(const std::string& label, const Details& details) {
  std::vector<Row> rows = {{label + " at level", "dt", "paths", "mean", "std error", "sd"}};
  for (const auto& [dt, e] : details.levels) {
    rows.push_back({std::to_string(rows.size() - 1), fmt::format("{:.4g}", dt), with_separators(e.count),
                    rounded_to_error(e.mean, e.standard_error), rounded_to_error(e.standard_error, e.standard_error),
                    rounded_to_error(e.sd, e.sd / 10)});
  }
  return block_of(rows) + fmt::format("(the remaining bias is about {})\n",
                                      rounded_to_error(details.remaining_bias, details.remaining_bias));
}

}  // namespace

std::string block_of(const std::vector<Row>& rows, std::size_t text_columns) {
  return rows.size() > 1 ? "\n" + aligned(rows, text_columns) : "";
}

std::vector<std::size_t> rows_to_show(std::size_t size) {
  const std::size_t stride = std::max<std::size_t>(1, (size + kMostRows - 3) / (kMostRows - 1));
  std::vector<std::size_t> shown;
  for (std::size_t i = 0; i + 1 < size; i += stride) shown.push_back(i);
  shown.push_back(size - 1);
  return shown;
}

std::string note_on_omitted(std::size_t shown, std::size_t size, std::string_view what) {
  return shown == size ? ""
                       : fmt::format("({} of {} {}; --json and -o give all)\n", shown, with_separators(size), what);
}

double rough_error(const LevelEstimate& e) {
  const double width = e.ci[1] - e.ci[0];
  return (std::isnan(width) ? 2 * std::fmin(e.ci[1] - e.value, e.value - e.ci[0]) : width) / 4;
}

const char* status_words(Status status) {
  return std::array{"", "interrupted", "time limit", "not converged"}[static_cast<int>(status)];
}

std::string interval_heading(const Result& result) { return fmt::format("{:.10g}% interval", 100 * result.confidence); }

std::string interval_text(const std::array<double, 2>& ci, double error) {
  if (std::isnan(ci[0]) && std::isnan(ci[1])) return "-";
  const double unit = error > 0 ? error : std::fmax(0.0, (ci[1] - ci[0]) / 2);
  return fmt::format("[{}, {}]", rounded_to_error(ci[0], unit), rounded_to_error(ci[1], unit));
}

Row with_mean(Row row, const Estimate& e) {
  const double error = e.standard_error;
  row.insert(row.end(), {rounded_to_error(e.mean, error), rounded_to_error(error, error), interval_text(e.ci, error)});
  return row;
}

Row with_regression_error(Row row, double error) {
  row.push_back(error > 0 ? rounded_to_error(error, error) : "");
  return row;
}

std::string bound_text(double bound, const Estimate& e) {
  const std::string rounded = rounded_to_error(bound, e.sd / 100);
  const std::string whole = rounded_to_error(bound, 0);
  return whole.size() < rounded.size() ? whole : rounded;
}

std::string detail_tables(const Result& result) {
  std::string text = tail_table(result) + contribution_tables(result);
  for (const OutputResult& output : result.outputs) text += band_table(output);
  text += derived_table(result) + sensitivity_table(result) + step_gap_table(result);
  // A series shows only its last time. The files have the others.
  for (const OutputResult& output : result.outputs) {
    if (output.details.empty()) continue;
    const Details& last = output.details.back();
    const std::string label =
        excerpt(output.name) + (output.times.empty() ? "" : fmt::format(" at {:.10g}", output.times.back()));
    if (last.histogram && output.estimates.back().count > 0)
      text += histogram_table(label, *last.histogram, static_cast<double>(output.estimates.back().count));
    if (!last.levels.empty()) text += level_table(label, last);
  }
  return text;
}

}  // namespace mcsim
