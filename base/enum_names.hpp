// The names of an enumeration's values, for everything that reads or writes them as text.
//
// An enumeration counts from 0, and lists its names once, in the order of its values, right below itself:
//
//   enum class Colour { Red, Green };
//   constexpr auto enum_names(Colour) { return std::array{"red", "green"}; }
//
// A value whose name is empty cannot be looked up or listed. That suits one which stands for "not given".
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mcsim {

template <class Enum>
concept NamedEnum = requires(Enum value) {
  enum_names(value);
};

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return enum_names(value).at(static_cast<std::size_t>(value));
}

/// Returns the value that has this name, if there is one.
template <NamedEnum Enum>
constexpr std::optional<Enum> value_named(std::string_view name) {
  constexpr auto kNames = enum_names(Enum{});
  for (std::size_t i = 0; i < kNames.size() && !name.empty(); ++i) {
    if (name == kNames[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

template <NamedEnum Enum>
std::vector<std::string> names_of() {
  std::vector<std::string> names;
  for (const std::string_view name : enum_names(Enum{})) {
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

}  // namespace mcsim
