// The table of a single run.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/text/table_parts.hpp"
#include "engine/report/text/text.hpp"

namespace mcsim {
namespace {

Row estimate_row(const std::string& label, const OutputResult& output, std::size_t i) {
  static const Details kNoDetails;
  const Estimate& e = output.estimates[i];
  const Details& details = output.details.empty() ? kNoDetails : output.details[i];
  const double error = e.standard_error;
  const auto& bias = details.step_bias;
  return Row({label, rounded_to_error(e.mean, error), rounded_to_error(error, error),
              e.step_error > 0 ? rounded_to_error(e.step_error, error) : "",
              e.regression_error > 0 ? rounded_to_error(e.regression_error, error) : "",
              bias ? rounded_to_error(bias->error, bias->standard_error) : "", interval_text(e.ci, error),
              rounded_to_error(e.sd, std::max(error, e.sd / 100)), bound_text(e.min, e), bound_text(e.max, e),
              with_separators(e.count), details.gain ? gain_text(*details.gain) : ""});
}

/// The `count` column is shown only if a `given` left paths out, and any other only if a row fills it.
std::string estimate_table(const Result& result, const std::string& label, std::vector<Row> rows) {
  rows.insert(rows.begin(), Row{label, "mean", "std error", "step error", kRegressionHeading, "step bias",
                                interval_heading(result), "sd", "min", "max", "count", "gain"});
  for (auto column = std::ssize(rows[0]); column-- > 1;) {
    const std::string usual = rows[0][column] == "count" ? with_separators(result.paths - result.failed_paths) : "";
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return row[column] != usual; })) continue;
    for (Row& row : rows) row.erase(row.begin() + column);
  }
  return block_of(rows);
}

std::string series_table(const Result& result, const OutputResult& output) {
  std::vector<Row> rows;
  for (const std::size_t i : rows_to_show(output.times.size())) {
    rows.push_back(estimate_row(fmt::format("{:.10g}", output.times[i]), output, i));
  }
  std::vector<double> means(output.estimates.size());
  std::ranges::transform(output.estimates, means.begin(), &Estimate::mean);
  return estimate_table(result, excerpt(output.name) + " at t", rows) +
         note_on_omitted(rows.size(), output.times.size(), "times") +
         text_plot("mean of " + excerpt(output.name) + " over t", output.times, means);
}

/// Bins at even distances would say little of a large map, so it shows its largest.
std::vector<std::size_t> bins_to_show(const TallyResult& tally) {
  const std::size_t bins = tally.mean.size() - 1;
  if (tally.layout.axes.size() == 1 || bins <= kMostRows) return rows_to_show(bins);
  std::vector<std::size_t> order(bins);
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + kMostRows, order.end(),
                    [&](std::size_t a, std::size_t b) { return std::abs(tally.mean[a]) > std::abs(tally.mean[b]); });
  order.resize(kMostRows);
  return order;
}

std::string tally_table(const TallyResult& tally) {
  const bool is_map = tally.layout.axes.size() > 1;
  std::vector<std::vector<double>> edges(tally.layout.axes.size());
  std::ranges::transform(tally.layout.axes, edges.begin(), edges_of);
  const auto spans = [&](std::size_t bin) {
    const auto place = place_of(tally.layout, bin);
    std::string text;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      text += fmt::format("{}[{:.8g}, {:.8g})", i > 0 ? " x " : "", edges[i][place[i]], edges[i][place[i] + 1]);
    }
    return text;
  };
  std::vector<Row> rows = {{excerpt(tally.layout.name), "mean per path", "std error"}};
  const auto add = [&](const std::string& label, std::size_t bin) {
    const double error = tally.standard_error[bin];
    rows.push_back({label, rounded_to_error(tally.mean[bin], error), rounded_to_error(error, error)});
  };
  const std::size_t bins = tally.mean.size() - 1;
  const std::vector<std::size_t> shown = bins_to_show(tally);
  for (const std::size_t bin : shown) add(spans(bin), bin);
  add("outside", bins);
  std::vector<double> centres(is_map ? 0 : bins);
  for (std::size_t i = 0; i < centres.size(); ++i) centres[i] = std::midpoint(edges[0][i], edges[0][i + 1]);
  return block_of(rows) + note_on_omitted(shown.size(), bins, is_map ? "bins, the largest" : "bins") +
         text_plot(excerpt(tally.layout.name) + " over the bins' centres", centres, tally.mean);
}

std::string correlation_table(const std::vector<InputCorrelation>& pairs) {
  constexpr std::size_t kMostRows = 10;
  std::vector<Row> rows = {{"inputs", "copula", "Pearson correlation"}};
  for (std::size_t i = 0; i < std::min(pairs.size(), kMostRows); ++i) {
    const InputCorrelation& pair = pairs[i];
    rows.push_back({excerpt(pair.first) + ", " + excerpt(pair.second), fmt::format("{:.4g}", pair.stated),
                    std::isnan(pair.pearson) ? "-" : fmt::format("{:.3f}", pair.pearson)});
  }
  return block_of(rows) + (pairs.size() > kMostRows ? "(the first pairs; --json and -o give more)\n" : "");
}

std::string heading(const Result& result) {
  std::string text = result.name.empty() ? "" : excerpt(result.name, 100) + "\n";
  if (result.fit) text += fit_tables(result);
  if (result.fit && result.outputs.empty()) return text;
  if (result.fit) text += "\nA run at these values, on fresh paths: ";
  text += fmt::format("{} path{}, seed {}", with_separators(result.paths), result.paths == 1 ? "" : "s", result.seed);
  if (result.failed_paths > 0) text += fmt::format(", {} failed and left out", with_separators(result.failed_paths));
  text +=
      std::array{"", ", antithetic pairs", ", Sobol points", ", Latin hypercubes"}[static_cast<int>(result.sampling)];
  if (result.replicates > 0) text += fmt::format(" in {} replicates", result.replicates);
  if (!result.is_refined) text += ", bare scheme: the errors leave out the step error";
  if (result.status != Status::Complete) text += fmt::format(" ({})", status_words(result.status));
  return text + "\n";
}

std::string footing(const Result& result) {
  const Execution& execution = result.execution;
  if (result.paths == 0 || execution.simulate_seconds <= 0) return {};
  const std::string device = excerpt(execution.device.empty() ? execution.backend : execution.device, 10'000);
  // Most of a fit's time goes to paths that its result does not count.
  if (result.fit) return fmt::format("\n{} on {}\n", readable_duration(execution.total_seconds), device);
  // Learning runs paths of its own. Its time overlaps both compiling and simulating, so it is taken from their total.
  const double learning = execution.learning_seconds;
  const double seconds = learning > 0 ? execution.total_seconds - learning : execution.simulate_seconds;
  const auto rate = [&](std::uint64_t count) { return with_prefix(static_cast<double>(count) / seconds); };
  return fmt::format("\n{} on {}: {}{} paths/s{}\n", readable_duration(execution.total_seconds), device,
                     learning > 0 ? readable_duration(learning) + " of learning, then " : "", rate(result.paths),
                     execution.steps > result.paths ? fmt::format(", {} steps/s", rate(execution.steps)) : "");
}

}  // namespace

std::string to_table(FindingsView findings) {
  return findings.visit([](const auto& x) { return table_of(x); });
}

std::string table_of(const Result& result) {
  std::vector<Row> scalars;
  std::string blocks;
  for (const OutputResult& output : result.outputs) {
    if (output.times.empty()) {
      scalars.push_back(estimate_row(excerpt(output.name), output, 0));
    } else {
      blocks += series_table(result, output);
    }
  }
  blocks += detail_tables(result);
  for (const TallyResult& tally : result.tallies) blocks += tally_table(tally);
  blocks += correlation_table(result.correlations);
  return heading(result) + estimate_table(result, "output", std::move(scalars)) + optimum_table(result) +
         block_of(rare_rows(result), 2) + blocks + footing(result);
}

}  // namespace mcsim
