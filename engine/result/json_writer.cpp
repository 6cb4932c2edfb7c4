// Writes a result as JSON, straight from its tables and with no tree in between.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/result/document_writer.hpp"
#include "engine/result/fields.hpp"
#include "engine/result/json_tree.hpp"

namespace mcsim {
namespace {

class JsonWriter final : public DocumentWriter {
 public:
  /// With `is_one_line`, nothing is indented. A point of a sweep never is, so that a million of them fit in a file.
  explicit JsonWriter(bool is_one_line, TextSink sink = {})
      : unindented_(is_one_line ? 1 : 0), sink_(std::move(sink)) {}
  std::string take() { return std::move(text_); }

  using DocumentWriter::value;
  void value(std::string& x) override { quote(x); }
  void value(bool& x) override { text_ += x ? "true" : "false"; }
  void value(std::uint64_t& x) override { text_ += std::to_string(x); }

 private:
  void begin_group(Group group) override {
    if (group == Group::Point) ++unindented_;
    text_ += group == Group::List ? '[' : '{';
  }
  void begin_entry(const Open& group) override {
    if (group.entries > 1) text_ += ',';
    new_line(open_groups().size());
    if (group.group == Group::List) return;
    quote(group.key);
    text_ += unindented_ > 0 ? ":" : ": ";
  }
  void end_group(const Open& group) override {
    if (group.entries > 0) new_line(open_groups().size() - 1);
    text_ += group.group == Group::List ? ']' : '}';
    if (group.group == Group::Point) --unindented_;
    drain_if_long(text_, sink_);
  }
  void number(double x) override {
    std::array<char, 32> digits{};
    char* const end = fmt::format_to(digits.data(), "{}", x);
    text_.append(digits.data(), end - digits.data());
    if (std::none_of(digits.data(), end, [](char c) { return c == '.' || c == 'e'; })) text_ += ".0";
  }
  void null() override { text_ += "null"; }

  void new_line(std::size_t depth) {
    if (unindented_ == 0) text_.append("\n").append(2 * depth, ' ');
  }

  void quote(std::string_view text) {
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
      (text_ += '"').append(text) += '"';
    } else {
      text_ += compact(JsonTree(text));
    }
  }

  int unindented_;  // It counts the reasons not to indent.
  TextSink sink_;
  std::string text_;
};

}  // namespace

std::string json_document(const std::function<void(DocumentWriter&)>& write) {
  JsonWriter json(false);
  write(json);
  return json.take() + "\n";
}

TextSource json_source(FindingsView findings) {
  return [findings](const TextSink& sink) {
    JsonWriter json(false, sink);
    json.write_file(findings);
    sink(json.take() + "\n");
  };
}

std::string to_json(FindingsView findings) { return whole_text(json_source(findings)); }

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
