#include "base/readable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace mcsim {
namespace {

/// Returns the power of ten of the first digit of x, once x is rounded to that many digits.
int leading_place(double x, int digits) {
  const std::string text = fmt::format("{:.{}e}", x, digits - 1);
  return std::stoi(text.substr(text.find('e') + 1));
}

std::size_t count_characters(const std::string& text) {
  return text.size() - std::ranges::count_if(text, is_continuation_byte);
}

}  // namespace

std::string rounded_to_error(double x, double error) {
  if (std::isnan(x)) return "-";
  if (x == 0 || std::isinf(x) || error == 0 || !std::isfinite(error)) return fmt::format("{}", x);
  const int last = leading_place(error, 2) - 1;
  const int first = leading_place(x, 17);
  if (first - last >= 16) return fmt::format("{}", x);
  if (last > 5 || first >= 15 || (last < -7 && first < -4)) return fmt::format("{:.{}e}", x, std::max(first - last, 0));
  if (last <= 0) return fmt::format("{:.{}f}", x, -last);
  const double unit = std::pow(10.0, last);
  return fmt::format("{:.0f}", std::round(x / unit) * unit + 0.0);
}

std::string with_separators(std::uint64_t n) {
  return n < 1000 ? std::to_string(n) : fmt::format("{},{:03}", with_separators(n / 1000), n % 1000);
}

std::string with_prefix(double x) {
  std::string_view prefixes = " kMGTP";
  for (; x >= 999.5 && prefixes.size() > 1; prefixes.remove_prefix(1)) x /= 1000;
  return prefixes[0] == ' ' ? fmt::format("{:.3g}", x) : fmt::format("{:.3g} {}", x, prefixes[0]);
}

std::string readable_duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.{}f} ms", 1000 * seconds, seconds < 0.01 ? 1 : 0);
  if (seconds < 60) return fmt::format("{:.1f} s", seconds);
  const double minutes = std::floor(seconds / 60);
  if (minutes < 60) return fmt::format("{:.0f} min {:02.0f} s", minutes, std::floor(seconds - 60 * minutes));
  return fmt::format("{:.0f} h {:02.0f} min", std::floor(minutes / 60), std::fmod(minutes, 60));
}

std::string shell_quoted(std::string_view word) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./,:";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string aligned(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], count_characters(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - count_characters(row[i]), ' ');
      text.append(i > 0 ? "  " : "").append(i < text_columns ? row[i] + padding : padding + row[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

}  // namespace mcsim
