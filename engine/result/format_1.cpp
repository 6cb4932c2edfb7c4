#include "engine/result/format_1.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/hash.hpp"
#include "engine/result/fields.hpp"
#include "engine/result/json_tree.hpp"

namespace mcsim {
namespace {

/// Takes the cells of a point's rows in turn.
class OldRows {
 public:
  OldRows(std::string_view csv, std::size_t swept) : rest_(csv), swept_(swept) {}

  std::string_view cell() {
    std::size_t end = 0;
    for (bool is_quoted = false; is_quoted || (rest_.at(end) != ',' && rest_.at(end) != '\n'); ++end) {
      if (rest_.at(end) == '"') is_quoted = !is_quoted;
    }
    const std::string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return taken;
  }

  /// Returns the numbers of the next row of this kind.
  Estimate next(std::string_view kind) {
    constexpr std::size_t kColumns = 16;
    std::vector<std::string_view> cells(1 + swept_ + kColumns);
    const std::string_view* own = &cells[1 + swept_];
    while (own[0] != kind) std::ranges::generate(cells, [&] { return cell(); });
    Estimate e;
    std::from_chars(own[3].data(), own[3].data() + own[3].size(), e.count);
    own += 4;
    for (double* x : {&e.mean, &e.standard_error, &e.ci[0], &e.ci[1], &e.sd, &e.min, &e.max}) *x = number_in(*own++);
    return e;
  }

  static double number_in(std::string_view text) {
    double x = kMissing;
    std::from_chars(text.data(), text.data() + text.size(), x);
    return x;
  }

 private:
  std::string_view rest_;
  std::size_t swept_;
};

void restore_details(Details& x, OldRows& rows) {
  if (x.gain) x.gain = rows.next("gain").mean;
  for (const auto& [kind, tail] :
       {std::pair("quantile", &x.quantiles), {"tail_mean", &x.tail_means}, {"lower_tail_mean", &x.lower_tail_means}}) {
    for (LevelEstimate& e : *tail) {
      const Estimate row = rows.next(kind);
      e = {e.p, row.mean, row.ci};
    }
  }
  for (SensitivityEstimate& e : x.sensitivities) e.estimate = rows.next("sensitivity");
  if (x.step_bias) {
    const Estimate gap = rows.next("step_gap");
    const Estimate error = rows.next("step_error");
    x.step_bias = {gap, error.mean, error.standard_error};
  }
  for (LevelTerm& level : x.levels) level.estimate = rows.next("level");
  if (!x.levels.empty()) x.remaining_bias = rows.next("remaining_bias").mean;
}

/// Reads a cell such as 2, inf or "[[1, 2], [3, 4]]".
std::vector<double> numbers_in_cell(std::string_view cell) {
  constexpr std::string_view kMarks = "\"[], ";
  std::vector<double> numbers;
  for (std::size_t at = cell.find_first_not_of(kMarks); at != std::string_view::npos;
       at = cell.find_first_not_of(kMarks, cell.find_first_of(kMarks, at))) {
    numbers.push_back(OldRows::number_in(cell.substr(at)));
  }
  return numbers;
}

}  // namespace

std::string digest_of_format_1(std::string_view text) {
  std::string points;
  JsonTree json = parse_json(
      text, [&](const JsonTree& point) { points.append(points.empty() ? "\n    " : ",\n    ") += compact(point); });
  json.erase("execution");
  json.erase("digest");
  return hash_text(points.insert(0, compact(json)));
}

void add_counts_to_format_1(Result& result) {
  for (DerivedResult& value : result.derived) value.estimate.count = result.paths - result.failed_paths;
  for (OutputResult& output : result.outputs) {
    for (std::size_t i = 0; i < output.details.size(); ++i) {
      Details& details = output.details[i];
      for (SensitivityEstimate& e : details.sensitivities) e.estimate.count = output.estimates[i].count;
      if (details.step_bias) details.step_bias->gap.count = output.estimates[i].count;
    }
  }
}

void restore_point_of_format_1(SweptPoint& point, std::string_view json, std::string_view csv,
                               const std::vector<std::string>& swept) {
  Result& result = point.result;
  result.warnings.clear();
  read_point(json, point);
  OldRows first_row(csv, swept.size());
  first_row.cell();
  for (const std::string& name : swept) {
    auto& parameter = const_cast<ParameterValue&>(point.parameter(name));
    std::vector<double> values = numbers_in_cell(first_row.cell());
    double size = 1;
    for (const int length : parameter.shape) size *= length;
    if (static_cast<double>(values.size()) == size) parameter.values = std::move(values);
  }
  OldRows rows(csv, swept.size());
  for (OutputResult& output : result.outputs) {
    for (std::size_t i = 0; i < output.estimates.size(); ++i) {
      output.estimates[i] = rows.next("output");
      if (!output.details.empty()) restore_details(output.details[i], rows);
    }
  }
  for (DerivedResult& value : result.derived) value.estimate = rows.next("derived");
}

}  // namespace mcsim
