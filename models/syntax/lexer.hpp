// The lexer cuts text into tokens.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/syntax/snippet.hpp"

namespace mcsim {

struct Token {
  enum class Kind { Number, Name, Keyword, Symbol, Newline, Indent, Dedent, End };
  Kind kind = Kind::End;
  std::string text;  ///< This is its usual spelling, such as "-" for U+2212, "**" for "^"
  double number = 0;
  int line = 0;
  int column = 0;

  bool is(std::string_view word) const { return (kind == Kind::Symbol || kind == Kind::Keyword) && text == word; }
};

/// Only statements have Newline, Indent and Dedent tokens. In an expression a line break is a space.
enum class Layout { Expression, Statements };

/// The last token is End. Throws InputError.
std::vector<Token> tokenize(const Snippet& source, Layout layout);

}  // namespace mcsim
