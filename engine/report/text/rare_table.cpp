// How the paths were sent to a rare event, and the contributions to tail means.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/text/table_parts.hpp"

namespace mcsim {
namespace {

/// Gives all the elements in their order if they are few, or else the largest.
std::vector<std::size_t> elements_to_show(const std::vector<Contribution>& parts, std::size_t most) {
  std::vector<std::size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() <= most) return order;
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return -std::fmax(std::abs(parts[i].value), 0.0); });
  order.resize(most);
  return order;
}

}  // namespace

std::string gain_text(double gain) {
  if (std::isnan(gain)) return "-";
  return gain >= 100 && gain < 1e9 ? rounded_to_error(gain, gain) : fmt::format("{:.3g}", gain);
}

std::vector<Row> rare_rows(const Result& result) {
  std::vector<Row> rows = {{"rare output", "method", "regions", "effective sample size", "gain"}};
  if (!result.rare) return rows;
  const RareResult& rare = *result.rare;
  std::string method(name_of(rare.method));
  std::ranges::replace(method, '_', ' ');
  const bool is_found = rare.effective_size > 0;
  rows.push_back({excerpt(rare.output), method, with_separators(rare.regions),
                  is_found ? with_separators(std::llround(rare.effective_size)) : "0",
                  is_found ? gain_text(rare.gain) : "-"});
  return rows;
}

std::vector<Row> contribution_rows(const Result& result, const OutputResult& output, const LevelEstimate& tail_mean,
                                   std::size_t most) {
  std::vector<Row> rows = {{fmt::format("{}, tail mean {}: element", excerpt(output.name), tail_mean.p), "contribution",
                            interval_heading(result), "share"}};
  for (const std::size_t i : elements_to_show(tail_mean.contributions, most)) {
    const auto& [value, ci] = tail_mean.contributions[i];
    const double error = (ci[1] - ci[0]) / 4, share = value / tail_mean.value;
    rows.push_back({std::to_string(i), rounded_to_error(value, error), interval_text(ci, error),
                    std::isfinite(share) ? fmt::format("{:.3g}%", 100 * share) : "-"});
  }
  return rows;
}

std::string contribution_tables(const Result& result) {
  std::string text;
  for_each_split_tail(result, [&](const OutputResult& output, const LevelEstimate& tail_mean) {
    const std::vector<Row> rows = contribution_rows(result, output, tail_mean, kMostRows);
    text += block_of(rows) + note_on_omitted(rows.size() - 1, tail_mean.contributions.size(), "elements, the largest");
  });
  return text;
}

}  // namespace mcsim
