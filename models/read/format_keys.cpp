#include "models/read/format_keys.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "models/read/cell_text.hpp"

namespace mcsim {
namespace {

std::optional<char> to_mark(const Fields& fields, std::string_view key, std::string_view marks) {
  const YamlNode* node = fields.find(key);
  if (node == nullptr) return {};
  const std::string& text = node->text;
  const std::string mark = text == "tab" || text == "\\t" ? "\t" : text == "space" ? " " : text;
  if (node->kind == YamlNode::Kind::Scalar && mark.size() == 1 && marks.find(mark) != marks.npos) return mark[0];
  std::string all;
  for (const char c : marks) all += c == '\t' ? " tab" : c == ' ' ? " space" : fmt::format(" \"{}\"", c);
  throw InputError(node->at, fmt::format("'{}' is one of{}", key, all), "put a mark in quotes");
}

double to_plain_number(const YamlNode& node, std::string_view rule) {
  if (const std::optional<double> number = read_number(to_text(node))) return *number;
  throw InputError(node.at, fmt::format("{}, not '{}'", rule, excerpt(node.text)));
}

int to_header_line(const YamlNode& node) {
  constexpr double kLastLine = 200;
  const std::optional<double> line = read_number(to_text(node));
  if (!line) return to_flag(node, "'header'") ? 1 : DataFormat::kNoHeader;
  if (*line >= 1 && *line <= kLastLine && *line == std::floor(*line)) return static_cast<int>(*line);
  throw InputError(node.at, "'header' is a line from 1 to 200, or false");
}

double to_first_day(const YamlNode& node, std::optional<bool> day_first) {
  const DateReadings date = read_date(to_text(node));
  const std::optional<double> days = day_first.value_or(true) ? date.day_first : date.month_first;
  if (days && (day_first || date.day_first == date.month_first)) return *days;
  throw InputError(node.at, fmt::format("'since' is a date such as 2026-01-02, not '{}'", excerpt(node.text)));
}

void read_gap_keys(const Fields& fields, DataFormat& format) {
  if (const YamlNode* missing = fields.find("missing")) {
    format.skips_gaps = to_text(*missing) == "skip";
    if (!format.skips_gaps) format.gap_value = to_plain_number(*missing, "'missing' is skip or a number");
  }
  const YamlNode* codes = fields.find("missing_codes");
  if (codes == nullptr) return;
  for (const YamlNode* code : to_items(*codes)) {
    const std::string text = to_text(*code);
    format.gap_words.insert(folded_case(text));
    if (const std::optional<double> number = read_number(text)) format.gap_numbers.insert(*number);
  }
}

}  // namespace

DataFormat to_data_format(const Fields& fields, bool is_text) {
  const auto refuse_if = [&](bool is_idle, const char* key, const char* needed) {
    const YamlNode* node = fields.find(key);
    if (node != nullptr && is_idle) throw InputError(node->at, fmt::format("'{}' needs {}", key, needed));
  };
  for (const char* key : {"missing", "missing_codes"}) refuse_if(fields.find("file") == nullptr, key, "a 'file'");
  for (const char* key : {"values", "since", "separator", "decimal", "thousands", "header", "day_first"}) {
    refuse_if(!is_text, key, "a 'file' of text");
  }
  refuse_if(fields.find("since") == nullptr, "day_first", "'since'");

  DataFormat format{to_mark(fields, "separator", ",;|:\t "), to_mark(fields, "decimal", ".,"),
                    to_mark(fields, "thousands", ".,' ")};
  refuse_if(format.decimal == format.thousands, "thousands", "another mark than 'decimal'");
  if (format.thousands == '.') format.decimal = ',';
  if (format.thousands == ',') format.decimal = '.';
  if (const YamlNode* header = fields.find("header")) format.header = to_header_line(*header);
  if (const YamlNode* order = fields.find("day_first")) format.day_first = to_flag(*order, "'day_first'");
  if (const YamlNode* since = fields.find("since")) format.since = to_first_day(*since, format.day_first);
  read_gap_keys(fields, format);
  const YamlNode* values = fields.find("values");
  if (values == nullptr) return format;
  for (const YamlEntry& entry : to_entries(*values, "'values'")) {
    const double value = to_plain_number(*entry.value, "each of 'values' is a number");
    if (format.values.emplace(folded_case(to_text(*entry.key)), value).first->second == value) continue;
    throw InputError(entry.key->at, "this text has two values, since its case does not count");
  }
  return format;
}

}  // namespace mcsim
