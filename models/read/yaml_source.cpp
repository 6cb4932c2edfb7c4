#include "models/read/yaml_source.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace mcsim {
namespace {

constexpr std::string_view kYamlBlanks = " \t\r\n";
constexpr auto kNowhere = std::string_view::npos;

bool is_yaml_blank(char c) { return kYamlBlanks.find(c) != kNowhere; }
bool has(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

std::string replaced(std::string_view text, std::string_view from, char to) {
  std::string result;
  for (std::size_t at = text.find(from); at != kNowhere; at = text.find(from)) {
    result.append(text.substr(0, at)).push_back(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

/// Text from a web page is indented with no-break spaces, which YAML takes for letters, and yaml-cpp 0.7 does not end a
/// line at a lone carriage return.
std::string with_plain_blanks(std::string_view text) {
  return replaced(replaced(replaced(text, "\u00A0", ' '), "\r\n", '\n'), "\r", '\n');
}

/// Returns how many bytes of a quoted scalar's source spell the character that starts it.
std::size_t spelling_length(std::string_view source, char quote) {
  if (quote == '\'' && source.starts_with("''")) return 2;
  if (quote != '"' || source.size() < 2 || source[0] != '\\') return character_at(source, 0).bytes;
  return std::min<std::size_t>(source.size(), source[1] == 'x' ? 4 : source[1] == 'u' ? 6 : source[1] == 'U' ? 10 : 2);
}

/// Says what to do about a line that YAML cannot read. `before` is the part of it before the fault.
std::string_view advice_for_line(std::string_view line, std::string_view before, std::string_view message) {
  const std::string_view content = trimmed(line);
  if (has(line.substr(0, line.find_first_not_of(kYamlBlanks)), "\t") || has(message, "tab")) {
    return "YAML does not allow a tab in indentation: use spaces";
  }
  if (content.starts_with("```")) return "delete the lines that start with ```, which are Markdown";
  for (const std::string_view word : {"if ", "elif ", "else:", "while ", "for "}) {
    const bool statement = content.starts_with(word) || has(before, ": " + std::string(word));
    if (statement && has(message, "map value")) return kBlockHint;
  }
  if (has(line, "?") && has(line, " :")) return "write 'a if condition else b'";
  if (has(message, "escape") || has(message, "hex")) return "inside double quotes '\\' escapes: use single quotes";
  if (has(message, "alias") || has(message, "anchor")) {
    return "YAML reads a leading '*' or '&' as a reference to another value: check its name, or put the text in quotes";
  }
  if (has(message, "block scalar")) return "nothing may follow '|' or '>' on its line; write abs(x) for |x|";
  if (trimmed(before).empty()) {
    if (has(message, "flow")) return "a '[' or '{' above is not closed, or a comma is missing";
    if (has(content, "=") && !has(content, ": ")) return kBlockHint;
    return "indent this line like the other entries of its section, and write each as 'name: value'";
  }
  if (has(line, "[") || has(line, "{")) {
    return "YAML reads [ ] { } and ',' itself: close each bracket, and put an expression that has them in quotes, as "
           "in "
           "\"v[0]\" or \"[1, 2] / 3\"";
  }
  if (has(message, "map value")) {
    return "if the value has ': ' in it, put it in quotes; else check this line's indentation, and that the line above "
           "is 'name: value'";
  }
  return "put the whole value in quotes";
}

/// YAML joins a line that has no key to the next of the same indentation, and finds the fault only there. This gives
/// the start of that earlier line, if the one at `start` has one.
std::size_t keyless_line_before(std::string_view text, std::size_t start) {
  const std::size_t indent = text.find_first_not_of(' ', start) - start;
  while (start > 0) {
    const std::string_view above = text.substr(0, start - 1);
    start = above.rfind('\n') + 1;
    const std::string_view line = above.substr(start);
    const std::string_view content = trimmed(line);
    if (content.empty() || content.starts_with('#')) continue;
    const bool is_entry = has(content, ": ") || content.ends_with(':') || content.starts_with('-');
    return !is_entry && line.find_first_not_of(' ') == indent ? start + indent : kNowhere;
  }
  return kNowhere;
}

}  // namespace

InputError stray_line(const Position& at) {
  return {at, "this line is not 'name: value'",
          "put a plain colon and a space after the name, or '#' before a title or a comment"};
}

YamlSource::YamlSource(std::string bytes, std::string path) : bytes_(std::move(bytes)) {
  const bool wide = has(bytes_, {"\0", 1});
  if (!wide) bytes_ = with_plain_blanks(std::string_view(bytes_).substr(bytes_.starts_with("\uFEFF") ? 3 : 0));
  file_ = std::make_shared<const SourceFile>(SourceFile{std::move(path), wide ? "" : bytes_});
  // yaml-cpp notices a quote that is never closed only if no line break ends the file.
  const std::size_t end = bytes_.find_last_not_of({" \t\r\n\0", 5}) + 1;
  bytes_.resize(wide ? end + end % 2 : end);
  const std::size_t tag = bytes_.find(std::string_view(":\0 \0!\0 ", 7));
  if (tag != kNowhere) wide_tag_line_ = std::count(bytes_.data(), bytes_.data() + tag, '\n');
}

Position YamlSource::position(std::size_t offset) {
  offset = std::min(offset, text().size());
  for (; offset_ > offset; --offset_) {
    line_ -= text()[offset_ - 1] == '\n' ? 1 : 0;
    column_ -= is_continuation_byte(text()[offset_ - 1]) ? 0 : 1;
  }
  if (column_ < 1) {  // We are back on an earlier line, whose columns are counted afresh.
    offset_ = text().substr(0, offset).rfind('\n') + 1;
    column_ = 1;
  }
  for (; offset_ < offset; ++offset_) {
    const char c = text()[offset_];
    line_ += c == '\n' ? 1 : 0;
    column_ = c == '\n' ? 1 : column_ + (is_continuation_byte(c) ? 0 : 1);
  }
  return {file_, line_, column_};
}

Position YamlSource::position(const YamlMark& mark) {
  return text().empty() ? Position{file_, mark.line + 1, mark.column + 1} : position(mark.offset);
}

std::size_t YamlSource::skip_anchor(std::size_t offset) const {
  if (offset >= text().size() || text()[offset] != '&') return std::min(offset, text().size());
  offset = text().find_first_not_of(kYamlBlanks, text().find_first_of(kYamlBlanks, offset));
  while (offset != kNowhere && text()[offset] == '#') {
    offset = text().find_first_not_of(kYamlBlanks, text().find('\n', offset));
  }
  return std::min(offset, text().size());
}

bool YamlSource::has_bare_tag(const YamlMark& mark) const {
  if (!text().empty()) return text().substr(skip_anchor(mark.offset)).starts_with('!');
  return mark.line == wide_tag_line_;
}

bool YamlSource::spells_null(const YamlMark& mark) const {
  const std::string_view rest = text().substr(skip_anchor(mark.offset));
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n,}]"));
  return word == "null" || word == "Null" || word == "NULL" || word == "~";
}

// Reading a scalar drops or changes only blanks and escapes, so its other characters pair off with the file's.
void YamlSource::locate(YamlNode& scalar, const YamlMark& mark) {
  if (text().empty()) {
    const bool block = !scalar.plain && has(scalar.text, "\n");
    scalar.at = block ? Position{file_, mark.line + 2, 0} : position(mark);
    return;
  }
  std::size_t from = skip_anchor(mark.offset);
  scalar.at = position(from);
  const char style = scalar.plain || from == text().size() ? '\0' : text()[from];
  if (style == '|' || style == '>') from = std::min(text().find('\n', from), text().size());
  if (style == '"' || style == '\'') ++from;
  const auto skip_blanks = [&] {
    while (from < text().size()) {
      const std::string_view rest = text().substr(from);
      const bool escaped_blank =
          style == '"' && rest.size() > 1 && rest[0] == '\\' && has("tnr \t\r\n", rest.substr(1, 1));
      if (!escaped_blank && !is_yaml_blank(rest[0])) break;
      from += escaped_blank ? 2 : 1;
    }
  };
  int line = scalar.at.line;  // The lexer will think that it is on this line.
  int column = scalar.at.column;
  bool first = true;
  for (std::size_t i = 0; i < scalar.text.size(); i += character_at(scalar.text, i).bytes, ++column) {
    if (scalar.text[i] == '\n') {
      ++line;
      column = 0;
    }
    if (is_yaml_blank(scalar.text[i])) continue;
    skip_blanks();
    const Position at = position(from);
    if (at.line != line || at.column != column) scalar.anchors.push_back({i, at.line, at.column});
    if (!first && at.line > line && style != '|') scalar.folded = true;
    line = at.line;
    column = at.column;
    first = false;
    from += spelling_length(text().substr(from), style);
  }
}

/// Finds the first quote past the last node that stands where a value starts and has no partner.
std::size_t YamlSource::unclosed_quote() const {
  std::size_t first = text().size();
  for (const char quote : {'"', '\''}) {
    const std::size_t at = text().rfind(quote);
    if (at != kNowhere && at >= offset_ && (at == 0 || has(" \t\n[{,", text().substr(at - 1, 1)))) {
      first = std::min(first, at);
    }
  }
  return first;
}

InputError YamlSource::explain(const YamlMark& mark, const std::string& message) {
  if (has(message, "EOF in scalar") || has(message, "document indicator in scalar")) {
    const std::size_t quote = unclosed_quote();
    return {quote < text().size() ? position(quote) : position(mark), "a quote is never closed"};
  }
  const std::size_t offset = std::min(mark.offset, text().size());
  const std::size_t start = text().substr(0, offset).rfind('\n') + 1;
  const std::string_view line = text().substr(start, text().find('\n', offset) - start);
  const std::string_view advice = advice_for_line(line, line.substr(0, offset - start), message);
  if (has(message, "map value") && advice != kBlockHint) {
    if (const std::size_t stray = keyless_line_before(text(), start); stray != kNowhere)
      return stray_line(position(stray));
  }
  return {position(mark), "this is not valid YAML: " + excerpt(message), advice};
}

}  // namespace mcsim
