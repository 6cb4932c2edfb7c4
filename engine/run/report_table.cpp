#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/run/readable.hpp"
#include "engine/run/report.hpp"
#include "models/syntax/text.hpp"

namespace mcsim {
namespace {

using Row = std::vector<std::string>;

/// Of one series or tally.
constexpr std::size_t kMostRows = 21;

/// All of 0 to size - 1 if they are few, or else some at even distances, and the last.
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

/// The `count` column is shown only if a `given` left paths out.
class EstimateTable {
 public:
  EstimateTable(const Result& result, const std::string& label) : counted_(result.paths - result.failed_paths) {
    rows_.push_back({label, "mean", "std error", fmt::format("{:.10g}% interval", 100 * result.confidence), "sd", "min",
                     "max", "count"});
  }

  void add(const std::string& label, const Estimate& e) {
    const double error = e.standard_error;
    const double interval_error = error > 0 ? error : (e.ci[1] - e.ci[0]) / 2;
    const double spread_error = e.sd / 100;
    // A bound that is a short number, such as 0 or 1, needs no more digits.
    const auto bound = [&](double x) {
      return std::min({rounded_to_error(x, spread_error), rounded_to_error(x, 0)},
                      [](const std::string& a, const std::string& b) { return a.size() < b.size(); });
    };
    rows_.push_back({label, rounded_to_error(e.mean, error), rounded_to_error(error, error),
                     e.count < 2 ? "-"
                                 : fmt::format("[{}, {}]", rounded_to_error(e.ci[0], interval_error),
                                               rounded_to_error(e.ci[1], interval_error)),
                     rounded_to_error(e.sd, std::max(error, e.sd / 100)), bound(e.min), bound(e.max),
                     with_separators(e.count)});
    shows_count_ = shows_count_ || e.count != counted_;
  }

  std::string text() {
    if (rows_.size() == 1) return {};
    if (!shows_count_) std::ranges::for_each(rows_, [](Row& row) { row.pop_back(); });
    return "\n" + aligned(rows_);
  }

 private:
  std::uint64_t counted_;
  bool shows_count_ = false;
  std::vector<Row> rows_;
};

std::string series_table(const Result& result, const OutputResult& output) {
  EstimateTable table(result, excerpt(output.name) + " at t");
  const std::vector<std::size_t> shown = rows_to_show(output.times.size());
  for (const std::size_t i : shown) table.add(fmt::format("{:.10g}", output.times[i]), output.estimates[i]);
  return table.text() + note_on_omitted(shown.size(), output.times.size(), "times");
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
  const bool is_map = tally.layout.axes.size() == 2;
  const std::vector<double> x = edges_of(tally.layout.axes.front());
  const std::vector<double> y = edges_of(tally.layout.axes.back());
  const auto span = [](const std::vector<double>& edges, std::size_t i) {
    return fmt::format("[{:.8g}, {:.8g})", edges[i], edges[i + 1]);
  };
  std::vector<Row> rows = {{excerpt(tally.layout.name), "mean per path", "std error"}};
  const auto add = [&](const std::string& label, std::size_t bin) {
    const double error = tally.standard_error[bin];
    rows.push_back({label, rounded_to_error(tally.mean[bin], error), rounded_to_error(error, error)});
  };
  const std::size_t bins = tally.mean.size() - 1;
  const std::vector<std::size_t> shown = bins_to_show(tally);
  for (const std::size_t bin : shown) {
    add(is_map ? span(x, bin / (y.size() - 1)) + " x " + span(y, bin % (y.size() - 1)) : span(x, bin), bin);
  }
  add("outside", bins);
  return "\n" + aligned(rows) + note_on_omitted(shown.size(), bins, is_map ? "bins, the largest" : "bins");
}

std::string heading(const Result& result) {
  std::string text = result.name.empty() ? "" : excerpt(result.name, 100) + "\n";
  text += fmt::format("{} path{}, seed {}", with_separators(result.paths), result.paths == 1 ? "" : "s", result.seed);
  if (result.failed_paths > 0) text += fmt::format(", {} failed and left out", with_separators(result.failed_paths));
  return text + (result.status == Status::Interrupted ? " (interrupted)\n" : "\n");
}

std::string footing(const Result& result) {
  const Execution& execution = result.execution;
  if (result.paths == 0 || execution.simulate_seconds <= 0) return {};
  const auto rate = [&](std::uint64_t count) {
    return with_prefix(static_cast<double>(count) / execution.simulate_seconds);
  };
  return fmt::format("\n{} on {}: {} paths/s{}\n", readable_duration(execution.total_seconds),
                     execution.device.empty() ? execution.backend : execution.device, rate(result.paths),
                     execution.steps > result.paths ? fmt::format(", {} steps/s", rate(execution.steps)) : "");
}

}  // namespace

std::string to_table(const Result& result) {
  EstimateTable scalars(result, "output");
  std::string blocks;
  for (const OutputResult& output : result.outputs) {
    if (output.times.empty()) {
      scalars.add(excerpt(output.name), output.estimates[0]);
    } else {
      blocks += series_table(result, output);
    }
  }
  for (const TallyResult& tally : result.tallies) blocks += tally_table(tally);
  return heading(result) + scalars.text() + blocks + footing(result);
}

}  // namespace mcsim
