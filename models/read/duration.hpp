#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "base/text.hpp"

namespace mcsim {

/// Reads a positive length of time such as 500ms, 30s, 2min or 1h. A bare number counts seconds.
inline std::optional<double> parse_seconds(std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"", 1},     {"ms", 1e-3},   {"s", 1},        {"sec", 1},  {"second", 1},  {"seconds", 1}, {"m", 60},
      {"min", 60}, {"minute", 60}, {"minutes", 60}, {"h", 3600}, {"hour", 3600}, {"hours", 3600}};
  double number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  const std::string_view unit = trimmed(text.substr(end - text.data()));
  for (const auto& [name, seconds] : kUnits) {
    if (unit == name && number > 0 && std::isfinite(number * seconds)) return number * seconds;
  }
  return {};
}

}  // namespace mcsim
