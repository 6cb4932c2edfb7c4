#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/html/curve.hpp"
#include "engine/report/html/markup.hpp"
#include "engine/report/html/sections.hpp"

namespace mcsim::report {
namespace {

std::string index_figure(const SobolIndices& importance, const OutputIndices& output, const std::string& label) {
  const ColumnIndices& column = output.columns.back();
  if (std::isnan(column.total[0].mean)) return {};
  std::vector<BarGroup> groups(importance.factors.size());
  for (std::size_t i = 0; i < groups.size(); ++i)
    groups[i] = {importance.factors[i], {column.first_order[i], column.total[i]}};
  return bar_figure(label, "share of the variance", std::move(groups), {"first order", "total"});
}

/// Shows the factors that matter most at the last time.
std::string index_series_figure(const SobolIndices& importance, const OutputIndices& output) {
  std::vector<std::size_t> factors(importance.factors.size());
  std::iota(factors.begin(), factors.end(), 0);
  std::ranges::stable_sort(factors, std::greater(),
                           [&](std::size_t i) { return std::fmax(output.columns.back().total[i].mean, -1); });
  std::vector<std::size_t> columns = thinned(output.times.size(), kMostCurvePoints);
  std::ranges::stable_sort(columns, {}, [&](std::size_t i) { return output.times[i]; });
  std::vector<Curve> curves(std::min(factors.size(), kColours.size()));
  Values reach = {0, 1};
  for (std::size_t k = 0; k < curves.size(); ++k) {
    for (const std::size_t i : columns) {
      const Estimate& e = output.columns[i].total[factors[k]];
      curves[k].add(
          output.times[i], e.mean, e.ci,
          column_label(importance.factors[factors[k]], output.times, i) + "\n" + with_error(e.mean, e.standard_error));
    }
    reach = joined({reach, curves[k].reach()});
  }
  Chart chart({"time t", output.times}, {"total index", reach, Scale::Kind::Linear, Scale::Ends::Padded});
  for (std::size_t k = 0; k < curves.size(); ++k) {
    curves[k].draw(chart, kColours[k], false);
    chart.legend(excerpt(importance.factors[factors[k]]), kColours[k]);
  }
  return chart.figure(excerpt(output.name) + " over time",
                      thinning_note(curves.size(), factors.size(), "factors") +
                          thinning_note(columns.size(), output.times.size(), "times"));
}

}  // namespace

std::string sections_of(const SobolIndices& importance) {
  const std::string interval = interval_heading(importance.run);
  Gallery gallery;
  std::vector<Row> rows = {{"output", "factor", "first order", interval, "total", interval}};
  for (const OutputIndices& output : importance.outputs) {
    const std::string label = column_label(output.name, output.times, output.columns.size() - 1);
    gallery.add([&] { return index_figure(importance, output, label); });
    if (output.times.size() > 1) gallery.add([&] { return index_series_figure(importance, output); });
    for (std::size_t i = 0; i < importance.factors.size(); ++i) {
      Row& row = rows.emplace_back(Row{label, excerpt(importance.factors[i])});
      for (const Estimate& e : {output.columns.back().first_order[i], output.columns.back().total[i]})
        row.insert(row.end(), {rounded_to_error(e.mean, e.standard_error), interval_text(e.ci, e.standard_error)});
    }
  }
  return section("Sobol indices",
                 note("A factor's first-order index is the share of the variance that it explains alone. Its total "
                      "index adds its interactions with the others. Whiskers are the " +
                      interval + "s, and ± gives the standard error.") +
                     gallery.html() + table(rows, 2));
}

}  // namespace mcsim::report
