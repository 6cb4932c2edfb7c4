// These functions turn text into syntax trees. Each throws InputError for bad input.
#pragma once

#include "models/syntax/snippet.hpp"
#include "models/syntax/tree.hpp"

namespace mcsim {

/// This limits how deep brackets, signs, powers, `else` and blocks may lie inside one another.
constexpr int kMaxNesting = 256;

/// Later passes recurse on an expression's tree, so its depth is limited. Each term of a + b + c + ... adds one.
constexpr int kMaxExpressionDepth = 3000;

/// M[i][j] gives the same tree as M[i, j].
Expr parse_expression(const Snippet& source);

Statements parse_statements(const Snippet& source);

/// Parses statements with a `return`, or one expression, which becomes a Return.
Statements parse_function_body(const Snippet& source);

}  // namespace mcsim
