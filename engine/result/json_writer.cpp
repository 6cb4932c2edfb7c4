// Writes a result as JSON, straight from its tables and with no tree in between.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/result/fields.hpp"
#include "engine/result/findings.hpp"
#include "engine/result/json_tree.hpp"

namespace mcsim {
namespace {

class JsonWriter final : public Form {
 public:
  /// With `is_one_line`, nothing is indented. A point of a sweep never is, so that a million of them fit in a file.
  explicit JsonWriter(bool is_one_line) : is_one_line_(is_one_line) {}
  std::string take() { return std::move(text_); }

  bool has(std::string_view key, bool is_present) override {
    if (!is_present) return false;
    start_entry();
    open_.back().key = key;
    quote(key);
    text_ += open_.back().is_one_line ? ":" : ": ";
    return true;
  }
  void open(Group group) override {
    if (group == Group::Point) infinities_.emplace_back();
    open_.push_back({group, group == Group::Point || (open_.empty() ? is_one_line_ : open_.back().is_one_line)});
    text_ += group == Group::List ? '[' : '{';
  }
  bool next(bool there_is_one) override {
    if (there_is_one && open_.back().group == Group::List) start_entry();
    return there_is_one;
  }
  void name(std::string& key) override { has(key, true); }
  void close() override {
    if (open_.back().group == Group::Point) list_infinities();
    const Open closed = open_.back();
    open_.pop_back();
    if (closed.entries > 0 && !closed.is_one_line) new_line();
    text_ += closed.group == Group::List ? ']' : '}';
  }

  using Form::value;
  void value(std::string& x) override { quote(x); }
  void value(bool& x) override { text_ += x ? "true" : "false"; }
  void value(std::uint64_t& x) override { text_ += std::to_string(x); }
  void value(double& x) override {
    if (!std::isfinite(x)) {
      if (std::isinf(x) && !infinities_.empty()) infinities_.back().emplace_back(place(), x > 0 ? "inf" : "-inf");
      text_ += "null";
      return;
    }
    std::array<char, 32> digits{};
    char* const end = fmt::format_to(digits.data(), "{}", x);
    text_.append(digits.data(), end - digits.data());
    if (std::none_of(digits.data(), end, [](char c) { return c == '.' || c == 'e'; })) text_ += ".0";
  }

  /// JSON has no infinity, so each is written as null. This ends a point or a result with the places where they stand.
  void list_infinities() {
    Infinities found = std::move(infinities_.back());
    infinities_.pop_back();
    if (!has("infinities", !found.empty())) return;
    by_name(found, &Infinities::value_type::first, [&](auto& entry) { value(entry.second); });
  }

 private:
  using Infinities = std::vector<std::pair<std::string, std::string>>;
  struct Open {
    Group group;
    bool is_one_line;
    std::size_t entries = 0;
    std::string_view key;
  };

  void new_line() { text_.append("\n").append(2 * open_.size(), ' '); }

  void start_entry() {
    if (open_.back().entries++ > 0) text_ += ',';
    if (!open_.back().is_one_line) new_line();
  }

  void quote(std::string_view text) {
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
      (text_ += '"').append(text) += '"';
    } else {
      text_ += compact(JsonTree(text));
    }
  }

  /// Returns the JSON pointer of the value that comes next, from the start of its point or else of the file.
  std::string place() const {
    JsonTree::json_pointer pointer;
    for (const Open& level : open_) {
      if (level.group == Group::Point) pointer = JsonTree::json_pointer();
      pointer /= level.group == Group::List ? std::to_string(level.entries - 1) : std::string(level.key);
    }
    return pointer.to_string();
  }

  bool is_one_line_;
  std::string text_;
  std::vector<Open> open_;
  std::vector<Infinities> infinities_{1};  // The file's come first, and then the open point's.
};

}  // namespace

std::string to_json(FindingsView findings) {
  int format = kResultFormat;
  std::string hash = digest(findings);
  Execution execution = overview(findings).execution;
  JsonWriter json(false);
  json.group(Form::Group::Record, [&] {
    json.field("format", format);
    json.field("stream", execution.stream);
    write_fields(json, findings);
    json.list_infinities();
    json.field("digest", hash);
    json.field("execution", execution);
  });
  return json.take() + "\n";
}

std::string to_json(const SweptPoint& point) {
  JsonWriter json(true);
  json.group(Form::Group::Point, [&] { fields(json, const_cast<SweptPoint&>(point)); });
  return json.take();
}

std::string value_json(const ParameterValue& parameter) {
  JsonWriter json(true);
  parameter_value(json, const_cast<ParameterValue&>(parameter));
  return json.take();
}

}  // namespace mcsim
