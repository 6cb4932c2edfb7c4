#include "engine/report/html/result_json.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"

namespace mcsim::report {
namespace {

using Json = StudyJson;

double number_of(const Json& json) { return json.is_null() ? kMissing : json.get<double>(); }

/// A null has no entries, so a loop may run over a key that is absent.
const Json& member(const Json& json, const char* key) {
  static const Json absent;
  const auto found = json.find(key);
  return found == json.end() ? absent : *found;
}

/// Text that mcsim wrote, which has no control characters unless the file was changed.
std::string line_of(const Json& json) { return excerpt(json.get<std::string>(), 10'000); }

template <class Read>
auto list_of(const Json& json, const Read& read) {
  std::vector<decltype(read(json))> list;
  list.reserve(json.size());
  for (const Json& entry : json) list.push_back(read(entry));
  return list;
}

template <class Enum>
Enum choice_of(const Json& json, std::initializer_list<const char*> names) {
  const auto* found = std::find(names.begin(), names.end(), json.get<std::string>());
  require_that(found != names.end(), "its status or sampling is unknown");
  return static_cast<Enum>(found - names.begin());
}

std::array<double, 2> interval_of(const Json& json) {
  const Json& ci = json.at("ci");
  return ci.is_null() ? std::array{kMissing, kMissing} : std::array{number_of(ci.at(0)), number_of(ci.at(1))};
}

Estimate estimate_of(const Json& json, std::uint64_t count = 0, const char* key = "mean") {
  return {json.contains("count") ? count_of(json.at("count")) : count,
          number_of(json.at(key)),
          number_of(json.at("stderr")),
          interval_of(json),
          number_of(member(json, "sd")),
          number_of(member(json, "min")),
          number_of(member(json, "max"))};
}

LevelEstimate tail_of(const Json& json) {
  return {json.at("p").get<double>(), number_of(json.at("value")), interval_of(json)};
}

HistogramResult histogram_of(const Json& json) {
  HistogramResult histogram{list_of(json.at("edges"), number_of), list_of(json.at("counts"), count_of),
                            list_of(json.at("stderr"), number_of), count_of(json.at("below")),
                            count_of(json.at("above"))};
  const std::size_t bins = histogram.counts.size();
  require_that((bins == 0 || histogram.edges.size() == bins + 1) && histogram.standard_errors.size() == bins,
               "a histogram's lists differ in length");
  return histogram;
}

Details details_of(const Json& json, std::uint64_t count) {
  Details details{list_of(member(json, "quantiles"), tail_of), list_of(member(json, "tail_means"), tail_of),
                  list_of(member(json, "lower_tail_means"), tail_of)};
  for (const auto& entry : member(json, "sensitivities").items()) {
    details.sensitivities.push_back(
        {entry.key(), line_of(entry.value().at("method")), estimate_of(entry.value(), count)});
  }
  if (json.contains("histogram")) details.histogram = histogram_of(json.at("histogram"));
  if (json.contains("gain")) details.gain = number_of(json.at("gain"));
  if (const Json& bias = member(json, "step_bias"); !bias.is_null()) {
    details.step_bias = {estimate_of(bias.at("gap"), count), number_of(bias.at("error")), number_of(bias.at("stderr"))};
  }
  details.levels = list_of(member(json, "levels"), [](const Json& level) {
    return LevelTerm{number_of(level.at("dt")), estimate_of(level)};
  });
  details.remaining_bias = number_of(member(json, "remaining_bias"));
  return details;
}

/// Calls read(column) for the output itself, or for each of its times, which it gives.
template <class Read>
std::vector<double> read_columns(const Json& output, const Read& read) {
  if (!output.contains("series")) {
    read(output);
    return {};
  }
  require_that(output.at("series").is_array() && !output.at("series").empty(), "a series has no times");
  return list_of(output.at("series"), [&](const Json& column) {
    read(column);
    return column.at("t").get<double>();
  });
}

OutputResult output_of(const std::string& name, const Json& json) {
  OutputResult output{name};
  const Json& first = json.contains("series") ? json.at("series").at(0) : json;
  const bool has_details = std::ranges::any_of(std::array{"quantiles", "tail_means", "lower_tail_means", "histogram",
                                                          "sensitivities", "gain", "step_bias", "levels"},
                                               [&](const char* key) { return first.contains(key); });
  output.times = read_columns(json, [&](const Json& column) {
    output.estimates.push_back(estimate_of(column));
    if (has_details) output.details.push_back(details_of(column, output.estimates.back().count));
  });
  return output;
}

void flatten(const Json& json, std::vector<double>& values) {
  if (!json.is_array()) return values.push_back(number_of(json));
  for (const Json& entry : json) flatten(entry, values);
}

TallyResult tally_of(const std::string& name, const Json& json) {
  TallyResult tally{{name}};
  std::size_t bins = 1;
  const auto add_axis = [&](const Json& edges) {
    require_that(edges.is_array() && edges.size() > 1, "a tally has no bins");
    tally.layout.axes.push_back(
        {number_of(edges.front()), number_of(edges.back()), static_cast<int>(edges.size() - 1)});
    bins *= edges.size() - 1;
  };
  const Json& edges = json.at("edges");
  add_axis(edges.at(0).is_array() ? edges.at(0) : edges);
  if (edges.at(0).is_array()) add_axis(edges.at(1));
  for (const Json* part : {&json, &json.at("outside")}) {
    flatten(part->at("mean"), tally.mean);
    flatten(part->at("stderr"), tally.standard_error);
  }
  require_that(tally.mean.size() == bins + 1 && tally.standard_error.size() == bins + 1,
               "a tally's lists differ in length");
  return tally;
}

/// One that is stored as a hash becomes a NaN.
std::vector<ParameterValue> parameters_of(const Json& json) {
  std::vector<ParameterValue> parameters;
  for (const auto& entry : json.at("parameters").items()) {
    ParameterValue& parameter = parameters.emplace_back(ParameterValue{entry.key()});
    flatten(entry.value().is_object() ? Json() : entry.value(), parameter.values);
    double size = 1;
    for (const Json* list = &entry.value(); list->is_array(); list = &list->front()) {
      parameter.shape.push_back(static_cast<int>(list->size()));
      size *= parameter.shape.back();
      if (list->empty()) break;
    }
    require_that(size == static_cast<double>(parameter.values.size()), "a parameter's rows differ in length");
  }
  return parameters;
}

Provenance scenario_of(const Json& json) {
  if (json.is_null()) return {};
  Provenance scenario{json.value("file", ""), json.value("text", ""), json.value("description", ""),
                      json.value("set", std::vector<std::string>())};
  if (json.contains("paths")) scenario.paths = count_of(json.at("paths"));
  scenario.step_bias = json.value("step_bias", false);
  return scenario;
}

Execution execution_of(const Json& json) {
  if (json.is_null()) return {};
  const Json& seconds = json.at("seconds");
  Execution execution{line_of(json.at("backend")),          line_of(json.at("device")),
                      count_of(json.at("steps")),           seconds.at("compile").get<double>(),
                      seconds.at("simulate").get<double>(), seconds.at("total").get<double>(),
                      scenario_of(member(json, "scenario"))};
  const auto stage_of = [](const Json& point) {
    return Convergence::Point{count_of(point.at("paths")), number_of(point.at("mean")), interval_of(point)};
  };
  const auto path_of = [](const Json& path) {
    return ReplayedSeries::Path{count_of(path.at("path")), list_of(path.at("values"), number_of)};
  };
  for (const auto& entry : member(json, "convergence").items())
    execution.convergence.push_back({entry.key(), list_of(entry.value(), stage_of)});
  for (const auto& entry : member(json, "replayed").items()) {
    execution.replayed.push_back(
        {entry.key(), count_of(entry.value().at("stride")), list_of(entry.value().at("paths"), path_of)});
  }
  return execution;
}

}  // namespace

void require_that(bool holds, const char* fault) {
  if (!holds) throw std::runtime_error(fault);
}

std::uint64_t count_of(const Json& json) {
  require_that(json.is_number_unsigned(), "a count is not a whole number");
  return json.get<std::uint64_t>();
}

Result heading_of(const Json& json) {
  return {.name = json.value("name", ""),
          .status = choice_of<Status>(json.at("status"), {"complete", "interrupted", "time_limit", "not_converged"}),
          .seed = count_of(json.at("seed")),
          .paths = count_of(json.at("paths")),
          .failed_paths = count_of(json.at("failed_paths")),
          .confidence = json.value("confidence", Result().confidence),
          .parameters = parameters_of(json),
          .warnings = list_of(json.at("warnings"), line_of),
          .execution = execution_of(member(json, "execution")),
          .sampling = choice_of<Sampling>(json.value("sampling", "random"),
                                          {"random", "antithetic", "sobol", "latin_hypercube"}),
          .replicates = json.value("replicates", 0)};
}

Result result_of(const Json& json) {
  Result result = heading_of(json);
  for (const auto& entry : json.at("outputs").items()) result.outputs.push_back(output_of(entry.key(), entry.value()));
  for (const auto& entry : member(json, "derived").items())
    result.derived.push_back({entry.key(), estimate_of(entry.value(), result.paths - result.failed_paths)});
  for (const auto& entry : member(json, "tallies").items())
    result.tallies.push_back(tally_of(entry.key(), entry.value()));
  return result;
}

Result point_of(const Json& json) {
  if (!json.contains("error")) return result_of(json);
  require_that(member(json, "outputs").empty() && member(json, "derived").empty(), "a failed point has results");
  return {.parameters = parameters_of(json)};
}

SobolIndices importance_of(const Json& json) {
  SobolIndices importance{heading_of(json), json.at("factors").get<std::vector<std::string>>()};
  require_that(!importance.factors.empty(), "it has no factors");
  const auto indices_of = [&](const Json& indices) {
    require_that(indices.size() == importance.factors.size(), "an output lacks a factor");
    return list_of(Json(importance.factors),
                   [&](const Json& factor) { return estimate_of(indices.at(factor.get<std::string>()), 0, "value"); });
  };
  for (const auto& entry : json.at("outputs").items()) {
    OutputIndices& output = importance.outputs.emplace_back(OutputIndices{entry.key()});
    output.times = read_columns(entry.value(), [&](const Json& column) {
      output.columns.push_back({number_of(column.at("mean")), number_of(column.at("sd")),
                                indices_of(column.at("first_order")), indices_of(column.at("total"))});
    });
  }
  return importance;
}

}  // namespace mcsim::report
