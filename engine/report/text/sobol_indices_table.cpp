// The table of Sobol indices.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/text/table_parts.hpp"
#include "engine/result/sobol_indices.hpp"

namespace mcsim {
namespace {

/// The largest total index comes first. A series shows its last time.
std::string indices_table(const SobolIndices& importance, const OutputIndices& output) {
  const ColumnIndices& column = output.columns.back();
  const std::string title =
      excerpt(output.name) + (output.times.empty() ? "" : fmt::format(" at t = {:.10g}", output.times.back()));
  if (std::isnan(column.total[0].mean)) return "\n" + title + ": no indices\n";
  std::vector<std::size_t> order(importance.factors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return column.total[i].mean; });
  const std::string interval = interval_heading(importance.run);
  std::vector<Row> rows = {{title, "first order", interval, "total", interval}};
  for (const std::size_t i : order) {
    Row& row = rows.emplace_back(Row{"  " + excerpt(importance.factors[i])});
    for (const Estimate& e : {column.first_order[i], column.total[i]}) {
      row.push_back(rounded_to_error(e.mean, e.standard_error));
      row.push_back(interval_text(e.ci, e.standard_error));
    }
  }
  return block_of(rows);
}

}  // namespace

std::string table_of(const SobolIndices& importance) {
  const Result& run = importance.run;
  std::string text = run.name.empty() ? "" : excerpt(run.name, 100) + "\n";
  text += fmt::format("Sobol indices from {} path{} of {} runs each, seed {}{}\n", with_separators(run.paths),
                      run.paths == 1 ? "" : "s", importance.factors.size() + 2, run.seed,
                      run.status == Status::Complete ? "" : " (cut short)");
  for (const OutputIndices& output : importance.outputs) text += indices_table(importance, output);
  return text;
}

}  // namespace mcsim
