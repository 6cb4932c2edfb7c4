// From text to syntax trees. Every function here throws InputError for bad input.
#pragma once

#include "models/syntax/snippet.hpp"
#include "models/syntax/tree.hpp"

namespace mcsim {

/// Of brackets, signs, powers, `else` and blocks inside one another.
constexpr int kMaxNesting = 256;

/// Of an expression's tree, which a + b + c + ... deepens by one for each term. Later passes recurse on the tree.
constexpr int kMaxExpressionDepth = 3000;

/// M[i][j] gives the same tree as M[i, j].
Expr parse_expression(const Snippet& source);

Statements parse_statements(const Snippet& source);

/// Statements with a `return`, or one expression, which becomes a Return.
Statements parse_function_body(const Snippet& source);

}  // namespace mcsim
