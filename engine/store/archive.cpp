#include "engine/store/archive.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace mcsim {
namespace {

template <class T, class... Base>
bool parse_word(std::string_view word, T& x, Base... base) {
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), x, base...);
  return error == std::errc{} && end == word.data() + word.size();
}

bool take_minus(std::string_view& word) {
  const bool negative = word.starts_with('-');
  if (negative) word.remove_prefix(1);
  return negative;
}

}  // namespace

Archive::Archive(std::string_view text, const std::string& path)
    : purpose_(Purpose::Read), rest_(text), file_(std::make_shared<const SourceFile>(SourceFile{path, ""})) {}

void Archive::refuse() const {
  throw InputError({file_}, "the file holds something that this mcsim does not know",
                   "open it with the mcsim that wrote it");
}

void Archive::put(std::string_view word) {
  text_ += word;
  text_ += ' ';
}

void Archive::hand_over() {
  handed_over_ += text_.size();
  drain_if_long(text_, sink_);
  handed_over_ -= text_.size();
}

void Archive::look_ahead(std::size_t bytes) {
  if (!read_more_ || rest_.size() >= bytes) return;
  text_.erase(0, text_.size() - rest_.size());
  while (read_more_ && text_.size() < bytes) {
    if (!read_more_(text_)) read_more_ = nullptr;
  }
  rest_ = text_;
}

std::string_view Archive::take() {
  look_ahead();
  const std::size_t end = rest_.find(' ');
  if (end == std::string_view::npos) refuse();
  const std::string_view word = rest_.substr(0, end);
  rest_.remove_prefix(end + 1);
  return word;
}

bool Archive::mark(std::string_view word, bool wanted) {
  if (!is_reading()) {
    if (wanted) put(word);
    return wanted;
  }
  look_ahead();
  const bool is_next = rest_.starts_with(word) && rest_.substr(word.size()).starts_with(' ');
  if (is_next) take();
  return is_next;
}

void Archive::require(std::string_view word) {
  if (!mark(word, true)) refuse();
}

void Archive::drop_if_blank(std::size_t start, std::string_view key) {
  // Text is handed over only after an item of a list, so a field that has lost its start is not blank.
  if (is_reading() || start < handed_over_) return;
  start -= handed_over_;
  const std::string_view written = std::string_view(text_).substr(start + key.size() + 1);
  if (written == "0 " || written == "0: " || written == "[ ] ") text_.resize(start);
}

void Archive::value(std::string& x) {
  if (!is_reading()) {
    text_.append(fmt::format_int(x.size()).c_str()) += ':';
    return put(x);
  }
  look_ahead();
  const std::size_t colon = rest_.find(':');
  std::size_t size = 0;
  if (colon == std::string_view::npos || !parse_word(rest_.substr(0, colon), size)) refuse();
  look_ahead(colon + 1 + size);
  if (size >= rest_.size() - colon) refuse();
  x = rest_.substr(colon + 1, size);
  rest_.remove_prefix(colon + 1 + size);
  require("");
}

void Archive::value(double& x) {
  if (is_reading()) {
    if (!parse_word(take(), x)) refuse();
    return;
  }
  // Unlike fmt's, this form is fixed by the C++ standard.
  std::array<char, 32> digits{};
  put(x != x ? "nan" : std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), x).ptr));
}

void Archive::value(Int128& x) {
  if (!is_reading()) {
    const auto narrow = static_cast<std::int64_t>(x);
    return narrow == x ? put(fmt::format_int(narrow).c_str()) : put(fmt::format("{}", x));
  }
  std::string_view word = take();
  const bool negative = take_minus(word);
  if (word.empty() || word.find_first_not_of("0123456789") != std::string_view::npos) refuse();
  UInt128 size = 0;
  for (const char digit : word) size = size * 10 + (digit - '0');
  x = static_cast<Int128>(negative ? -size : size);
}

void Archive::value(ExactSum& x) {
  if (!is_reading()) {
    const ExactSum::Canonical sum = x.canonical();
    if (sum.digits.empty()) return put("0");
    if (sum.negative) text_ += '-';
    for (std::size_t i = sum.digits.size(); i-- > 0;) {
      for (int shift = 28; shift >= 0; shift -= 4) text_ += "0123456789abcdef"[sum.digits[i] >> shift & 15U];
    }
    text_ += 'p';
    return put(fmt::format_int(sum.exponent).c_str());
  }
  std::string_view word = take();
  if (word == "0") return;
  const Int128 sign = take_minus(word) ? -1 : 1;
  std::size_t end = word.find('p');
  int exponent = 0;
  if (end % 8 != 0 || !parse_word(word.substr(end + 1), exponent)) refuse();
  for (; end > 0; end -= 8, exponent += 32) {
    std::uint32_t digit = 0;
    if (!parse_word(word.substr(end - 8, 8), digit, 16) || exponent < -2300 || exponent > 2200) refuse();
    x.add_scaled(sign * digit, exponent);
  }
}

}  // namespace mcsim
