#include "models/syntax/lexer.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "base/text.hpp"
#include "models/syntax/names.hpp"
#include "models/syntax/syntax_hints.hpp"

namespace mcsim {
namespace {

struct SymbolSpelling {
  std::string_view typed, meant = typed;
};

// A symbol comes before those that it starts with.
constexpr std::array<SymbolSpelling, 34> kSymbols = {
    {{"**="}, {"//="}, {"^=", "**="}, {"−=", "-="}, {"**"}, {"//"}, {"<="}, {">="}, {"=="},
     {"!="},  {"+="},  {"-="},        {"*="},       {"/="}, {"%="}, {"@="}, {"+"},  {"-"},
     {"*"},   {"/"},   {"^", "**"},   {"−", "-"},   {"%"},  {"@"},  {"<"},  {">"},  {"="},
     {"("},   {")"},   {"["},         {"]"},        {","},  {":"},  {";"}}};

/// Returns how many bytes the decimal number at the start of the text takes.
std::size_t number_length(std::string_view text) {
  const auto at = [&](std::size_t i) { return i < text.size() ? text[i] : '\0'; };
  const auto skip_digits = [&](std::size_t i) {
    while (is_digit(at(i))) i += at(i + 1) == '_' && is_digit(at(i + 2)) ? 2 : 1;
    return i;
  };
  std::size_t end = skip_digits(0);
  if (at(end) == '.') end = skip_digits(end + 1);
  if (at(end) != 'e' && at(end) != 'E') return end;
  std::size_t exponent = end + 1;
  if (at(exponent) == '+' || at(exponent) == '-') {
    exponent += 1;
  } else if (text.substr(exponent).starts_with("−")) {
    exponent += std::string_view("−").size();
  }
  return is_digit(at(exponent)) ? skip_digits(exponent) : end;
}

class Lexer {
 public:
  Lexer(const Snippet& source, Layout layout)
      : source_(source), layout_(layout), line_(source.at.line), column_(source.at.column) {
    follow_anchors();
  }

  std::vector<Token> run() {
    while (!rest().empty()) {
      const char32_t c = peek();
      if (c == '\n') {
        end_line();
        advance(1);
        line_start_ = offset_;
      } else if (is_space(c) || c == '\r') {
        advance(character_at(rest(), 0).bytes);
      } else if (c == '#') {
        skip_comment();
      } else if (rest().starts_with("\\\n")) {
        advance(2);
      } else {
        if (layout_ == Layout::Statements && !in_line_) start_line();
        read_token(c);
      }
    }
    if (!open_.empty()) fail_at(open_.back(), fmt::format("this '{}' is never closed", open_.back().text));
    end_line();
    for (; indents_.size() > 1; indents_.pop_back()) add_layout(Token::Kind::Dedent);
    add_layout(Token::Kind::End);
    return std::move(tokens_);
  }

 private:
  std::string_view rest() const { return std::string_view(source_.text).substr(offset_); }
  char32_t peek(std::size_t ahead = 0) const { return character_at(rest(), ahead).code; }

  void follow_anchors() {
    for (; anchor_ < source_.anchors.size() && source_.anchors[anchor_].offset <= offset_; ++anchor_) {
      line_ = source_.anchors[anchor_].line;
      column_ = source_.anchors[anchor_].column;
    }
  }

  void advance(std::size_t bytes) {
    for (const char c : rest().substr(0, bytes)) {
      if (c == '\n') ++line_;
      if (column_ > 0 && !is_continuation_byte(c)) column_ = c == '\n' ? 1 : column_ + 1;
      ++offset_;
      follow_anchors();
    }
  }

  /// A comment ends with its line in the file, even where YAML has folded the next line onto it.
  void skip_comment() {
    const int line = line_;
    while (!rest().empty() && peek() != '\n' && line_ == line) advance(1);
  }

  [[noreturn]] void fail(const SyntaxHint& mistake) const {
    throw InputError({source_.at.file, line_, column_}, mistake.message, mistake.hint);
  }
  [[noreturn]] void fail_at(const Token& token, std::string_view message) const {
    throw InputError({source_.at.file, token.line, token.column}, message);
  }

  void add(Token::Kind kind, std::string_view text, std::size_t bytes, double number = 0) {
    tokens_.push_back({kind, std::string(text), number, line_, column_});
    // The end is reckoned from the start, since an anchor may lie just past the token.
    end_line_ = line_;
    end_column_ = column_;
    for (const char c : rest().substr(0, bytes)) end_column_ += column_ > 0 && !is_continuation_byte(c) ? 1 : 0;
    advance(bytes);
  }

  /// A token with no text stands just past the last one that has some.
  void add_layout(Token::Kind kind) { tokens_.push_back({kind, "", 0, end_line_, end_column_}); }

  void end_line() {
    if (!in_line_ || !open_.empty()) return;
    add_layout(Token::Kind::Newline);
    in_line_ = false;
  }

  /// Indents are compared as text, so that the width of a tab never matters.
  void start_line() {
    in_line_ = true;
    std::u32string indent;
    for (std::size_t i = line_start_; is_space(character_at(source_.text, i).code);) {
      indent += source_.text[i] == '\t' ? U'\t' : U' ';
      i += character_at(source_.text, i).bytes;
    }
    if (indents_.empty()) indents_.push_back(indent);
    if (indent.size() > indents_.back().size() && indent.starts_with(indents_.back())) {
      indents_.push_back(indent);
      add(Token::Kind::Indent, "", 0);
    }
    for (; indents_.size() > 1 && indent.size() < indents_.back().size(); indents_.pop_back()) {
      add(Token::Kind::Dedent, "", 0);
    }
    if (indent != indents_.back()) {
      fail({"this line's indentation matches no block above it", "line it up with its block, using spaces, not tabs"});
    }
  }

  void read_token(char32_t c) {
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return read_number();
    if (starts_name(c)) return read_name();
    const bool after_name = !tokens_.empty() && tokens_.back().kind == Token::Kind::Name;
    if (rest() == ".inf" && !after_name) return add(Token::Kind::Name, "inf", rest().size());  // YAML spells it so.
    if (rest().starts_with("=<") || rest().starts_with("=>")) fail({"the '=' comes second", "write '<=' or '>='"});
    for (const SymbolSpelling& symbol : kSymbols) {
      if (!rest().starts_with(symbol.typed)) continue;
      add(Token::Kind::Symbol, symbol.meant, symbol.typed.size());
      return match_brackets(tokens_.back());
    }
    fail(stray_character(rest()));
  }

  void match_brackets(const Token& token) {
    if (token.is("(") || token.is("[")) open_.push_back(token);
    if (!token.is(")") && !token.is("]")) return;
    if (open_.empty()) fail_at(token, fmt::format("this '{}' closes nothing", token.text));
    if (open_.back().is("(") != token.is(")")) {
      fail_at(token, fmt::format("this '{}' does not match the '{}' before it", token.text, open_.back().text));
    }
    open_.pop_back();
  }

  void read_name() {
    std::size_t length = 0;
    while (continues_name(peek(length))) length += character_at(rest(), length).bytes;
    const std::string name = canonical_name(rest().substr(0, length));
    add(is_keyword(name) ? Token::Kind::Keyword : Token::Kind::Name, name, length);
  }

  void read_number() {
    const std::string_view typed = rest().substr(0, number_length(rest()));
    if (const auto mistake = mistake_in_number(rest(), typed.size())) fail(*mistake);
    std::string digits;
    for (const char c : typed) {
      if (c != '_' && !is_continuation_byte(c)) digits += c == "−"[0] ? '-' : c;
    }
    double value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc()) {
      fail({fmt::format("the number '{}' is beyond the range of double precision", excerpt(typed)),
            "numbers run from 5e-324 to 1.8e308; infinity is 'inf'"});
    }
    add(Token::Kind::Number, typed, typed.size(), value);
  }

  const Snippet& source_;
  Layout layout_;
  int line_, column_;
  int end_line_ = line_, end_column_ = column_;
  std::size_t offset_ = 0, line_start_ = 0, anchor_ = 0;
  bool in_line_ = false;
  std::vector<std::u32string> indents_;
  std::vector<Token> open_;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(const Snippet& source, Layout layout) { return Lexer(source, layout).run(); }

}  // namespace mcsim
