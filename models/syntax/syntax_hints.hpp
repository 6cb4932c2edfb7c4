// These functions explain what people type out of habit from other languages, spreadsheets and papers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/syntax/lexer.hpp"

namespace mcsim {

struct SyntaxHint {
  std::string message;
  std::string hint;
};

constexpr std::string_view kCommaHint =
    "a comma separates items: write a number as 10000, 10_000 or 0.25, and a list as [1, 2]";

/// This is for text that starts with a character that no token has.
SyntaxHint stray_character(std::string_view text);

/// Checks the number that takes the first `length` bytes of `text` against what follows it: a date, "5%", "2x", "007".
std::optional<SyntaxHint> mistake_in_number(std::string_view text, std::size_t length);

/// Returns a hint for a token that cannot follow the one before it, or nothing.
std::string hint_for_sequence(const Token& before, const Token& found);

}  // namespace mcsim
