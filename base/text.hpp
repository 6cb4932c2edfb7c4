// UTF-8 text, as far as the readers need it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mcsim {

constexpr char32_t kNotUtf8 = 0xFFFD;

struct Character {
  char32_t code = 0;  ///< Where the bytes are not UTF-8, this is kNotUtf8 and `bytes` is 1.
  std::size_t bytes = 0;
};

/// Decodes the character that starts at `offset`. Past the end, both the code and the length are 0.
Character character_at(std::string_view text, std::size_t offset);

/// Replaces every byte that is not UTF-8 by U+FFFD.
std::string valid_utf8(std::string_view text);

/// Makes a user's text fit for a message: the result is valid UTF-8, has no control characters, and is cut short if it
/// is long.
std::string excerpt(std::string_view text, std::size_t max_characters = 60);

constexpr bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
constexpr bool is_continuation_byte(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

/// Tells whether c is a tab or a space of any width. A line break is neither.
bool is_space(char32_t c);

/// Removes spaces and line breaks from both ends.
std::string_view trimmed(std::string_view text);

/// Turns Latin-1, Greek and Cyrillic letters to lower case, whatever the locale.
std::u32string folded_case(std::string_view text);

}  // namespace mcsim
