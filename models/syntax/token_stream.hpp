// The cursor that the expression and statement parsers share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/syntax/lexer.hpp"
#include "models/syntax/tree.hpp"

namespace mcsim {

class TokenStream {
 public:
  TokenStream(const Snippet& source, Layout layout) : file_(source.at.file), tokens_(tokenize(source, layout)) {}

  const std::vector<Token>& all() const { return tokens_; }
  const Token& peek(std::size_t ahead = 0) const;
  Position position() const { return {file_, peek().line, peek().column}; }

  const Token& take();
  /// Takes the next token if it is this one.
  bool accept(std::string_view word);
  bool accept(Token::Kind kind);
  void expect(std::string_view word);
  std::string expect_name();

  [[noreturn]] void fail(std::string_view message, std::string_view hint = {}) const;
  /// The error says "expected ..., found ...". Its hint is what the last two tokens suggest, or else `hint`.
  [[noreturn]] void fail_expecting(std::string_view wanted, std::string_view hint = {}) const;

  /// This counts as one level of nesting, for as long as it lives.
  class Level {
   public:
    explicit Level(TokenStream& tokens);
    ~Level() { --tokens_.nesting_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    TokenStream& tokens_;
  };

 private:
  std::shared_ptr<const SourceFile> file_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int nesting_ = 0;
};

/// Parses the longest expression that starts at the next token.
Expr take_expression(TokenStream& tokens);

}  // namespace mcsim
