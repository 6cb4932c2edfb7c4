#include "models/syntax/syntax_hints.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>

#include "base/text.hpp"
#include "models/syntax/names.hpp"

namespace mcsim {
namespace {

struct CharacterHint {
  std::u32string_view characters;
  std::string_view hint;
};

constexpr std::array<CharacterHint, 21> kCharacterHints = {{
    {U"&∧", "write 'and'"},
    {U"|∨", "write 'or', or abs(x) for |x|"},
    {U"!~¬", "write 'not x'; a factorial is exp(lgamma(n + 1))"},
    {U"?", "write 'a if condition else b'"},
    {U"$€£¥₹", "leave out the currency sign"},
    {U"\"'`", "there is no text in expressions: write names and numbers without quotes"},
    {U"“”‘’„«»", "these are a word processor's quotes: leave them out, or use straight ones around the whole value"},
    {U"×·⋅∙∗•", "write '*'"},
    {U"÷⁄∕", "write '/'"},
    {U"–—‐‑", "this is a dash: write '-'"},
    {U"≤⩽", "write '<='"},
    {U"≥⩾", "write '>='"},
    {U"≠", "write '!='"},
    {U"√", "write sqrt(x)"},
    {U"∞", "write 'inf'"},
    {U"±", "write a distribution, such as normal(mean=5, sd=1)"},
    {U"°", "angles are in radians: write 30*pi/180"},
    {U"⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿ", "write a power with '^', as in x^2"},
    {U"½¼¾‰", "write it in digits, as in 0.5"},
    {U"{}", "group with ( ), write a vector with [ ], and a block by indenting it"},
    {U".", "functions have plain names, and there are no modules or methods: write exp(x) for np.exp(x)"},
}};

std::size_t leading_digits(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  return count;
}

/// Returns the date that the text starts with, if any, in any usual order and with - / or . between its parts.
std::string_view leading_date(std::string_view text) {
  std::array<int, 3> parts{};
  std::size_t end = 0;
  const char32_t separator = character_at(text, leading_digits(text)).code;
  if (separator != '-' && separator != '/' && separator != '.') return {};
  for (int& part : parts) {
    if (end > 0 && character_at(text, end++).code != separator) return {};
    const std::size_t digits = leading_digits(text.substr(end));
    if (digits == 0 || digits > 4) return {};
    for (const char c : text.substr(end, digits)) part = 10 * part + (c - '0');
    end += digits;
  }
  const auto is_year = [](int n) { return n >= 1800 && n < 2300; };
  const auto are_month_and_day = [](int month, int day) { return month >= 1 && month <= 12 && day >= 1 && day <= 31; };
  const auto [a, b, c] = parts;
  const bool date =
      (is_year(a) && are_month_and_day(b, c)) || (is_year(c) && (are_month_and_day(a, b) || are_month_and_day(b, a)));
  return date ? text.substr(0, end) : "";
}

/// Tells whether the % after a number means per cent. "5% + 1" would otherwise pass as the remainder of 5 by +1.
bool is_percent_sign(std::string_view after_number) {
  const auto skip_spaces = [&](std::size_t i) {
    while (is_space(character_at(after_number, i).code)) i += character_at(after_number, i).bytes;
    return i;
  };
  const std::size_t sign = skip_spaces(0);
  if (character_at(after_number, sign).code != '%') return false;
  const std::size_t operand = skip_spaces(sign + 1);
  const auto [next, bytes] = character_at(after_number, operand);
  if (next == '+' || next == '-' || next == U'−') {
    return sign == 0 || is_space(character_at(after_number, operand + bytes).code);
  }
  if (sign == 0 && operand > 1) return true;
  return !continues_name(next) && next != '(' && next != '[' && next != '.';
}

}  // namespace

SyntaxHint stray_character(std::string_view text) {
  const auto [c, bytes] = character_at(text, 0);
  if (c == kNotUtf8) return {"this text is not UTF-8", "save the file as UTF-8"};
  const std::string_view typed = text.substr(0, text.starts_with("&&") || text.starts_with("||") ? 2 : bytes);
  for (const CharacterHint& known : kCharacterHints) {
    if (known.characters.find(c) != std::u32string_view::npos) {
      return {fmt::format("'{}' is not part of the language", typed), std::string(known.hint)};
    }
  }
  return {fmt::format("'{}' (U+{:04X}) is not part of the language", excerpt(typed), static_cast<std::uint32_t>(c)),
          ""};
}

std::optional<SyntaxHint> mistake_in_number(std::string_view text, std::size_t length) {
  if (const std::string_view date = leading_date(text); !date.empty()) {
    return SyntaxHint{fmt::format("'{}' looks like a date", date),
                      "write date(2030, 12, 31), which counts days; for arithmetic, put spaces around the signs"};
  }
  const std::string number = excerpt(text.substr(0, length));
  const std::string_view rest = text.substr(length);
  if (text[0] == '0' && length > 1 && (is_digit(text[1]) || text[1] == '_')) {
    return SyntaxHint{fmt::format("the number '{}' has a leading zero, as if a comma had cut it off", number),
                      std::string(kCommaHint)};
  }
  if (is_percent_sign(rest)) {
    return SyntaxHint{fmt::format("'{}%' is not a number: '%' gives a remainder", number),
                      fmt::format("write a fraction, such as {}/100", number)};
  }
  std::size_t end = 0;
  while (continues_name(character_at(rest, end).code) || character_at(rest, end).code == '.' ||
         (character_at(rest, end).code == '\'' && is_digit(character_at(rest, end + 1).code))) {
    end += character_at(rest, end).bytes;
  }
  if (end == 0) return std::nullopt;
  const std::string tail = excerpt(rest.substr(0, end));
  return SyntaxHint{fmt::format("'{}{}' is not a number", number, tail),
                    is_name(tail) && tail[0] != '_'
                        ? fmt::format("for a product write {}*{}; a number takes no unit or suffix", number, tail)
                        : "write a number as 1000000, 1_000_000, 1e6 or 0.25"};
}

std::string hint_for_sequence(const Token& before, const Token& found) {
  using Kind = Token::Kind;
  const auto is_word = [](const Token& token, std::string_view word) {
    return token.kind == Kind::Name && folded_case(token.text) == folded_case(word);
  };
  if (found.is("=") && before.is("==")) return "write '=='";
  if (found.is("=") && before.kind == Kind::End) return "leave out the '='";
  if (found.is("=")) return "'=' assigns, once in a statement: compare with '=='";
  if (before.is("<") && found.is(">")) return "write '!='";
  if (found.is(",") || found.is(";")) return std::string(kCommaHint);
  if (found.is("in") || found.is("not")) return "compare with '==' or '!=', and put 'not' before the whole condition";
  if (is_word(found, "is")) return "compare with '=='";
  if (is_word(found, "mod")) return "write '%'";
  if (is_word(found, "then")) return "write 'if condition:' for a statement, or 'a if condition else b' for a value";
  if (is_word(found, "and") || is_word(found, "or") || is_word(before, "not")) return "write it in lower case";
  if (found.is("if") && before.is("else")) return "write 'elif'";
  if (found.is("if")) return "a choice between values is written 'a if condition else b'";
  if (found.is("for")) return "a comprehension stands in brackets and has one 'for': [f(i) for i in range(n)]";
  if (is_word(before, "def") || (is_word(before, "lambda") && found.kind == Kind::Name)) {
    return "define a function under 'functions', as in 'payoff(s, k): max(s - k, 0)'";
  }
  if (is_word(before, "import")) return "the mathematical functions are built in";
  if (before.kind == Kind::Number && found.kind == Kind::Number) return "a number has no spaces: write 10_000";
  const bool ends_value = before.kind == Kind::Number || before.kind == Kind::Name || before.is(")") || before.is("]");
  const bool starts_value = found.kind == Kind::Number || found.kind == Kind::Name || found.is("(");
  if (ends_value && starts_value) return "an operator is missing: a product needs '*', and a number takes no unit";
  if (before.is("+") && (found.kind == Kind::Newline || found.is(";"))) {
    return "write 'x += 1' for 'x++'; to go on in the next line, put the expression in ( )";
  }
  if (found.kind == Kind::Newline && !ends_value) return "to go on in the next line, put the expression in ( )";
  return {};
}

}  // namespace mcsim
