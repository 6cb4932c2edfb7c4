// Reading a result, and writing it.
#include <fmt/core.h>

#include <mutex>

#include "api/boundary.hpp"
#include "api/internals.hpp"
#include "base/file_bytes.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engine/report/html/html.hpp"
#include "engine/report/html/stored_result.hpp"
#include "engine/report/text/text.hpp"
#include "engine/result/json_tree.hpp"

namespace mcsim::v1 {

struct Result::State {
  Texts texts;
  Samples samples;

  /// Parsed at first use, since a large sweep that is only saved needs none.
  const StudyJson& tree() const {
    std::call_once(is_parsed, [&] { parsed = StudyJson::parse(texts.json); });
    return parsed;
  }
  mutable std::once_flag is_parsed;
  mutable StudyJson parsed;
};

namespace {

constexpr std::size_t kMostResultBytes = std::size_t{1} << 32U;

Result checked_result(std::string json, const std::string& file) {
  const auto stored = std::make_shared<const StoredResult>(read_result(json, file));
  if (json.starts_with("\xEF\xBB\xBF")) json.erase(0, 3);
  return Internals::result({std::move(json), [=] { return to_csv(*stored); }, [=] { return to_table(*stored); }});
}

/// With the file, and so the digest, of a single run.
Result point_result(const StudyJson& sweep, const StudyJson& point) {
  StudyJson file = {{"format", sweep["format"]}, {"stream", sweep["stream"]}, {"name", sweep["name"]}};
  file.update(point);
  file.erase("point");
  const std::string digest = hash_text(compact(file));
  file["digest"] = digest;
  const std::string json = indented(file);
  return Internals::result(
      {json, [=] { return to_csv(read_result(json)); }, [=] { return to_table(read_result(json)); }});
}

Estimate estimate_in(const StudyJson& column) {
  const auto number = [&](const char* place) {
    const StudyJson::json_pointer pointer(place);
    return column.contains(pointer) && column[pointer].is_number() ? column[pointer].get<double>() : kMissing;
  };
  return {number("/t"),    column.value("count", std::uint64_t{0}),
          number("/mean"), number("/stderr"),
          number("/ci/0"), number("/ci/1"),
          number("/sd"),   number("/min"),
          number("/max")};
}

std::vector<std::string> keys_under(const StudyJson& tree, std::initializer_list<const char*> sections) {
  std::vector<std::string> names;
  for (const char* section : sections) {
    if (!tree.contains(section)) continue;
    for (const auto& entry : tree[section].items()) names.push_back(entry.key());
  }
  return names;
}

const StudyJson& entry_under(const StudyJson& tree, std::initializer_list<const char*> sections, std::string_view name,
                             std::string_view what) {
  const std::string key(name);
  for (const char* section : sections) {
    if (tree.contains(section) && tree[section].contains(key)) return tree[section][key];
  }
  const std::string hint =
      tree.contains("points") ? "this is a sweep: see points()" : did_you_mean(name, keys_under(tree, sections));
  throw InputError(describe({}, fmt::format("the result has no {} '{}'", what, excerpt(name)), hint));
}

}  // namespace

Result Internals::result(Texts texts, Samples samples) {
  const auto state = std::make_shared<Result::State>();
  state->texts = std::move(texts);
  state->samples = std::move(samples);
  return Result(state);
}

std::string Internals::html_fragment(std::string_view json) {
  return in_engine([&] { return to_html_fragment(json); });
}

Result Result::from_file(const std::filesystem::path& file) {
  return in_engine([&] { return checked_result(read_bytes(file, kMostResultBytes), file.string()); });
}

Result Result::from_json(std::string text) {
  return in_engine([&] { return checked_result(std::move(text), ""); });
}

std::string Result::status() const { return state_->tree().at("status"); }

std::string Result::digest() const { return state_->tree().at("digest"); }

std::uint64_t Result::paths() const { return state_->tree().value("paths", std::uint64_t{0}); }

std::vector<std::string> Result::warnings() const {
  const StudyJson& tree = state_->tree();
  if (tree.contains("error")) return {tree["error"].get<std::string>()};
  return in_engine([&] { return tree.value("warnings", std::vector<std::string>()); });
}

double Result::parameter(std::string_view name) const {
  const StudyJson& value = entry_under(state_->tree(), {"parameters"}, name, "parameter");
  if (!value.is_number()) throw InputError(fmt::format("the parameter '{}' is not one finite number", excerpt(name)));
  return value;
}

std::vector<std::string> Result::outputs() const { return keys_under(state_->tree(), {"outputs", "derived"}); }

Estimate Result::estimate(std::string_view output) const { return series(output).back(); }

std::vector<Estimate> Result::series(std::string_view output) const {
  const StudyJson& entry = entry_under(state_->tree(), {"outputs", "derived"}, output, "output");
  if (!entry.contains("series") || entry["series"].empty()) return {estimate_in(entry)};
  std::vector<Estimate> estimates;
  estimates.reserve(entry["series"].size());
  for (const StudyJson& column : entry["series"]) estimates.push_back(estimate_in(column));
  return estimates;
}

std::vector<Result> Result::points() const {
  const StudyJson& tree = state_->tree();
  std::vector<Result> points;
  if (!tree.contains("points")) return points;
  points.reserve(tree["points"].size());
  for (const StudyJson& point : tree["points"]) points.push_back(point_result(tree, point));
  return points;
}

const Samples& Result::samples() const { return state_->samples; }

std::string Result::json() const { return state_->texts.json; }

std::string Result::csv() const { return in_engine(state_->texts.csv); }

std::string Result::table() const { return in_engine(state_->texts.table); }

std::string Result::html() const {
  return in_engine([&] { return to_html(state_->texts.json); });
}

void Result::save(const std::filesystem::path& file) const {
  const std::u32string kind = folded_case(file.extension().string());
  if (kind != U".json" && kind != U".csv" && kind != U".html" && kind != U".htm") {
    throw InputError(valid_utf8(fmt::format("'{}' must end in .json, .csv or .html", file.string())));
  }
  in_engine([&] { write_file(file.string(), kind == U".json" ? json() : kind == U".csv" ? csv() : html()); });
}

}  // namespace mcsim::v1
