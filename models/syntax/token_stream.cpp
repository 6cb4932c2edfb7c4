#include "models/syntax/token_stream.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "models/syntax/parse.hpp"
#include "models/syntax/syntax_hints.hpp"

namespace mcsim {

const Token& TokenStream::peek(std::size_t ahead) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

const Token& TokenStream::take() {
  const Token& token = peek();
  if (token.kind != Token::Kind::End) ++next_;
  return token;
}

bool TokenStream::accept(std::string_view word) {
  if (!peek().is(word)) return false;
  take();
  return true;
}

bool TokenStream::accept(Token::Kind kind) {
  if (peek().kind != kind) return false;
  take();
  return true;
}

void TokenStream::expect(std::string_view word) {
  if (!accept(word)) fail_expecting(fmt::format("'{}'", word));
}

std::string TokenStream::expect_name() {
  if (peek().kind != Token::Kind::Name) fail_expecting("a name");
  return take().text;
}

void TokenStream::fail(std::string_view message, std::string_view hint) const {
  throw InputError(position(), message, hint);
}

void TokenStream::fail_expecting(std::string_view wanted, std::string_view hint) const {
  const Token& token = peek();
  const std::string found = token.text.empty() ? "the end of the line" : "'" + excerpt(token.text) + "'";
  const std::string suggested = hint_for_sequence(next_ > 0 ? tokens_[next_ - 1] : Token{}, token);
  fail(fmt::format("expected {}, found {}", wanted, found), suggested.empty() ? hint : suggested);
}

TokenStream::Level::Level(TokenStream& tokens) : tokens_(tokens) {
  if (tokens.nesting_ == kMaxNesting) {
    tokens.fail(fmt::format("this is nested {} deep; the limit is {}", kMaxNesting + 1, kMaxNesting),
                "name its parts under 'let' or 'functions', or look values up in a vector or a table");
  }
  ++tokens.nesting_;
}

}  // namespace mcsim
