#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/html/chart.hpp"
#include "engine/report/html/figures.hpp"
#include "engine/report/html/markup.hpp"
#include "engine/report/html/sections.hpp"
#include "engine/result/statistics.hpp"

namespace mcsim::report {
namespace {

constexpr std::size_t kMostConvergenceFigures = 6, kMostHistogramTimes = 4, kMostListedTimes = 6;

std::string last_label(const OutputResult& output) {
  return column_label(output.name, output.times, output.estimates.size() - 1);
}

/// Calls visit(output, details) with the details of each output's last column.
template <class Visit>
void for_each_detailed(const Result& result, const Visit& visit) {
  for (const OutputResult& output : result.outputs) {
    if (!output.details.empty()) visit(output, output.details.back());
  }
}

Row estimate_cells(Row labels, const Estimate& e) {
  return with_regression_error(with_mean(std::move(labels), e), e.regression_error);
}

Row mean_row(const Result& result, const OutputResult& output, std::size_t column) {
  const Estimate& e = output.estimates[column];
  const auto bound = [&](double x) { return std::isnan(x) ? "" : bound_text(x, e); };
  const double gain = output.details.empty() ? kMissing : output.details[column].gain.value_or(kMissing);
  Row row = estimate_cells({column_label(output.name, output.times, column)}, e);
  row.insert(row.end(), {rounded_to_error(e.sd, std::max(e.standard_error, e.sd / 100)), bound(e.min), bound(e.max),
                         e.count == result.paths - result.failed_paths ? "" : with_separators(e.count),
                         std::isnan(gain) ? "" : fmt::format("{:.3g}", gain)});
  return row;
}

std::string result_tables(const Result& result) {
  const std::string interval = interval_heading(result);
  std::vector<Row> means = {
      {"output", "mean", "std error", interval, kRegressionHeading, "sd", "min", "max", "paths counted", "gain"}};
  for (const OutputResult& output : result.outputs) {
    const std::size_t columns = output.estimates.size();
    for (std::size_t i = columns <= kMostListedTimes ? 0 : columns - 1; i < columns; ++i)
      means.push_back(means.size() > kMostTableRows ? Row() : mean_row(result, output, i));
  }
  std::vector<Row> derived = {{"derived", "value", "std error", interval, kRegressionHeading}};
  for (const DerivedResult& value : result.derived)
    derived.push_back(estimate_cells({excerpt(value.name)}, value.estimate));
  return table(means) + table(derived);
}

Gallery histograms(const Result& result) {
  Gallery gallery;
  for_each_detailed(result, [&](const OutputResult& output, const Details& details) {
    for (const std::size_t i : thinned(details.histogram ? output.details.size() : 0, kMostHistogramTimes))
      gallery.add([&] { return histogram_figure(output, i); });
  });
  return gallery;
}

std::string tails(const Result& result) {
  std::vector<Row> rows = {{"output", "statistic", "value", interval_heading(result), kRegressionHeading}};
  for_each_detailed(result, [&](const OutputResult& output, const Details& details) {
    for_each_tail(details, [&](const std::string& kind, const LevelEstimate& e) {
      rows.push_back(
          with_regression_error({last_label(output), percent(e.p) + " " + kind,
                                 rounded_to_error(e.value, rough_error(e)), interval_text(e.ci, rough_error(e))},
                                e.regression_error));
    });
  });
  return table(rows, 2);
}

std::string rare_event(const Result& result) {
  if (!result.rare) return {};
  return table(rare_rows(result), 2) +
         note(
             "Paths were sent to the event, with weights. So many hits of plain paths as the effective sample size "
             "would give the same sampling error. Plain paths would take the gain times the steps, learning included.");
}

std::string contributions(const Result& result) {
  constexpr std::size_t kMostElements = 100;
  std::string html;
  for_each_split_tail(result, [&](const OutputResult& output, const LevelEstimate& tail_mean) {
    const std::vector<Row> rows = contribution_rows(result, output, tail_mean, kMostElements);
    html += table(rows) + note(thinning_note(rows.size() - 1, tail_mean.contributions.size(), "elements: the largest"));
  });
  return html;
}

Gallery series(const Result& result) {
  Gallery gallery;
  for (const OutputResult& output : result.outputs) {
    if (output.times.size() > 1) gallery.add([&] { return fan_figure(result, output); });
  }
  return gallery;
}

Gallery vectors(const Result& result) {
  constexpr std::ptrdiff_t kLeastElements = 4;
  const auto stem = [](const OutputResult& output) { return output.name.substr(0, output.name.find('[')); };
  Gallery gallery;
  for (auto first = result.outputs.begin(), end = first; first != result.outputs.end(); first = end) {
    end = std::find_if(first, result.outputs.end(), [&](const OutputResult& o) { return stem(o) != stem(*first); });
    if (end - first >= kLeastElements && first->times.empty())
      gallery.add([&] { return vector_figure(result, stem(*first), {first, end}); });
  }
  return gallery;
}

Gallery tallies(const Result& result) {
  Gallery gallery;
  for (const TallyResult& tally : result.tallies) gallery.add([&] { return tally_figure(tally); });
  return gallery;
}

std::string sensitivities(const Result& result) {
  Gallery gallery;
  std::vector<Row> rows = {
      {"of", "to", "method", "derivative", "std error", interval_heading(result), kRegressionHeading}};
  for_each_detailed(result, [&](const OutputResult& output, const Details& details) {
    std::vector<BarGroup> groups;
    for (const auto& [key, method, estimate] : details.sensitivities) {
      groups.push_back({key, {estimate}});
      rows.push_back(estimate_cells({last_label(output), excerpt(key), excerpt(method)}, estimate));
    }
    if (groups.empty()) return;
    gallery.add([&] { return bar_figure(last_label(output), "derivative of the mean, per unit", groups); });
  });
  for (const StatisticView<const Result>& of : statistics_of(result)) {
    if (of.index + 1 < of.times) continue;
    for (const auto& [key, method, estimate] : of.sensitivities)
      rows.push_back(estimate_cells({of.label(), excerpt(key), excerpt(method)}, estimate));
  }
  return gallery.html() + table(rows, 3);
}

std::string levels(const Result& result) {
  Gallery gallery;
  std::vector<Row> rows = {{"output", "level", "dt", "paths", "mean", "std error", interval_heading(result)}};
  for_each_detailed(result, [&](const OutputResult& output, const Details& details) {
    if (!details.levels.empty()) gallery.add([&] { return level_figure(last_label(output), details); });
    for (int level = 0; const auto& [dt, e] : details.levels)
      rows.push_back(with_mean({last_label(output), std::to_string(level++), brief(dt), with_separators(e.count)}, e));
  });
  return gallery.html() + table(rows);
}

std::string step_bias(const Result& result) {
  std::vector<Row> rows = {{"output", "change at half the step", "step error", "sampling error"}};
  for_each_detailed(result, [&](const OutputResult& output, const Details& details) {
    if (const auto& bias = details.step_bias) {
      const double error = output.estimates.back().standard_error;
      rows.push_back({last_label(output), with_error(bias->gap.mean, bias->gap.standard_error),
                      with_error(bias->error, bias->standard_error), rounded_to_error(error, error)});
    }
  });
  if (rows.size() == 1) return {};
  return table(rows) + note("The step error is how far the mean lies above that of an infinitely fine grid.");
}

std::string convergence(const Result& result) {
  const std::size_t shown = std::min(result.outputs.size(), kMostConvergenceFigures);
  Gallery gallery;
  for (std::size_t i = 0; i < shown; ++i) gallery.add([&] { return convergence_figure(result, result.outputs[i]); });
  const std::string html = gallery.html();
  return html.empty() ? "" : html + note(thinning_note(shown, result.outputs.size(), "outputs: the first"));
}

}  // namespace

std::string sections_of(const Result& result) {
  Gallery plots;
  for (const auto draw : {series, histograms, vectors, tallies}) plots.append(draw(result));
  return fit_section(result) + section("Results", result_tables(result)) + decision_section(result) +
         section("Rare event", rare_event(result)) + section("Plots", plots.html()) +
         section("Quantiles and tails", tails(result)) + section("Contributions", contributions(result)) +
         section("Sensitivities", sensitivities(result)) + section("Levels", levels(result)) +
         section("Step bias", step_bias(result)) + section("Convergence", convergence(result));
}

}  // namespace mcsim::report
