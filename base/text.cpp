#include "base/text.hpp"

namespace mcsim {

Character character_at(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return {};
  const auto lead = static_cast<unsigned char>(text[offset]);
  if (lead < 0x80) return {lead, 1};
  const std::size_t bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || offset + bytes > text.size()) return {kNotUtf8, 1};
  char32_t code = lead & (0x7FU >> bytes);
  for (const char c : text.substr(offset + 1, bytes - 1)) {
    if (!is_continuation_byte(c)) return {kNotUtf8, 1};
    code = code << 6U | (static_cast<unsigned char>(c) & 0x3FU);
  }
  const bool overlong = (bytes == 3 && code < 0x800) || (bytes == 4 && code < 0x10000);
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (overlong || surrogate || code > 0x10FFFF) return {kNotUtf8, 1};
  return {code, bytes};
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size();) {
    const Character c = character_at(text, i);
    result += c.code == kNotUtf8 ? "\uFFFD" : text.substr(i, c.bytes);
    i += c.bytes;
  }
  return result;
}

std::string excerpt(std::string_view text, std::size_t max_characters) {
  std::string result;
  for (std::size_t i = 0, count = 0; i < text.size(); ++count) {
    if (count == max_characters) return result + "...";
    const Character c = character_at(text, i);
    const bool control = c.code < 0x20 || (c.code >= 0x7F && c.code < 0xA0);
    result += control ? " " : c.code == kNotUtf8 ? "\uFFFD" : text.substr(i, c.bytes);
    i += c.bytes;
  }
  return result;
}

bool is_space(char32_t c) {
  return c == ' ' || c == '\t' || c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x205F ||
         c == 0x2060 || c == 0x3000 || c == 0xFEFF;
}

std::string_view trimmed(std::string_view text) {
  std::size_t begin = text.size();
  std::size_t end = text.size();
  for (std::size_t i = 0; i < text.size();) {
    const Character c = character_at(text, i);
    if (!is_space(c.code) && c.code != '\n' && c.code != '\r') {
      if (begin == text.size()) begin = i;
      end = i + c.bytes;
    }
    i += c.bytes;
  }
  return text.substr(begin, end - begin);
}

std::u32string folded_case(std::string_view text) {
  std::u32string result;
  for (std::size_t i = 0; i < text.size();) {
    const auto [c, bytes] = character_at(text, i);
    const bool capital = (c >= 'A' && c <= 'Z') || (c >= 0xC0 && c <= 0xDE && c != 0xD7) ||
                         (c >= 0x391 && c <= 0x3AB) || (c >= 0x410 && c <= 0x42F);
    result += capital ? c + 0x20 : is_space(c) ? U' ' : c;
    i += bytes;
  }
  return result;
}

}  // namespace mcsim
