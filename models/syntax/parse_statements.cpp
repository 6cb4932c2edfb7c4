// Parses the statements of the language by recursive descent.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "models/syntax/parse.hpp"
#include "models/syntax/token_stream.hpp"

namespace mcsim {
namespace {

/// Returns the operator of "+=" and its kin.
std::optional<Operator> update_operator(const Token& token) {
  for (const Operator op : {Operator::Add, Operator::Subtract, Operator::Multiply, Operator::Divide,
                            Operator::FloorDivide, Operator::Modulo, Operator::Power, Operator::MatMul}) {
    if (token.is(std::string(spelling(op)) + "=")) return op;
  }
  return std::nullopt;
}

class StatementParser {
 public:
  explicit StatementParser(TokenStream& tokens) : tokens_(tokens) {}

  Statements until(Token::Kind end) {
    Statements result;
    while (!tokens_.accept(end)) {
      if (tokens_.peek().kind == Token::Kind::Indent) {
        tokens_.fail("this line is indented, but the one before opens no block",
                     "to go on with the line before, put its expression in ( )");
      }
      if (tokens_.peek().is("if")) {
        result.push_back(choice());
      } else if (tokens_.peek().is("while") || tokens_.peek().is("for")) {
        result.push_back(loop());
      } else {
        add_line(result);
      }
    }
    return result;
  }

 private:
  Stmt start(Stmt::Kind kind) {
    Stmt result{.kind = kind, .at = tokens_.position()};
    tokens_.take();
    return result;
  }

  Stmt choice() {
    const TokenStream::Level level(tokens_);
    Stmt result = start(Stmt::Kind::If);
    result.exprs.push_back(take_expression(tokens_));
    result.body = block();
    if (tokens_.peek().is("elif")) {
      result.otherwise.push_back(choice());
    } else if (tokens_.accept("else")) {
      result.otherwise = block();
    }
    return result;
  }

  Stmt loop() {
    const TokenStream::Level level(tokens_);
    Stmt result = start(tokens_.peek().is("for") ? Stmt::Kind::For : Stmt::Kind::While);
    if (result.kind == Stmt::Kind::For) {
      result.name = tokens_.expect_name();
      if (tokens_.peek().is(",")) tokens_.fail("a loop has one variable", "loop over range(len(v)), and write v[i]");
      if (!tokens_.accept("in")) tokens_.fail("expected 'in'", "write 'for i in range(n):'");
    }
    result.exprs.push_back(take_expression(tokens_));
    ++loops_;
    result.body = block();
    --loops_;
    return result;
  }

  /// Parses the colon, then the rest of the line or the indented lines below.
  Statements block() {
    tokens_.expect(":");
    if (tokens_.accept(Token::Kind::Newline)) {
      if (!tokens_.accept(Token::Kind::Indent)) tokens_.fail("expected an indented block after the ':'");
      return until(Token::Kind::Dedent);
    }
    Statements result;
    add_line(result);
    return result;
  }

  void add_line(Statements& statements) {
    do {
      if (stands_alone("pass")) {
        tokens_.take();
      } else {
        statements.push_back(simple());
      }
    } while (tokens_.accept(";") && tokens_.peek().kind != Token::Kind::Newline);
    if (!tokens_.accept(Token::Kind::Newline)) tokens_.fail_expecting("the end of the statement");
  }

  bool at_name(std::string_view name) const {
    return tokens_.peek().kind == Token::Kind::Name && tokens_.peek().text == name;
  }
  bool stands_alone(std::string_view name) const {
    return at_name(name) && (tokens_.peek(1).kind == Token::Kind::Newline || tokens_.peek(1).is(";"));
  }

  Stmt simple() {
    const Token& token = tokens_.peek();
    if (stands_alone("stop")) return start(Stmt::Kind::Stop);
    if (at_name("tally") && tokens_.peek(1).is("(")) return tally();
    if (token.is("break") || token.is("continue")) {
      if (loops_ == 0) tokens_.fail(fmt::format("'{}' is outside any loop", token.text), "'stop' ends the path");
      return start(token.is("break") ? Stmt::Kind::Break : Stmt::Kind::Continue);
    }
    if (token.is("return")) {
      Stmt result = start(Stmt::Kind::Return);
      result.exprs.push_back(take_expression(tokens_));
      return result;
    }
    if (token.is("else") || token.is("elif")) {
      tokens_.fail(fmt::format("this '{}' has no 'if'", token.text), "start a line with it, indented like its 'if'");
    }
    if (token.is("if") || token.is("while") || token.is("for")) {
      tokens_.fail(fmt::format("'{}' must start its own line", token.text));
    }
    return assignment();
  }

  Stmt tally() {
    Expr call = take_expression(tokens_);
    const bool plain = call.kind == Expr::Kind::Call && call.args.size() >= 2 &&
                       call.args[0].kind == Expr::Kind::Name && call.keywords.back().empty();
    if (!plain) {
      throw InputError(call.at, "'tally' takes a tally's name, a position and a weight, in that order and unnamed",
                       "write tally(name, position, weight)");
    }
    Stmt result{.kind = Stmt::Kind::Tally, .at = call.at, .name = call.args[0].name};
    call.args.erase(call.args.begin());
    result.exprs = std::move(call.args);
    return result;
  }

  Stmt assignment() {
    Stmt result{.kind = Stmt::Kind::Assign, .at = tokens_.position()};
    Expr target = take_expression(tokens_);
    if (const auto op = update_operator(tokens_.peek())) {
      result.kind = Stmt::Kind::Update;
      result.op = *op;
    } else if (tokens_.peek().kind == Token::Kind::Newline || tokens_.peek().is(";")) {
      throw InputError(result.at, "this value is not assigned to anything",
                       target.kind == Expr::Kind::Compare ? "'==' compares: assign with '='"
                       : target.name == "stop"            ? "write 'stop' alone"
                                                          : "write 'x = ...' or 'x += ...'");
    } else if (tokens_.peek().is(",")) {
      tokens_.fail("a statement assigns one name", "write 'a = 1; b = 2'");
    } else if (!tokens_.peek().is("=")) {
      tokens_.fail_expecting("'='", "write 'x = ...' or 'x += ...'");
    }
    if ((target.kind == Expr::Kind::Index ? target.args[0] : target).kind != Expr::Kind::Name) {
      throw InputError(result.at, "only a name or one of its elements can be assigned to");
    }
    tokens_.take();
    result.exprs.push_back(std::move(target));
    result.exprs.push_back(take_expression(tokens_));
    return result;
  }

  TokenStream& tokens_;
  int loops_ = 0;
};

}  // namespace

Statements parse_statements(const Snippet& source) {
  TokenStream tokens(source, Layout::Statements);
  return StatementParser(tokens).until(Token::Kind::End);
}

Statements parse_function_body(const Snippet& source) {
  const std::vector<Token> tokens = tokenize(source, Layout::Expression);
  if (std::any_of(tokens.begin(), tokens.end(), [](const Token& token) { return token.is("return"); })) {
    return parse_statements(source);
  }
  const Position start{source.at.file, tokens[0].line, tokens[0].column};
  if (tokens.size() > 2 && tokens[0].kind == Token::Kind::Name && tokens[1].is("=")) {
    throw InputError(start, "this function has statements but no 'return'", "end it with 'return' and its value");
  }
  Statements body(1, Stmt{.kind = Stmt::Kind::Return, .at = start});
  body[0].exprs.push_back(parse_expression(source));
  return body;
}

}  // namespace mcsim
