#include "models/syntax/tree.hpp"

#include <array>

namespace mcsim {

std::string_view spelling(Operator op) {
  constexpr std::array kSpellings = {"+", "-", "*", "/", "//", "%", "**", "@", "<", "<=", ">", ">=", "==", "!="};
  return kSpellings.at(static_cast<std::size_t>(op));
}

}  // namespace mcsim
