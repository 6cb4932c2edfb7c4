#include "models/syntax/names.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/text.hpp"

namespace mcsim {
namespace {

bool in_ranges(char32_t c, std::initializer_list<std::pair<char32_t, char32_t>> ranges) {
  return std::any_of(ranges.begin(), ranges.end(), [c](auto range) { return c >= range.first && c <= range.second; });
}

}  // namespace

// These are Unicode's blocks of letters, less the superscripts, which people mean as powers.
bool starts_name(char32_t c) {
  if (c < 0x80) return in_ranges(c, {{'a', 'z'}, {'A', 'Z'}, {'_', '_'}});
  const bool european =
      in_ranges(c, {{0xB5, 0xB5}, {0xC0, 0xD6}, {0xD8, 0xF6}, {0xF8, 0x2AF}, {0x388, 0x1CFF}, {0x1E00, 0x1FFC}});
  const bool mathematical = in_ranges(
      c, {{0x210A, 0x2113}, {0x2126, 0x2126}, {0x212A, 0x2138}, {0x2206, 0x2206}, {0x1D400, 0x1D7CB}, {0x386, 0x386}});
  return european || mathematical || in_ranges(c, {{0x3041, 0xD7A3}, {0x20000, 0x323AF}});
}

// Combining accents and subscripts may follow a letter.
bool continues_name(char32_t c) {
  return starts_name(c) || is_digit(c) ||
         in_ranges(c, {{0x300, 0x36F}, {0x1D62, 0x1D6A}, {0x2080, 0x2089}, {0x2090, 0x209C}});
}

bool is_keyword(std::string_view word) {
  const std::initializer_list<std::string_view> keywords = {"and",  "or",    "not",   "if",    "elif",     "else",
                                                            "for",  "in",    "while", "break", "continue", "return",
                                                            "True", "False", "true",  "false"};
  return std::find(keywords.begin(), keywords.end(), word) != keywords.end();
}

bool is_name(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); i += character_at(text, i).bytes) {
    if (!continues_name(character_at(text, i).code)) return false;
  }
  return starts_name(character_at(text, 0).code) && !is_keyword(text);
}

std::string canonical_name(std::string_view name) {
  std::string result;
  for (std::size_t i = 0; i < name.size();) {
    const auto [c, bytes] = character_at(name, i);
    result += c == 0xB5 ? "\u03BC" : c == 0x2126 ? "\u03A9" : c == 0x2206 ? "\u0394" : name.substr(i, bytes);
    i += bytes;
  }
  return result;
}

}  // namespace mcsim
