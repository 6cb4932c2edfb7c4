#include <fmt/core.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <span>

#include "engine/run/report.hpp"

namespace mcsim {
namespace {

using Json = nlohmann::ordered_json;  // it writes a NaN or an infinity as null

/// FNV-1a with 128 bits (Fowler, Noll and Vo). It tells results apart, and is no defence against forgery.
class Hash {
 public:
  void add(unsigned char byte) { state_ = (state_ ^ byte) * ((UInt128{1} << 88) + 0x13b); }
  std::string hex() const {
    return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(state_ >> 64), static_cast<std::uint64_t>(state_));
  }

 private:
  UInt128 state_ = UInt128{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d;
};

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
  Hash hash;
  for (const double value : parameter.values) {
    for (int shift = 0; shift < 64; shift += 8) hash.add(std::bit_cast<std::uint64_t>(value) >> shift & 0xff);
  }
  return {{"shape", parameter.shape}, {"hash", hash.hex()}};
}

void append_estimate(Json& object, const Estimate& estimate) {
  append(object, "count", estimate.count);
  append(object, "mean", estimate.mean);
  append(object, "stderr", estimate.standard_error);
  append(object, "ci", estimate.ci[0] == estimate.ci[0] ? Json(estimate.ci) : Json());
  append(object, "sd", estimate.sd);
}

Json output_json(const OutputResult& output) {
  Json object = Json::object();
  if (output.times.empty()) {
    append_estimate(object, output.estimates[0]);
    append(object, "min", output.estimates[0].min);
    append(object, "max", output.estimates[0].max);
    return object;
  }
  Json series = Json::array();
  for (std::size_t i = 0; i < output.times.size(); ++i) {
    Json point = {{"t", output.times[i]}};
    append_estimate(point, output.estimates[i]);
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

/// All that is the same on every machine.
Json reproducible_json(const Result& result) {
  Json parameters = Json::object();
  Json outputs = Json::object();
  Json tallies = Json::object();
  for (const ParameterValue& parameter : result.parameters)
    append(parameters, parameter.name, parameter_json(parameter));
  for (const OutputResult& output : result.outputs) append(outputs, output.name, output_json(output));
  for (const TallyResult& tally : result.tallies) append(tallies, tally.layout.name, tally_json(tally));

  Json json = {{"format", kResultFormat},
               {"stream", kStream},
               {"name", result.name},
               {"status", result.status == Status::Complete ? "complete" : "interrupted"},
               {"seed", result.seed},
               {"paths", result.paths},
               {"failed_paths", result.failed_paths}};
  json.get_ref<Json::object_t&>().reserve(16);  // growing would copy the members, whose keys are const
  if (result.confidence != Result().confidence) append(json, "confidence", result.confidence);
  append(json, "parameters", std::move(parameters));
  append(json, "outputs", std::move(outputs));
  if (!tallies.empty()) append(json, "tallies", std::move(tallies));
  append(json, "warnings", result.warnings);
  return json;
}

std::string hash_of(const Json& json) {
  Hash hash;
  for (const char c : json_text(json, -1)) hash.add(c);
  return hash.hex();
}

}  // namespace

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
  return json_text(json, 2) + "\n";
}

const char* version() { return MCSIM_VERSION; }

}  // namespace mcsim
