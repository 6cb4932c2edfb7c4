// The bounds on what the best rule for a model's decisions would give.
#include <algorithm>
#include <cmath>
#include <optional>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/text/table_parts.hpp"

namespace mcsim {

const Dual* dual_of(const OutputResult& output) {
  if (output.details.empty()) return nullptr;
  const std::optional<Dual>& dual = output.details[0].dual;
  return dual ? &*dual : nullptr;
}

std::vector<Row> optimum_rows(const Result& result) {
  std::vector<Row> rows = {
      {"optimum of", "rule's mean", "std error", "dual bound", "std error", interval_heading(result)}};
  for (const OutputResult& output : result.outputs) {
    const Dual* dual = dual_of(output);
    if (dual == nullptr) continue;
    const Estimate& e = output.estimates[0];
    const double error = e.standard_error, dual_error = dual->standard_error;
    const bool has_bound = !std::isnan(dual->mean);
    rows.push_back({excerpt(output.name), rounded_to_error(e.mean, error), rounded_to_error(error, error),
                    has_bound ? rounded_to_error(dual->mean, dual_error) : "none",
                    has_bound ? rounded_to_error(dual_error, dual_error) : "-", interval_text(e.ci, error)});
  }
  return rows;
}

std::string optimum_note(const Result& result) {
  const auto output = std::ranges::find_if(result.outputs, dual_of);
  if (output == result.outputs.end()) return {};
  return std::isnan(dual_of(*output)->mean)
             ? "There is no dual bound, so the interval is open on the side where a better rule would lie."
             : "The interval covers the optimum, which lies between the rule's mean and the dual bound.";
}

std::string optimum_table(const Result& result) {
  const std::string note = optimum_note(result);
  return note.empty() ? "" : block_of(optimum_rows(result)) + note + "\n";
}

}  // namespace mcsim
