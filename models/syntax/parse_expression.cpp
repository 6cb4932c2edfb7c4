// Parses Python's grammar of expressions by precedence climbing.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <set>

#include "base/text.hpp"
#include "models/syntax/parse.hpp"
#include "models/syntax/token_stream.hpp"

namespace mcsim {
namespace {

enum Precedence { kOr, kAnd, kNot, kComparison, kSum, kProduct, kSign, kPower };

struct Infix {
  std::string_view word;
  Precedence precedence;
  Operator op = Operator::Add;
};

constexpr std::array<Infix, 16> kInfixes = {{
    {"or", kOr},
    {"and", kAnd},
    {"<", kComparison, Operator::Less},
    {"<=", kComparison, Operator::LessEqual},
    {">", kComparison, Operator::Greater},
    {">=", kComparison, Operator::GreaterEqual},
    {"==", kComparison, Operator::Equal},
    {"!=", kComparison, Operator::NotEqual},
    {"+", kSum, Operator::Add},
    {"-", kSum, Operator::Subtract},
    {"*", kProduct, Operator::Multiply},
    {"/", kProduct, Operator::Divide},
    {"//", kProduct, Operator::FloorDivide},
    {"%", kProduct, Operator::Modulo},
    {"@", kProduct, Operator::MatMul},
    {"**", kPower, Operator::Power},
}};

/// An expression with the depth of its tree.
struct Subtree {
  Expr expr;
  int depth = 1;

  Subtree(Expr::Kind kind, Position at) {
    expr.kind = kind;
    expr.at = std::move(at);
  }

  void add(Subtree&& child) {
    depth = std::max(depth, child.depth + 1);
    if (depth > kMaxExpressionDepth) {
      throw InputError(expr.at,
                       fmt::format("this expression chains {} operations; the limit is {}", depth, kMaxExpressionDepth),
                       "put the terms in a vector and use sum(), or group them in ( )");
    }
    expr.args.push_back(std::move(child.expr));
  }

  /// Makes this the first argument of a new root.
  void wrap(Expr::Kind kind, const Position& at) {
    Subtree root(kind, at);
    root.add(std::move(*this));
    *this = std::move(root);
  }
};

/// This is an index, or with an end a slice.
struct Subscript {
  Subtree first;
  std::optional<Subtree> end;
};

constexpr const char* kThirdIndex = "a third index: a vector takes one, and a matrix two";

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenStream& tokens) : tokens_(tokens) {}

  Subtree conditional() {
    const Position start = tokens_.position();
    Subtree value = binary(kOr);
    if (!tokens_.accept("if")) return value;
    const TokenStream::Level level(tokens_);
    Subtree result(Expr::Kind::Conditional, start);
    result.add(binary(kOr));
    result.add(std::move(value));
    if (!tokens_.accept("else")) tokens_.fail_expecting("'else'", "write 'a if condition else b'");
    result.add(conditional());
    return result;
  }

 private:
  const Infix* next_infix() const {
    const auto* found = std::find_if(kInfixes.begin(), kInfixes.end(),
                                     [&](const Infix& infix) { return tokens_.peek().is(infix.word); });
    return found == kInfixes.end() ? nullptr : found;
  }

  /// Parses operands joined by operators that bind at least as tightly as `least`.
  Subtree binary(int least) {
    const Position start = tokens_.position();
    Subtree left = prefixed(least);
    bool comparing = false;
    for (const Infix* infix = next_infix(); infix && infix->precedence >= least; infix = next_infix()) {
      if (infix->precedence <= kAnd) {
        left.wrap(infix->precedence == kOr ? Expr::Kind::Or : Expr::Kind::And, start);
      } else {
        const bool comparison = infix->precedence == kComparison;
        if (!comparing) left.wrap(comparison ? Expr::Kind::Compare : Expr::Kind::Binary, tokens_.position());
        left.expr.ops.push_back(infix->op);
        comparing = comparison;
      }
      tokens_.take();
      if (infix->precedence == kPower) {
        const TokenStream::Level level(tokens_);
        left.add(binary(kSign));
      } else {
        left.add(binary(infix->precedence + 1));
      }
      if (infix->op == Operator::Multiply) refuse_repetition(left.expr);
    }
    return left;
  }

  /// Python repeats the list in [0]*5. Here it would be scaled, which nobody means for one element.
  static void refuse_repetition(const Expr& product) {
    for (const Expr& factor : product.args) {
      if (factor.kind == Expr::Kind::List && factor.args.size() == 1) {
        throw InputError(product.at, "'*' scales a vector and does not repeat it",
                         "write zeros(n), or [x for i in range(n)]");
      }
    }
  }

  Subtree prefixed(int least) {
    const bool negation = least <= kNot && tokens_.peek().is("not");
    if (!negation && !tokens_.peek().is("-") && !tokens_.peek().is("+")) return indexed();
    const TokenStream::Level level(tokens_);
    const Position start = tokens_.position();
    const bool plus = tokens_.take().is("+");
    Subtree operand = binary(negation ? kNot : kSign);
    if (!plus) operand.wrap(negation ? Expr::Kind::Not : Expr::Kind::Negate, start);
    return operand;
  }

  Subtree indexed() {
    const Position start = tokens_.position();
    Subtree result = atom();
    while (tokens_.accept("[")) {
      const TokenStream::Level level(tokens_);
      std::vector<Subscript> subscripts;
      do {
        if (subscripts.size() == 2) tokens_.fail(kThirdIndex);
        subscripts.push_back(subscript());
      } while (more_items("]"));
      if (std::ranges::any_of(subscripts, [](const Subscript& one) { return one.end.has_value(); })) {
        add_slice(result, subscripts, start);
        continue;
      }
      if (result.expr.kind != Expr::Kind::Index) result.wrap(Expr::Kind::Index, start);
      for (Subscript& one : subscripts) {
        if (result.expr.args.size() == 3) throw InputError(one.first.expr.at, kThirdIndex);
        result.add(std::move(one.first));
      }
    }
    return result;
  }

  Subtree number(double value) const {
    Subtree result(Expr::Kind::Number, tokens_.position());
    result.expr.number = value;
    return result;
  }

  Subscript subscript() {
    Subscript result{tokens_.peek().is(":") ? number(0) : conditional()};
    if (!tokens_.accept(":")) return result;
    const bool is_open = tokens_.peek().is("]") || tokens_.peek().is(",") || tokens_.peek().is(":");
    result.end = is_open ? number(std::numeric_limits<int>::max()) : conditional();
    if (tokens_.peek().is(":")) tokens_.fail("a slice takes no step", "write [v[i] for i in range(a, b, step)]");
    return result;
  }

  void add_slice(Subtree& whole, std::vector<Subscript>& subscripts, const Position& start) const {
    whole.wrap(Expr::Kind::Call, start);
    whole.expr.name = kSliceCall;
    for (Subscript& one : subscripts) {
      whole.add(std::move(one.first));
      whole.add(one.end ? std::move(*one.end) : number(0));
      whole.add(number(one.end ? 1 : 0));
    }
    whole.expr.keywords.resize(whole.expr.args.size());
  }

  Subtree atom() {
    const Token& token = tokens_.peek();
    if (token.is("(")) return parenthesised();
    if (token.is("[")) return list();
    Subtree result(Expr::Kind::Number, tokens_.position());
    if (token.kind == Token::Kind::Name) {
      result.expr.kind = Expr::Kind::Name;
      result.expr.name = token.text;
    } else if (token.is("True") || token.is("true")) {
      result.expr.number = 1;
    } else if (token.kind == Token::Kind::Number || token.is("False") || token.is("false")) {
      result.expr.number = token.number;
    } else {
      tokens_.fail_expecting("a value");
    }
    tokens_.take();
    if (token.kind == Token::Kind::Name && tokens_.peek().is("(")) add_arguments(result);
    return result;
  }

  Subtree parenthesised() {
    const TokenStream::Level level(tokens_);
    tokens_.take();
    Subtree result = item();
    if (tokens_.peek().is(",")) {
      tokens_.fail("a comma inside ( ) makes no value", "write a vector as [a, b], and a number as 10000 or 0.25");
    }
    tokens_.expect(")");
    return result;
  }

  Subtree list() {
    const TokenStream::Level level(tokens_);
    Subtree result(Expr::Kind::List, tokens_.position());
    tokens_.take();
    if (tokens_.accept("]")) return result;
    Subtree first = conditional();
    if (tokens_.peek().is("for")) {
      add_loop(first, result.expr.at);
      tokens_.expect("]");
      return first;
    }
    result.add(std::move(first));
    while (more_items("]")) result.add(conditional());
    return result;
  }

  void add_arguments(Subtree& call) {
    const TokenStream::Level level(tokens_);
    call.expr.kind = Expr::Kind::Call;
    tokens_.take();
    if (tokens_.accept(")")) return;
    std::set<std::string> named;
    do {
      std::string keyword;
      if (tokens_.peek().kind == Token::Kind::Name && tokens_.peek(1).is("=")) {
        keyword = tokens_.peek().text;
        if (!named.insert(keyword).second) tokens_.fail(fmt::format("'{}' is given twice", excerpt(keyword)));
        tokens_.take();
        tokens_.take();
      } else if (!named.empty()) {
        tokens_.fail("an argument with no name follows one with a name",
                     "name it, or put it first; write a number as 10000 or 0.25, with no comma");
      }
      call.expr.keywords.push_back(std::move(keyword));
      call.add(item());
    } while (more_items(")"));
  }

  /// Parses an expression or a generator.
  Subtree item() {
    const Position start = tokens_.position();
    Subtree result = conditional();
    if (tokens_.peek().is("for")) add_loop(result, start);
    return result;
  }

  void add_loop(Subtree& element, const Position& start) {
    element.wrap(Expr::Kind::Comprehension, start);
    tokens_.take();
    element.expr.name = tokens_.expect_name();
    if (tokens_.peek().is(",")) tokens_.fail("a loop has one variable", "loop over range(len(v)), and write v[i]");
    tokens_.expect("in");
    element.add(binary(kOr));
    if (tokens_.accept("if")) element.add(binary(kOr));
  }

  /// Takes the comma, the closing bracket, or both, that follow an item.
  bool more_items(std::string_view close) {
    const bool comma = tokens_.accept(",");
    if (tokens_.accept(close)) return false;
    if (!comma) {
      tokens_.fail_expecting(fmt::format("',' or '{}'", close), "separate items with ',', and name one as in sd=1");
    }
    return true;
  }

  TokenStream& tokens_;
};

}  // namespace

Expr take_expression(TokenStream& tokens) { return ExpressionParser(tokens).conditional().expr; }

Expr parse_expression(const Snippet& source) {
  TokenStream tokens(source, Layout::Expression);
  Expr result = take_expression(tokens);
  if (tokens.peek().kind != Token::Kind::End) tokens.fail_expecting("an operator or the end of the expression");
  return result;
}

}  // namespace mcsim
