#include "engine/report/html/stored_result.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "engine/report/html/json_reader.hpp"
#include "engine/report/html/result_json.hpp"
#include "engine/report/text/text.hpp"

namespace mcsim {
namespace {

class ResultReader {
 public:
  explicit ResultReader(const std::string& path) : subject_(path.empty() ? "the text" : "'" + path + "'") {}

  StoredResult read(std::string_view text) {
    const std::size_t start = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (start == std::string_view::npos || text[start] != '{') refuse_other_kind();
    try {
      StudyJson json = report::read_json(text, [&](const StudyJson& point) { add_point(point); });
      check_format(json);
      if (point_fault_) std::rethrow_exception(point_fault_);
      read_tree(json);
    } catch (const InputError&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      std::string_view fault = error.what();
      if (fault.starts_with("[json")) fault.remove_prefix(fault.find(' ') + 1);
      throw InputError({}, fmt::format("{} is damaged: {}", subject_, excerpt(fault, 200)));
    }
    return std::move(stored_);
  }

 private:
  [[noreturn]] void refuse_other_kind() const {
    throw InputError(
        {}, subject_ + " is not a result file",
        "a result is JSON in UTF-8: 'mcsim run FILE -o result.json' writes one, and 'mcsim merge' makes one of shards");
  }

  void check_format(const StudyJson& json) const {
    if (!json.contains("format") || !json.at("format").is_number_unsigned()) refuse_other_kind();
    if (const std::uint64_t format = report::count_of(json.at("format")); format > kResultFormat) {
      throw InputError(
          {}, fmt::format("{} has format {}, and mcsim {} reads format {}", subject_, format, version(), kResultFormat),
          "open it with a newer mcsim");
    }
    if (json.at("format") != kResultFormat || !json.contains("stream") || json.contains("payload")) refuse_other_kind();
  }

  /// A fault waits until the file's format is known.
  void add_point(const StudyJson& json) {
    if (point_fault_) return;
    try {
      const Result& result = stored_.points.emplace_back(report::point_of(json));
      sweep_.points.push_back({.index = report::count_of(json.at("point")),
                               .status = result.status,
                               .paths = result.paths,
                               .failed_paths = result.failed_paths,
                               .json = compact(json),
                               .warnings = result.warnings,
                               .error = json.value("error", "")});
    } catch (const std::exception&) {
      point_fault_ = std::current_exception();
    }
  }

  void read_sweep(const StudyJson& json) {
    const Result& run = stored_.run = report::heading_of(json);
    sweep_.name = run.name;
    sweep_.seed = run.seed;
    sweep_.size = report::count_of(json.at("size"));
    sweep_.swept = json.at("swept").get<std::vector<std::string>>();
    sweep_.interrupted = run.status == Status::Interrupted;
    sweep_.execution = run.execution;
    for (const Result& point : stored_.points) {
      report::require_that(swept_values(sweep_, point).size() == sweep_.swept.size(), "a point lacks a parameter");
    }
  }

  /// As to_json() takes it.
  std::string digest_of(StudyJson& json) const {
    json.erase("execution");
    json.erase("digest");
    std::string text = compact(json);
    for (const SweptPoint& point : sweep_.points)
      text.append(&point == sweep_.points.data() ? "\n    " : ",\n    ").append(point.json);
    return hash_text(text);
  }

  void read_tree(StudyJson& json) {
    const bool is_sweep = json.contains("points");
    if (is_sweep) {
      read_sweep(json);
    } else if (json.contains("factors")) {
      stored_.run = stored_.importance.emplace(report::importance_of(json)).run;
    } else {
      stored_.run = report::result_of(json);
    }
    for (const auto& entry : json.at("parameters").items()) {
      const StudyJson& value = entry.value();
      stored_.parameter_texts.emplace_back(entry.key(), value.is_number() ? fmt::format("{}", value.get<double>())
                                                        : value.is_null() ? "infinite"
                                                        : value.is_object()
                                                            ? "data of shape " + excerpt(compact(value.at("shape")))
                                                            : excerpt(compact(value), 120));
    }
    if (json.contains("execution")) stored_.version = json.at("execution").value("version", "");
    stored_.digest = json.at("digest").get<std::string>();
    if (digest_of(json) != stored_.digest) {
      stored_.run.warnings.emplace_back("the digest does not fit the content, so the file was changed after the run");
    }
    if (is_sweep) stored_.sweep = std::move(sweep_);
  }

  std::string subject_;
  StoredResult stored_;
  SweepResult sweep_;
  std::exception_ptr point_fault_;
};

}  // namespace

StoredResult read_result(std::string_view text, const std::string& path) { return ResultReader(path).read(text); }

std::vector<ParameterValue> swept_values(const SweepResult& sweep, const Result& point) {
  std::vector<ParameterValue> values;
  for (const std::string& name : sweep.swept) {
    const auto found = std::ranges::find(point.parameters, name, &ParameterValue::name);
    if (found != point.parameters.end()) values.push_back(*found);
  }
  return values;
}

std::string to_table(const StoredResult& stored) {
  if (stored.sweep) return to_table(*stored.sweep);
  return stored.importance ? to_table(*stored.importance) : to_table(stored.run);
}

std::string to_csv(const StoredResult& stored) {
  if (!stored.sweep) return stored.importance ? to_csv(*stored.importance) : to_csv(stored.run);
  std::string csv = to_csv(SweepResult{.swept = stored.sweep->swept});
  for (std::size_t i = 0; i < stored.points.size(); ++i) {
    const SweptPoint& point = stored.sweep->points[i];
    const std::vector<ParameterValue> values = swept_values(*stored.sweep, stored.points[i]);
    csv += point.error.empty() ? finished_point(point.index, values, stored.points[i]).csv
                               : failed_point(point.index, values, point.error).csv;
  }
  return csv;
}

}  // namespace mcsim
