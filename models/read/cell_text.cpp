#include "models/read/cell_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace mcsim {
namespace {

constexpr std::string_view kCellDigits = "0123456789";

/// Takes the separators out of the digits at the start. The last group has three, and India's earlier ones have two.
bool remove_thousands(std::string& number, char thousands) {
  const std::size_t start = number.starts_with('-') ? 1 : 0;
  std::string digits;
  std::size_t at = start, group = 0, groups = 0;
  for (Character c; (c = character_at(number, at)).bytes > 0; at += c.bytes) {
    if (is_digit(c.code)) {
      digits += static_cast<char>(c.code);
      ++group;
      continue;
    }
    const bool separates =
        thousands == ' ' ? is_space(c.code) : (c.code == U'’' ? U'\'' : c.code) == char32_t(thousands);
    if (!separates) break;
    if (group > 3 || group < (groups++ == 0 ? 1U : 2U) || digits[0] == '0') return false;
    group = 0;
  }
  number.replace(start, at - start, digits);
  return groups == 0 || group == 3;
}

/// Returns the month that a word or its first three letters or more name, or 0.
int month_named(std::string_view word) {
  constexpr std::array<std::u32string_view, 12> kMonths = {U"january",   U"february", U"march",    U"april",
                                                           U"may",       U"june",     U"july",     U"august",
                                                           U"september", U"october",  U"november", U"december"};
  const std::u32string name = folded_case(word);
  const auto* found = std::ranges::find_if(kMonths, [&](std::u32string_view month) { return month.starts_with(name); });
  return name.size() < 3 || found == kMonths.end() ? 0 : static_cast<int>(found - kMonths.begin()) + 1;
}

/// Returns -1 unless the text is from `least` to `most` digits.
int digits_value(std::string_view text, std::size_t least, std::size_t most) {
  int value = -1;
  if (text.size() < least || text.size() > most || text.find_first_not_of(kCellDigits) != text.npos) return value;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// Cuts a time such as T16:30:00+01:00 off the end, and returns it as a share of a day. The zone is left out.
std::optional<double> take_time_of_day(std::string_view& text) {
  const std::size_t colon = text.find(':');
  if (colon == text.npos) return 0;
  const std::size_t start = text.find_last_of(" T", colon);
  if (start == text.npos || text.find_first_not_of("0123456789:.+-Z", start + 1) != text.npos) return {};
  unsigned hours = 0, minutes = 0, seconds = 0;
  const int read = std::sscanf(std::string(text.substr(start + 1)).c_str(), "%2u:%2u:%2u", &hours, &minutes, &seconds);
  text = text.substr(0, start);
  if (read < 2 || hours > 23 || minutes > 59 || seconds > 60) return {};
  return (hours * 3600 + minutes * 60 + seconds) / 86400.0;
}

}  // namespace

std::optional<double> read_number(std::string_view text, char decimal, std::optional<char> thousands) {
  std::string number(text);
  if (number.starts_with("−")) number.replace(0, std::string_view("−").size(), "-");
  if (number.starts_with('+') && !number.starts_with("+-")) number.erase(0, 1);
  if (thousands && !remove_thousands(number, *thousands)) return {};
  if (decimal != '.' && number.find('.') != std::string::npos) return {};
  std::ranges::replace(number, decimal, '.');
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  if (error != std::errc() || end != number.data() + number.size() || !std::isfinite(value)) return {};
  return value;
}

bool is_numberlike(std::string_view text) {
  std::string bare;
  for (const char32_t c : folded_case(text)) {
    if (is_space(c) || std::u32string_view(U"%$€£(),.'’").find(c) != std::u32string_view::npos) continue;
    bare += c == U'−' ? '-' : c < 0x80 ? static_cast<char>(c) : '?';
  }
  return read_number(bare).has_value();
}

char sure_decimal_mark(std::string_view text) {
  const std::size_t last = text.find_last_of(".,");
  if (last == text.npos) return 0;
  const char mark = text[last], other = mark == '.' ? ',' : '.';
  const bool is_decimal = read_number(text, mark, other).has_value();
  const bool groups = text.size() - last == 4 && read_number(text, other, mark);
  return is_decimal == groups ? '\0' : is_decimal ? mark : other;
}

bool is_gap(std::string_view text, const DataFormat& format) {
  constexpr std::u32string_view kWords[] = {U"", U"na", U"n/a", U"#n/a", U"<na>", U"nan", U"null", U".", U".."};
  const std::u32string word = folded_case(text);
  return std::ranges::count(kWords, word) > 0 || format.gap_words.contains(word);
}

DateReadings read_date(std::string_view text) {
  const std::optional<double> time = take_time_of_day(text);
  std::vector<std::string_view> parts;
  for (std::size_t at = 0; (at = text.find_first_not_of("-/., ", at)) != text.npos; at += parts.back().size()) {
    parts.push_back(text.substr(at, text.find_first_of("-/., ", at) - at));
  }
  if (digits_value(text, 8, 8) > 0) parts = {text.substr(0, 4), text.substr(4, 2), text.substr(6)};
  if (!time || parts.size() != 3) return {};
  const auto days = [&](std::size_t y, std::size_t m, std::size_t d) -> std::optional<double> {
    const int year = digits_value(parts[y], 4, 4), day = digits_value(parts[d], 1, 2);
    const int month = std::max(month_named(parts[m]), digits_value(parts[m], 1, 2));
    if (year < 0 || day < 0) return {};
    const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month), std::chrono::day(day)};
    if (!date.ok()) return {};
    return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) + *time;
  };
  const std::optional<double> only = month_named(parts[0]) > 0   ? days(2, 0, 1)
                                     : parts[0].size() == 4      ? days(0, 1, 2)
                                     : month_named(parts[1]) > 0 ? days(2, 1, 0)
                                                                 : std::nullopt;
  return only ? DateReadings{only, only} : DateReadings{days(2, 1, 0), days(2, 0, 1)};
}

}  // namespace mcsim
