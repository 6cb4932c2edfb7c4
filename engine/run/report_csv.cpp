#include <fmt/core.h>

#include "engine/run/report.hpp"
#include "models/syntax/text.hpp"

namespace mcsim {
namespace {

std::string csv_numbers(std::initializer_list<double> numbers) {
  std::string cells;
  for (const double number : numbers) cells += "," + csv_number(number);
  return cells;
}

void append_output_rows(std::string& csv, const OutputResult& output) {
  const std::string name = csv_text(output.name);
  for (std::size_t i = 0; i < output.estimates.size(); ++i) {
    const Estimate& e = output.estimates[i];
    csv += fmt::format("output,{},{},{}{},,,,\n", name, output.times.empty() ? "" : csv_number(output.times[i]),
                       e.count, csv_numbers({e.mean, e.standard_error, e.ci[0], e.ci[1], e.sd, e.min, e.max}));
  }
}

void append_tally_rows(std::string& csv, const TallyResult& tally, std::uint64_t count) {
  const std::string name = csv_text(tally.layout.name);
  const auto append_row = [&](std::string_view kind, std::size_t bin, const std::string& bounds) {
    csv += fmt::format("{},{},,{}{},,,,,{}\n", kind, name, count,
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
    append_row("tally", bin, csv_numbers({x[i], x[i + 1]}) + (is_map ? csv_numbers({y[j], y[j + 1]}) : ",,"));
  }
  append_row("tally_outside", bins, ",,,,");
}

}  // namespace

std::vector<double> edges_of(const TallyLayout::Axis& axis) {
  std::vector<double> edges(axis.bins + 1, axis.high);
  for (int i = 0; i < axis.bins; ++i) edges[i] = axis.low + (axis.high - axis.low) * i / axis.bins;
  return edges;
}

std::string csv_text(std::string_view text) {
  const std::string_view start = trimmed(text).substr(0, 1);
  std::string cell = start.find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char c : valid_utf8(text)) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string csv_number(double x) { return x == x ? fmt::format("{}", x) : ""; }

std::string to_csv(const Result& result) {
  std::string csv = "kind,name,t,count,mean,stderr,ci_low,ci_high,sd,min,max,x_low,x_high,y_low,y_high\n";
  for (const OutputResult& output : result.outputs) append_output_rows(csv, output);
  for (const TallyResult& tally : result.tallies) append_tally_rows(csv, tally, result.paths - result.failed_paths);
  return csv;
}

}  // namespace mcsim
