#include <fmt/core.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <span>

#include "base/hash.hpp"
#include "engine/result/json.hpp"

namespace mcsim {
namespace {

using Json = nlohmann::ordered_json;  // it writes a NaN or an infinity as null

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// For a key that is known to be new: operator[] would search all the others.
void append(Json& object, const std::string& key, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

/// Values stored by rows, as nested lists.
Json nested(std::span<const double> values, std::span<const int> shape) {
  if (shape.empty()) return values[0];
  Json list = Json::array();
  for (int i = 0; i < shape[0]; ++i) {
    const std::size_t stride = values.size() / shape[0];
    list.push_back(nested(values.subspan(i * stride, stride), shape.subspan(1)));
  }
  return list;
}

Json parameter_json(const ParameterValue& parameter) {
  constexpr std::size_t kMostValuesStored = 1000;
  if (parameter.values.size() <= kMostValuesStored) return nested(parameter.values, parameter.shape);
  std::string bytes;
  for (const double value : parameter.values) {
    for (int shift = 0; shift < 64; shift += 8)
      bytes += static_cast<char>(std::bit_cast<std::uint64_t>(value) >> shift);
  }
  return {{"shape", parameter.shape}, {"hash", hash_text(bytes)}};
}

Json interval_json(const std::array<double, 2>& ci) { return ci[0] == ci[0] || ci[1] == ci[1] ? Json(ci) : Json(); }

Json mean_json(const Estimate& estimate) {
  return {{"mean", estimate.mean}, {"stderr", estimate.standard_error}, {"ci", interval_json(estimate.ci)}};
}

void append_estimate(Json& object, const Estimate& estimate) {
  append(object, "count", estimate.count);
  append(object, "mean", estimate.mean);
  append(object, "stderr", estimate.standard_error);
  append(object, "ci", interval_json(estimate.ci));
  append(object, "sd", estimate.sd);
}

void append_tail(Json& object, const std::string& key, const std::vector<LevelEstimate>& estimates) {
  if (estimates.empty()) return;
  Json list = Json::array();
  for (const LevelEstimate& e : estimates)
    list.push_back({{"p", e.p}, {"value", e.value}, {"ci", interval_json(e.ci)}});
  append(object, key, std::move(list));
}

void append_levels(Json& object, const Details& details) {
  if (details.levels.empty()) return;
  Json list = Json::array();
  for (const LevelTerm& level : details.levels) {
    Json row = {{"level", list.size()}, {"dt", level.dt}};
    append_estimate(row, level.estimate);
    list.push_back(std::move(row));
  }
  append(object, "levels", std::move(list));
  append(object, "remaining_bias", details.remaining_bias);
}

void append_details(Json& object, const Details& details) {
  if (details.gain) append(object, "gain", *details.gain);
  if (details.control_coefficient) append(object, "control_coefficient", *details.control_coefficient);
  append_tail(object, "quantiles", details.quantiles);
  append_tail(object, "tail_means", details.tail_means);
  append_tail(object, "lower_tail_means", details.lower_tail_means);
  if (const auto& histogram = details.histogram) {
    append(object, "histogram",
           {{"edges", histogram->edges},
            {"counts", histogram->counts},
            {"stderr", histogram->standard_errors},
            {"below", histogram->below},
            {"above", histogram->above}});
  }
  Json sensitivities = Json::object();
  for (const SensitivityEstimate& sensitivity : details.sensitivities) {
    Json entry = mean_json(sensitivity.estimate);
    append(entry, "method", sensitivity.method);
    append(sensitivities, sensitivity.key, std::move(entry));
  }
  if (!sensitivities.empty()) append(object, "sensitivities", std::move(sensitivities));
  if (const auto& bias = details.step_bias) {
    append(object, "step_bias",
           {{"gap", mean_json(bias->gap)}, {"error", bias->error}, {"stderr", bias->standard_error}});
  }
  append_levels(object, details);
}

Json output_json(const OutputResult& output) {
  Json object = Json::object();
  if (output.times.empty()) {
    append_estimate(object, output.estimates[0]);
    append(object, "min", output.estimates[0].min);
    append(object, "max", output.estimates[0].max);
    if (!output.details.empty()) append_details(object, output.details[0]);
    return object;
  }
  Json series = Json::array();
  for (std::size_t i = 0; i < output.times.size(); ++i) {
    Json point = {{"t", output.times[i]}};
    append_estimate(point, output.estimates[i]);
    if (!output.details.empty()) append_details(point, output.details[i]);
    series.push_back(std::move(point));
  }
  append(object, "series", std::move(series));
  return object;
}

Json tally_json(const TallyResult& tally) {
  Json edges = Json::array();
  std::vector<int> shape;
  for (const TallyLayout::Axis& axis : tally.layout.axes) {
    edges.push_back(edges_of(axis));
    shape.push_back(axis.bins);
  }
  const std::size_t bins = tally.mean.size() - 1;
  return {{"edges", std::move(shape.size() == 1 ? edges[0] : edges)},
          {"mean", nested(std::span(tally.mean).first(bins), shape)},
          {"stderr", nested(std::span(tally.standard_error).first(bins), shape)},
          {"outside", {{"mean", tally.mean.back()}, {"stderr", tally.standard_error.back()}}}};
}

const char* name_of(Status status) {
  return std::array{"complete", "interrupted", "time_limit", "not_converged"}[static_cast<int>(status)];
}

const char* name_of(Sampling sampling) {
  return std::array{"random", "antithetic", "sobol", "latin_hypercube"}[static_cast<int>(sampling)];
}

/// All that is the same on every machine.
Json reproducible_json(const Result& result) {
  Json parameters = Json::object();
  Json outputs = Json::object();
  Json derived = Json::object();
  Json tallies = Json::object();
  for (const ParameterValue& parameter : result.parameters)
    append(parameters, parameter.name, parameter_json(parameter));
  for (const OutputResult& output : result.outputs) append(outputs, output.name, output_json(output));
  for (const DerivedResult& value : result.derived) append(derived, value.name, mean_json(value.estimate));
  for (const TallyResult& tally : result.tallies) append(tallies, tally.layout.name, tally_json(tally));

  Json json = {{"format", kResultFormat},
               {"stream", kStream},
               {"name", result.name},
               {"status", name_of(result.status)},
               {"seed", result.seed},
               {"paths", result.paths},
               {"failed_paths", result.failed_paths}};
  json.get_ref<Json::object_t&>().reserve(20);  // growing would copy the members, whose keys are const
  if (result.confidence != Result().confidence) append(json, "confidence", result.confidence);
  if (result.sampling != Sampling::Random) append(json, "sampling", name_of(result.sampling));
  if (result.replicates > 0) append(json, "replicates", result.replicates);
  append(json, "parameters", std::move(parameters));
  append(json, "outputs", std::move(outputs));
  if (!derived.empty()) append(json, "derived", std::move(derived));
  if (!tallies.empty()) append(json, "tallies", std::move(tallies));
  append(json, "warnings", result.warnings);
  return json;
}

std::string hash_of(const Json& json) { return hash_text(json_text(json, -1)); }

Json provenance_json(const Provenance& scenario) {
  Json json = {{"file", scenario.file}, {"text", scenario.text}, {"set", scenario.settings}};
  if (!scenario.description.empty()) append(json, "description", scenario.description);
  if (scenario.paths) append(json, "paths", *scenario.paths);
  if (scenario.step_bias) append(json, "step_bias", true);
  return json;
}

void append_illustration(Json& json, const Execution& execution) {
  if (!execution.scenario.file.empty()) append(json, "scenario", provenance_json(execution.scenario));
  for (const auto& [output, points] : execution.convergence) {
    Json& list = json["convergence"][output];
    for (const Convergence::Point& point : points)
      list.push_back({{"paths", point.paths}, {"mean", point.mean}, {"ci", interval_json(point.ci)}});
  }
  for (const ReplayedSeries& series : execution.replayed) {
    Json paths = Json::array();
    for (const auto& [number, values] : series.paths) paths.push_back({{"path", number}, {"values", values}});
    json["replayed"][series.output] = {{"stride", series.stride}, {"paths", std::move(paths)}};
  }
}

}  // namespace

std::vector<double> edges_of(const TallyLayout::Axis& axis) {
  std::vector<double> edges(axis.bins + 1, axis.high);
  for (int i = 0; i < axis.bins; ++i) edges[i] = axis.low + (axis.high - axis.low) * i / axis.bins;
  return edges;
}

std::string digest(const Result& result) { return hash_of(reproducible_json(result)); }

std::string to_json(const Result& result) {
  const Execution& execution = result.execution;
  Json json = reproducible_json(result);
  append(json, "digest", hash_of(json));
  append(json, "execution",
         {{"version", version()},
          {"backend", execution.backend},
          {"device", execution.device},
          {"steps", execution.steps},
          {"seconds",
           {{"compile", execution.compile_seconds},
            {"simulate", execution.simulate_seconds},
            {"total", execution.total_seconds}}}});
  append_illustration(json["execution"], execution);
  return json_text(json, 2) + "\n";
}

const char* version() { return MCSIM_VERSION; }

}  // namespace mcsim
