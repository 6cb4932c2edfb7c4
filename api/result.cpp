// Reading a result, and writing it.
#include <fmt/core.h>

#include <mutex>

#include "api/errors.hpp"
#include "api/internals.hpp"
#include "api/stored_result.hpp"
#include "engine/report/html.hpp"
#include "engine/run/files.hpp"
#include "engine/run/report.hpp"
#include "models/read/file_bytes.hpp"
#include "models/syntax/text.hpp"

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
constexpr int kMostResultNesting = 32;

template <class Render>
std::string rendered_from(const std::string& json, const Render& render) {
  const StudyJson tree = StudyJson::parse(json);
  if (tree.contains("factors")) throw InputError("a stored result of 'importance' can be shown as JSON or HTML only");
  return tree.contains("points") ? render(stored_sweep(tree)) : render(stored_run(tree));
}

Result result_in(std::string json) {
  const auto text = std::make_shared<const std::string>(json);
  return Internals::result({std::move(json),
                            [=] { return rendered_from(*text, [](const auto& result) { return to_csv(result); }); },
                            [=] { return rendered_from(*text, [](const auto& result) { return to_table(result); }); }});
}

Result checked_result(std::string json, const std::string& file) {
  const std::string start = file.empty() ? "" : file + ": ";
  try {
    const StudyJson tree = StudyJson::parse(json, [&](int depth, StudyJson::parse_event_t, StudyJson&) {
      if (depth > kMostResultNesting) throw InputError(start + "this is not a result file: it is nested deeply", file);
      return true;
    });
    if (tree.at("format") > kResultFormat) throw InputError(start + "a later release of mcsim wrote this result", file);
    tree.at("digest").get<std::string>();
    if (tree.contains("points")) {
      stored_sweep(tree);
    } else {
      stored_run(tree);
    }
  } catch (const StudyJson::exception& error) {
    throw InputError(fmt::format("{}this is not the JSON result of a run: {}", start, valid_utf8(error.what())), file);
  }
  return result_in(std::move(json));
}

Estimate estimate_in(const StudyJson& column) {
  const mcsim::Estimate e = stored_estimate(column);
  return {stored_number(column, "t"), e.count, e.mean, e.standard_error, e.ci[0], e.ci[1], e.sd, e.min, e.max};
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
  return with_public_errors([&] { return to_html_fragment(json); });
}

Result Result::from_file(const std::filesystem::path& file) {
  return with_public_errors([&] { return checked_result(read_bytes(file, kMostResultBytes), file.string()); });
}

Result Result::from_json(std::string text) { return checked_result(std::move(text), ""); }

std::string Result::status() const { return state_->tree().at("status"); }

std::string Result::digest() const { return state_->tree().value("digest", ""); }

std::uint64_t Result::paths() const { return state_->tree().value("paths", std::uint64_t{0}); }

std::vector<std::string> Result::warnings() const {
  const StudyJson& tree = state_->tree();
  if (tree.contains("error")) return {tree["error"].get<std::string>()};
  return with_public_errors([&] { return tree.value("warnings", std::vector<std::string>()); });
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
  for (const StudyJson& point : tree["points"]) {
    StudyJson file = {{"format", kResultFormat}, {"name", tree["name"]}, {"digest", ""}};
    file.update(point);
    points.push_back(result_in(indented(file)));
  }
  return points;
}

const Samples& Result::samples() const { return state_->samples; }

std::string Result::json() const { return state_->texts.json; }

std::string Result::csv() const { return with_public_errors(state_->texts.csv); }

std::string Result::table() const { return with_public_errors(state_->texts.table); }

std::string Result::html() const {
  return with_public_errors([&] { return to_html(state_->texts.json); });
}

void Result::save(const std::filesystem::path& file) const {
  const std::u32string kind = folded_case(file.extension().string());
  if (kind != U".json" && kind != U".csv" && kind != U".html" && kind != U".htm") {
    throw InputError(valid_utf8(fmt::format("'{}' must end in .json, .csv or .html", file.string())));
  }
  with_public_errors([&] { write_file(file.string(), kind == U".json" ? json() : kind == U".csv" ? csv() : html()); });
}

}  // namespace mcsim::v1
