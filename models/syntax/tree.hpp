// The syntax tree of expressions and statements. Names are not resolved here.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/enum_names.hpp"

namespace mcsim {

enum class Operator {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  MatMul,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual
};
constexpr auto enum_names(Operator) {
  return std::array{"+", "-", "*", "/", "//", "%", "**", "@", "<", "<=", ">", ">=", "==", "!="};
}

/// Returns the operator as it is typed.
constexpr std::string_view spelling(Operator op) { return name_of(op); }

/// A slice is a call of this name. After the whole come three arguments for each axis: the two ends and 1, or else an
/// index, 0 and 0.
inline constexpr std::string_view kSliceCall = "[:]";

struct Expr {
  enum class Kind {
    Number,         ///< number
    Name,           ///< name
    Negate,         ///< -args[0]
    Not,            ///< not args[0]
    Binary,         ///< args[0] ops[0] args[1]
    Compare,        ///< args[0] ops[0] args[1] ops[1] args[2] ...
    And,            ///< args[0] and args[1]
    Or,             ///< args[0] or args[1]
    Conditional,    ///< args[1] if args[0] else args[2]
    Call,           ///< name(args...), where keywords[i] names args[i], or is empty for a positional argument
    Index,          ///< args[0][args[1]] or args[0][args[1], args[2]]
    List,           ///< [args...]
    Comprehension,  ///< args[0] for name in args[1], then optionally: if args[2]; in brackets, or as a call's argument
  };
  Kind kind = Kind::Number;
  Position at;  ///< This is the operator's place for Binary and Compare, and otherwise the first token's.
  double number = 0;
  std::string name;
  std::vector<Operator> ops;
  std::vector<Expr> args;
  std::vector<std::string> keywords;
};
constexpr auto enum_names(Expr::Kind) {
  return std::array{"number", "name",        "negate", "not",   "binary", "compare",      "and",
                    "or",     "conditional", "call",   "index", "list",   "comprehension"};
}

struct Stmt {
  enum class Kind {
    Assign,  ///< exprs[0] = exprs[1], the target being a Name or an Index of a Name
    Update,  ///< exprs[0] op= exprs[1]
    If,      ///< if exprs[0]: body, else: otherwise; an elif is an If alone in otherwise
    While,   ///< while exprs[0]: body
    For,     ///< for name in exprs[0]: body
    Break,
    Continue,
    Stop,
    Return,  ///< return exprs[0]
    Tally,   ///< tally(name, exprs...)
  };
  Kind kind = Kind::Assign;
  Position at;
  std::string name;
  Operator op = Operator::Add;
  std::vector<Expr> exprs;
  std::vector<Stmt> body;
  std::vector<Stmt> otherwise;
};
constexpr auto enum_names(Stmt::Kind) {
  return std::array{"assign", "update", "if", "while", "for", "break", "continue", "stop", "return", "tally"};
}

using Statements = std::vector<Stmt>;

}  // namespace mcsim
