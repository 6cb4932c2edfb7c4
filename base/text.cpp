#include "base/text.hpp"

#include <boost/locale/utf.hpp>

namespace mcsim {

Character character_at(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return {};
  const char* const start = text.data() + offset;
  const char* end = start;
  const char32_t code = boost::locale::utf::utf_traits<char>::decode(end, text.data() + text.size());
  if (code == boost::locale::utf::illegal || code == boost::locale::utf::incomplete) return {kNotUtf8, 1};
  return {code, static_cast<std::size_t>(end - start)};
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
