// UTF-8 text, as far as the readers need it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mcsim {

constexpr char32_t kNotUtf8 = 0xFFFD;

struct Character {
  char32_t code = 0;  ///< kNotUtf8, one byte long, where the bytes are not UTF-8
  std::size_t bytes = 0;
};

/// The character that starts at `offset`; past the end, a zero of no bytes.
Character character_at(std::string_view text, std::size_t offset);

/// The text with every byte that is not UTF-8 replaced by U+FFFD.
std::string valid_utf8(std::string_view text);

/// Valid UTF-8 with no control characters, cut short if it is long: users' text, fit for a message.
std::string excerpt(std::string_view text, std::size_t max_characters = 60);

constexpr bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
constexpr bool is_continuation_byte(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

/// Whether it is a space or a tab, of any width. A line break is not.
bool is_space(char32_t c);

/// Without spaces and line breaks at either end.
std::string_view trimmed(std::string_view text);

/// Lower case for Latin-1, Greek and Cyrillic letters, whatever the locale.
std::u32string folded_case(std::string_view text);

}  // namespace mcsim
