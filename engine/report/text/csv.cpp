#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/report/text/text.hpp"

namespace mcsim {
namespace {

std::string csv_numbers(std::initializer_list<double> numbers) {
  std::string cells;
  for (const double number : numbers) cells += "," + csv_number(number);
  return cells;
}

/// The cells of one row. A NaN is an empty cell.
struct CsvRow {
  std::string_view kind;
  std::string key;
  Estimate estimate;
  double x_low = kMissing, x_high = kMissing;
};

Estimate bare(std::uint64_t count, double mean, double error, std::array<double, 2> ci = {kMissing, kMissing}) {
  return {count, mean, error, ci, kMissing, kMissing, kMissing};
}

void append_row(std::string& csv, const std::string& name, double time, const CsvRow& row) {
  const Estimate& e = row.estimate;
  csv += fmt::format(
      "{},{},{},{}{},,,{}\n", row.kind, name, csv_number(time), e.count,
      csv_numbers({e.mean, e.standard_error, e.ci[0], e.ci[1], e.sd, e.min, e.max, row.x_low, row.x_high}), row.key);
}

void add_histogram_rows(std::vector<CsvRow>& rows, const HistogramResult& histogram, std::uint64_t count) {
  const auto share = [&](std::uint64_t inside, double error) {
    return bare(inside, static_cast<double>(inside) / static_cast<double>(count), error / static_cast<double>(count));
  };
  for (std::size_t i = 0; i < histogram.counts.size(); ++i) {
    rows.push_back({"histogram", "", share(histogram.counts[i], histogram.standard_errors[i]), histogram.edges[i],
                    histogram.edges[i + 1]});
  }
  rows.push_back({"histogram_below", "", share(histogram.below, kMissing)});
  rows.push_back({"histogram_above", "", share(histogram.above, kMissing)});
}

std::vector<CsvRow> detail_rows(const Details& details, std::uint64_t count) {
  std::vector<CsvRow> rows;
  const auto add_tail = [&](std::string_view kind, const std::vector<LevelEstimate>& estimates) {
    for (const LevelEstimate& e : estimates)
      rows.push_back({kind, csv_number(e.p), bare(count, e.value, kMissing, e.ci)});
  };
  if (details.gain) rows.push_back({"gain", "", bare(count, *details.gain, kMissing)});
  add_tail("quantile", details.quantiles);
  add_tail("tail_mean", details.tail_means);
  add_tail("lower_tail_mean", details.lower_tail_means);
  if (details.histogram) add_histogram_rows(rows, *details.histogram, count);
  for (const SensitivityEstimate& e : details.sensitivities)
    rows.push_back({"sensitivity", csv_text(e.key), e.estimate});
  if (const auto& bias = details.step_bias) {
    rows.push_back({"step_gap", "", bias->gap});
    rows.push_back({"step_error", "", bare(bias->gap.count, bias->error, bias->standard_error)});
  }
  for (std::size_t i = 0; i < details.levels.size(); ++i) {
    rows.push_back({"level", std::to_string(i), details.levels[i].estimate});
  }
  if (!details.levels.empty()) rows.push_back({"remaining_bias", "", bare(count, details.remaining_bias, kMissing)});
  return rows;
}

void append_output_rows(std::string& csv, const OutputResult& output) {
  const std::string name = csv_text(output.name);
  for (std::size_t i = 0; i < output.estimates.size(); ++i) {
    const double time = output.times.empty() ? kMissing : output.times[i];
    append_row(csv, name, time, {"output", "", output.estimates[i]});
    if (output.details.empty()) continue;
    for (const CsvRow& row : detail_rows(output.details[i], output.estimates[i].count))
      append_row(csv, name, time, row);
  }
}

void append_tally_rows(std::string& csv, const TallyResult& tally, std::uint64_t count) {
  const std::string name = csv_text(tally.layout.name);
  const auto append_bin = [&](std::string_view kind, std::size_t bin, const std::string& bounds) {
    csv += fmt::format("{},{},,{}{},,,,,{},\n", kind, name, count,
                       csv_numbers({tally.mean[bin], tally.standard_error[bin]}), bounds);
  };
  const bool is_map = tally.layout.axes.size() == 2;
  const std::vector<double> x = edges_of(tally.layout.axes.front());
  const std::vector<double> y = edges_of(tally.layout.axes.back());
  const std::size_t row_size = is_map ? y.size() - 1 : 1;
  const std::size_t bins = tally.mean.size() - 1;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const std::size_t i = bin / row_size;
    const std::size_t j = bin % row_size;
    append_bin("tally", bin, csv_numbers({x[i], x[i + 1]}) + (is_map ? csv_numbers({y[j], y[j + 1]}) : ",,"));
  }
  append_bin("tally_outside", bins, ",,,,");
}

}  // namespace

std::string csv_text(std::string_view text) {
  const std::string_view start = trimmed(text).substr(0, 1);
  std::string cell = start.find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char c : valid_utf8(text)) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string csv_number(double x) { return x == x ? fmt::format("{}", x) : ""; }

std::string to_csv(const Result& result) {
  std::string csv = "kind,name,t,count,mean,stderr,ci_low,ci_high,sd,min,max,x_low,x_high,y_low,y_high,key\n";
  for (const OutputResult& output : result.outputs) append_output_rows(csv, output);
  for (const DerivedResult& value : result.derived) {
    append_row(csv, csv_text(value.name), kMissing, {"derived", "", value.estimate});
  }
  for (const TallyResult& tally : result.tallies) append_tally_rows(csv, tally, result.paths - result.failed_paths);
  return csv;
}

}  // namespace mcsim
