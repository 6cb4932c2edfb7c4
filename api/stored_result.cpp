#include "api/stored_result.hpp"

#include <algorithm>

namespace mcsim {
namespace {

/// An absent list or mapping is an empty one.
const StudyJson& part_of(const StudyJson& object, const char* key) {
  static const StudyJson nothing;
  const auto found = object.find(key);
  return found == object.end() ? nothing : *found;
}

/// The numbers of nested lists, by rows.
void flatten(const StudyJson& json, std::vector<double>& numbers) {
  if (!json.is_array()) return numbers.push_back(json.is_null() ? kMissing : json.get<double>());
  for (const StudyJson& item : json) flatten(item, numbers);
}

std::vector<double> flattened(const StudyJson& json, std::size_t count) {
  std::vector<double> numbers;
  flatten(json, numbers);
  numbers.resize(count, kMissing);
  return numbers;
}

template <class Enum>
Enum stored_word(const std::string& word, std::initializer_list<std::string_view> words) {
  return static_cast<Enum>((std::ranges::find(words, word) - words.begin()) % std::ssize(words));
}

std::vector<LevelEstimate> stored_tail(const StudyJson& list) {
  std::vector<LevelEstimate> tail;
  tail.reserve(list.size());
  for (const StudyJson& e : list) tail.push_back({e.at("p"), stored_number(e, "value"), stored_estimate(e).ci});
  return tail;
}

Details stored_details(const StudyJson& column, std::uint64_t count) {
  const auto counted = [&](const StudyJson& object) {
    Estimate estimate = stored_estimate(object);
    estimate.count = count;
    return estimate;
  };
  Details details{stored_tail(part_of(column, "quantiles")), stored_tail(part_of(column, "tail_means")),
                  stored_tail(part_of(column, "lower_tail_means"))};
  for (const auto& entry : part_of(column, "sensitivities").items()) {
    details.sensitivities.push_back({entry.key(), entry.value().at("method"), counted(entry.value())});
  }
  if (const StudyJson& bins = part_of(column, "histogram"); !bins.empty()) {
    const std::size_t size = bins.at("counts").size();
    details.histogram = HistogramResult{flattened(bins.at("edges"), size + 1), bins.at("counts"),
                                        flattened(bins.at("stderr"), size), bins.at("below"), bins.at("above")};
  }
  if (column.contains("gain")) details.gain = stored_number(column, "gain");
  if (column.contains("control_coefficient"))
    details.control_coefficient = stored_number(column, "control_coefficient");
  if (const StudyJson& bias = part_of(column, "step_bias"); !bias.empty()) {
    details.step_bias = StepBias{counted(bias.at("gap")), stored_number(bias, "error"), stored_number(bias, "stderr")};
  }
  for (const StudyJson& level : part_of(column, "levels")) {
    details.levels.push_back({level.at("dt"), stored_estimate(level)});
  }
  details.remaining_bias = stored_number(column, "remaining_bias");
  return details;
}

OutputResult stored_output(const std::string& name, const StudyJson& json) {
  OutputResult output{name};
  const auto add = [&](const StudyJson& column) {
    output.estimates.push_back(stored_estimate(column));
    output.details.push_back(stored_details(column, output.estimates.back().count));
  };
  for (const StudyJson& column : part_of(json, "series")) {
    output.times.push_back(column.at("t"));
    add(column);
  }
  if (output.times.empty()) add(json);
  return output;
}

TallyResult stored_tally(const std::string& name, const StudyJson& json) {
  TallyResult tally{{name}};
  const StudyJson& edges = json.at("edges");
  std::size_t bins = 1;
  for (std::size_t i = 0; i < (edges.at(0).is_array() ? 2U : 1U); ++i) {
    const StudyJson& axis = edges.at(0).is_array() ? edges.at(i) : edges;
    const std::size_t last = std::max<std::size_t>(axis.size(), 2) - 1;
    tally.layout.axes.push_back({axis.at(0), axis.at(last), static_cast<int>(last)});
    bins *= last;
  }
  tally.mean = flattened(json.at("mean"), bins);
  tally.standard_error = flattened(json.at("stderr"), bins);
  tally.mean.push_back(stored_number(json.at("outside"), "mean"));
  tally.standard_error.push_back(stored_number(json.at("outside"), "stderr"));
  return tally;
}

Execution stored_execution(const StudyJson& json) {
  if (json.empty()) return {};
  const StudyJson& seconds = json.at("seconds");
  return {json.at("backend"),    json.at("device"),      json.at("steps"),
          seconds.at("compile"), seconds.at("simulate"), seconds.at("total")};
}

ParameterValue stored_parameter(const std::string& name, const StudyJson& json) {
  ParameterValue parameter{name};
  std::size_t count = 1;
  for (const StudyJson* level = &json; level->is_array(); level = &level->at(0)) {
    parameter.shape.push_back(static_cast<int>(level->size()));
    count *= level->size();
  }
  parameter.values = flattened(json.is_object() ? StudyJson() : json, count);  // an object is a hash of many values
  return parameter;
}

}  // namespace

double stored_number(const StudyJson& object, const char* key) {
  const StudyJson& number = part_of(object, key);
  return number.is_number() ? number.get<double>() : kMissing;
}

Estimate stored_estimate(const StudyJson& object) {
  const std::vector<double> ci = flattened(part_of(object, "ci"), 2);
  return {object.value("count", std::uint64_t{0}),
          stored_number(object, "mean"),
          stored_number(object, "stderr"),
          {ci[0], ci[1]},
          stored_number(object, "sd"),
          stored_number(object, "min"),
          stored_number(object, "max")};
}

Result stored_run(const StudyJson& file) {
  Result result{.name = file.value("name", "")};
  result.status = stored_word<Status>(file.at("status"), {"complete", "interrupted", "time_limit", "not_converged"});
  result.seed = file.value("seed", result.seed);
  result.paths = file.value("paths", result.paths);
  result.failed_paths = file.value("failed_paths", result.failed_paths);
  result.confidence = file.value("confidence", result.confidence);
  result.sampling =
      stored_word<Sampling>(file.value("sampling", "random"), {"random", "antithetic", "sobol", "latin_hypercube"});
  result.replicates = file.value("replicates", 0);
  for (const auto& entry : part_of(file, "outputs").items()) {
    result.outputs.push_back(stored_output(entry.key(), entry.value()));
  }
  for (const auto& entry : part_of(file, "derived").items()) {
    result.derived.push_back({entry.key(), stored_estimate(entry.value())});
    result.derived.back().estimate.count = result.paths - result.failed_paths;
  }
  for (const auto& entry : part_of(file, "tallies").items()) {
    result.tallies.push_back(stored_tally(entry.key(), entry.value()));
  }
  result.warnings = file.value("warnings", result.warnings);
  result.execution = stored_execution(part_of(file, "execution"));
  return result;
}

SweepResult stored_sweep(const StudyJson& file) {
  SweepResult sweep{file.at("name"), file.at("seed"), file.at("size"), file.at("swept")};
  sweep.interrupted = file.at("status") == "interrupted";
  sweep.execution = stored_execution(part_of(file, "execution"));
  for (const StudyJson& point : file.at("points")) {
    std::vector<ParameterValue> swept;
    swept.reserve(sweep.swept.size());
    for (const std::string& name : sweep.swept)
      swept.push_back(stored_parameter(name, point.at("parameters").at(name)));
    sweep.points.push_back(point.contains("error") ? failed_point(point.at("point"), swept, point.at("error"))
                                                   : finished_point(point.at("point"), swept, stored_run(point)));
    sweep.points.back().json = compact(point);
  }
  return sweep;
}

}  // namespace mcsim
