// Histograms and tallies.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/html/chart.hpp"
#include "engine/report/html/figures.hpp"
#include "engine/report/html/markup.hpp"
#include "engine/report/text/text.hpp"

namespace mcsim::report {
namespace {

constexpr std::size_t kMostBars = 200, kMostMapCells = 50;
constexpr double kRoomForLabels = 1.2;

std::size_t pool_size(std::size_t bins, std::size_t most) { return (bins + most - 1) / most; }

/// Log if most of the bins that hold anything would be under a hundredth of the tallest.
Scale::Kind kind_for_bins(const Values& heights) {
  double tallest = 0;
  for (const double height : heights) {
    if (height < 0) return Scale::Kind::Linear;
    tallest = std::fmax(tallest, height);
  }
  const auto filled = std::ranges::count_if(heights, [](double h) { return h > 0; });
  const auto visible = std::ranges::count_if(heights, [&](double h) { return h > tallest / 100; });
  return 2 * visible <= filled ? Scale::Kind::Log : Scale::Kind::Linear;
}

std::string span_text(double low, double high) {
  const auto bound = [&](double x) {
    const std::string exact = fmt::format("{:.15g}", x);
    const std::string rounded = rounded_to_error(x, (high - low) / 10);
    return exact.size() <= rounded.size() ? exact : rounded;
  };
  return bound(low) + " to " + bound(high);
}

/// Bins as they are drawn. A bar that pools several has their average, and no error, since theirs are correlated.
struct Bars {
  Bars(const Values& all_edges, std::span<const double> values, std::span<const double> all_errors)
      : pool(pool_size(values.size(), kMostBars)), edges{all_edges[0]} {
    for (std::size_t i = 0; i < values.size(); i += pool) {
      const std::span<const double> part = values.subspan(i, std::min(pool, values.size() - i));
      edges.push_back(all_edges[i + part.size()]);
      heights.push_back(static_cast<double>(std::accumulate(part.begin(), part.end(), 0.0L) / part.size()));
      errors.push_back(pool == 1 ? all_errors[i] : kMissing);
    }
  }

  /// The y axis reaches `headroom` times the tallest bar.
  Chart chart(const std::string& x_title, const std::string& y_title, double headroom = 1) const {
    const Scale::Kind kind = kind_for_bins(heights);
    Values reach = joined({heights, {0}});
    for (std::size_t i = 0; i < heights.size(); ++i)
      reach.insert(reach.end(), {heights[i] + errors[i], std::fmax(heights[i], 0) * headroom});
    // One bin alone would fill the plot.
    const double room = heights.size() == 1 ? 3 * (edges[1] - edges[0]) : 0;
    Chart chart({x_title, {edges.front() - room, edges.front(), edges.back(), edges.back() + room}},
                {y_title, reach, kind, Scale::Ends::Padded});
    for (std::size_t i = 0; i < heights.size(); ++i) {
      chart.bar(edges[i], edges[i + 1], heights[i]);
      chart.whisker(std::midpoint(edges[i], edges[i + 1]), {heights[i] - errors[i], heights[i] + errors[i]}, "#1d3c55");
    }
    return chart;
  }

  void add_tips(Chart& chart) const {
    for (std::size_t i = 0; i < heights.size(); ++i)
      chart.strip(edges[i], edges[i + 1], span_text(edges[i], edges[i + 1]) + "\n" + with_error(heights[i], errors[i]));
  }

  std::string caption() const {
    return pool > 1 ? fmt::format("Each bar is the average of {} bins. ", with_separators(pool))
                    : "Whiskers are one standard error. ";
  }

  std::size_t pool;
  Values edges, heights, errors;
};

std::string map_figure(const TallyResult& tally, const std::string& caption) {
  struct Cell {
    std::array<double, 2> x, y;
    double error;
  };
  const Values x = edges_of(tally.layout.axes[0]);
  const Values y = edges_of(tally.layout.axes[1]);
  const std::size_t columns = x.size() - 1;
  const std::size_t rows = y.size() - 1;
  const std::size_t wide = pool_size(columns, kMostMapCells);
  const std::size_t tall = pool_size(rows, kMostMapCells);
  std::vector<Cell> cells;
  Values means;
  for (std::size_t i = 0; i < columns; i += wide) {
    for (std::size_t j = 0; j < rows; j += tall) {
      const std::size_t i_end = std::min(i + wide, columns);
      const std::size_t j_end = std::min(j + tall, rows);
      long double sum = 0;
      for (std::size_t k = i; k < i_end; ++k)
        sum = std::accumulate(&tally.mean[k * rows + j], &tally.mean[k * rows + j_end], sum);
      means.push_back(static_cast<double>(sum / ((i_end - i) * (j_end - j))));
      cells.push_back(
          {{x[i], x[i_end]}, {y[j], y[j_end]}, wide * tall == 1 ? tally.standard_error[i * rows + j] : kMissing});
    }
  }
  const Scale colours("mean per path", means, kind_for_bins(means));
  Chart chart({"first coordinate", x}, {"second coordinate", y}, colours);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    chart.cell(cell.x, cell.y, means[i] == 0 ? kMissing : colours.share(means[i]),
               fmt::format("{}, {}\n{}", span_text(cell.x[0], cell.x[1]), span_text(cell.y[0], cell.y[1]),
                           with_error(means[i], cell.error)));
  }
  if (std::ranges::count(means, 0.0) > 0) chart.legend("nothing scored", "#dcdfe4");
  return chart.figure(
      "Tally " + excerpt(tally.layout.name),
      (wide * tall > 1 ? fmt::format("Each cell is the average of {} × {} bins. ", wide, tall) : "") + caption);
}

/// Sums a tally of three axes along the last. The sums have no errors, since those of the bins are correlated.
TallyResult seen_from_above(const TallyResult& tally) {
  TallyResult map{tally.layout};
  const int depth = map.layout.axes.back().bins;
  map.layout.axes.pop_back();
  for (auto first = tally.mean.begin(); first + 1 != tally.mean.end(); first += depth) {
    map.mean.push_back(std::accumulate(first, first + depth, 0.0));
  }
  map.mean.push_back(tally.mean.back());
  map.standard_error.assign(map.mean.size(), kMissing);
  return map;
}

}  // namespace

std::string percent(double p) { return fmt::format("{:.10g}%", 100 * p); }

std::string histogram_figure(const OutputResult& output, std::size_t column) {
  const Details& details = output.details[column];
  const Estimate& estimate = output.estimates[column];
  if (!details.histogram || details.histogram->counts.empty() || estimate.count == 0) return {};
  const HistogramResult& histogram = *details.histogram;
  const auto share = [&](auto count) { return static_cast<double>(count) / static_cast<double>(estimate.count); };
  Values shares(histogram.counts.size());
  Values errors(shares.size());
  std::ranges::transform(histogram.counts, shares.begin(), share);
  std::ranges::transform(histogram.standard_errors, errors.begin(), share);
  const Bars bars(histogram.edges, shares, errors);
  Chart chart =
      bars.chart(excerpt(output.name), histogram.is_weighted ? "weighted share in a bin" : "share of paths in a bin",
                 kRoomForLabels);

  std::string caption = bars.caption();
  for (const auto& [count, side] : {std::pair(histogram.below, "below"), {histogram.above, "above"}}) {
    if (count > 0)
      caption += fmt::format("{:.3g}% of the {} {} the range. ", 100 * share(count),
                             histogram.is_weighted ? "weight lies" : "paths lie", side);
  }
  std::vector<std::pair<double, std::string>> marks;
  const auto add_mark = [&](const std::string& name, double value, double error) {
    const std::string label = name + " " + rounded_to_error(value, error);
    if (value < bars.edges.front() || value > bars.edges.back()) caption += "Off the axis: " + label + ". ";
    if (value >= bars.edges.front() && value <= bars.edges.back()) marks.emplace_back(value, label);
  };
  add_mark("mean", estimate.mean, estimate.standard_error);
  for (const std::size_t i : thinned(details.quantiles.size(), 11)) {
    const LevelEstimate& quantile = details.quantiles[i];
    add_mark(percent(quantile.p) + ":", quantile.value, rough_error(quantile));
  }
  std::ranges::sort(marks);
  for (const auto& [value, label] : marks) chart.marker(value, label, label.starts_with("mean") ? "#222222" : kOrange);
  if (!details.quantiles.empty()) chart.legend("quantiles", kOrange);
  bars.add_tips(chart);
  return chart.figure("Distribution of " + column_label(output.name, output.times, column), caption);
}

std::string tally_figure(const TallyResult& tally) {
  const std::string outside =
      fmt::format("Outside the range: {} per path.", with_error(tally.mean.back(), tally.standard_error.back()));
  if (tally.layout.axes.size() == 2) return map_figure(tally, outside);
  if (tally.layout.axes.size() == 3) {
    return map_figure(seen_from_above(tally), "The bins are summed along the third coordinate. " + outside);
  }
  const Bars bars(edges_of(tally.layout.axes[0]), std::span(tally.mean).first(tally.mean.size() - 1),
                  tally.standard_error);
  Chart chart = bars.chart("position", "mean per path in a bin");
  bars.add_tips(chart);
  return chart.figure("Tally " + excerpt(tally.layout.name), bars.caption() + outside);
}

}  // namespace mcsim::report
