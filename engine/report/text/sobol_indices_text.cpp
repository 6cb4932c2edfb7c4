#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/hash.hpp"
#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/text/table_parts.hpp"
#include "engine/report/text/text.hpp"
#include "engine/result/json_tree.hpp"
#include "engine/result/sobol_indices.hpp"

namespace mcsim {
namespace {

StudyJson indices_json(const std::vector<std::string>& factors, const std::vector<Estimate>& indices) {
  StudyJson json = StudyJson::object();
  for (std::size_t i = 0; i < factors.size(); ++i) {
    const Estimate& e = indices[i];
    json[factors[i]] = {
        {"value", e.mean}, {"stderr", e.standard_error}, {"ci", std::isnan(e.ci[0]) ? StudyJson() : StudyJson(e.ci)}};
  }
  return json;
}

StudyJson importance_json(const std::vector<std::string>& factors, const OutputIndices& output) {
  StudyJson series = StudyJson::array();
  for (const ColumnIndices& column : output.columns) {
    StudyJson json = StudyJson::object();
    if (!output.times.empty()) json["t"] = output.times[series.size()];
    json["mean"] = column.mean;
    json["sd"] = column.sd;
    json["first_order"] = indices_json(factors, column.first_order);
    json["total"] = indices_json(factors, column.total);
    series.push_back(std::move(json));
  }
  return output.times.empty() ? series[0] : StudyJson{{"series", series}};
}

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
  return "\n" + aligned(rows);
}

}  // namespace

std::string to_json(const SobolIndices& importance) {
  StudyJson json = StudyJson::parse(to_json(importance.run));
  const StudyJson execution = json["execution"];
  json.erase("digest");
  json.erase("execution");
  for (const OutputIndices& output : importance.outputs) {
    json["outputs"][output.name] = importance_json(importance.factors, output);
  }
  json["factors"] = importance.factors;
  const std::string digest = hash_text(compact(json));
  json["digest"] = digest;
  json["execution"] = execution;
  return indented(json);
}

std::string to_csv(const SobolIndices& importance) {
  std::string csv = "kind,name,t,factor,value,stderr,ci_low,ci_high\n";
  for (const OutputIndices& output : importance.outputs) {
    for (std::size_t i = 0; i < output.columns.size(); ++i) {
      const auto add = [&](const char* kind, const std::string& factor, const Estimate& e) {
        csv += fmt::format("{},{},{},{},{},{},{},{}\n", kind, csv_text(output.name),
                           csv_number(output.times.empty() ? kMissing : output.times[i]), csv_text(factor),
                           csv_number(e.mean), csv_number(e.standard_error), csv_number(e.ci[0]), csv_number(e.ci[1]));
      };
      for (std::size_t factor = 0; factor < importance.factors.size(); ++factor) {
        add("first_order", importance.factors[factor], output.columns[i].first_order[factor]);
        add("total", importance.factors[factor], output.columns[i].total[factor]);
      }
    }
  }
  return csv;
}

std::string to_table(const SobolIndices& importance) {
  const Result& run = importance.run;
  std::string text = run.name.empty() ? "" : excerpt(run.name, 100) + "\n";
  text += fmt::format("Sobol indices from {} path{} of {} runs each, seed {}{}\n", with_separators(run.paths),
                      run.paths == 1 ? "" : "s", importance.factors.size() + 2, run.seed,
                      run.status == Status::Complete ? "" : " (cut short)");
  for (const OutputIndices& output : importance.outputs) text += indices_table(importance, output);
  return text;
}

}  // namespace mcsim
