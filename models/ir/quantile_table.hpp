// Tables that stand in for the iterative quantile functions of a law whose shapes are fixed.
//
// A table cuts the normal score into cells. In each it holds a positive function of the score, from which the quantile
// follows, as c exp(a polynomial). The logarithm is nearly a parabola even where the quantile is very steep. A cell
// that misses the exact function is left as zeros, and there the exact function is used.
#pragma once

#include <functional>
#include <limits>
#include <span>

#include "models/ir/value.hpp"

namespace mcsim::ir {

inline constexpr int kTableCells = 53;  ///< The first and the last stand for all scores beyond, and are empty.
inline constexpr int kTableTerms = 8;
inline constexpr int kTableSize = kTableCells * kTableTerms;
/// A quantile is never taken at a smaller tail than this.
inline constexpr double kLeastTail = std::numeric_limits<double>::min();

// Below, `op` is one of MCSIM_TABLED_FUNCTIONS or the quantile of a count, and `shapes` are its last operands.

bool is_tabled(Op op);
bool is_count_quantile(Op op);
/// Gives the tabled function that stands in for a continuous quantile, and any other operation as it is.
Op tabled_form(Op op);

/// Writes each term of all cells, then the next term. The process keeps its recent tables, so a second call is cheap.
void fill_table(Op op, std::span<const double> shapes, std::span<double> table);

struct LookedUp {
  Value value;
  Value is_good;  ///< Where this Flag is 0, the value means nothing.
};

/// Emits the look-up of x, with entry(i) for element i of the table. For a count, x is the normal score, and a good
/// value is the very count that the exact function gives.
LookedUp look_up(Op op, Value x, std::span<const Value> shapes, const std::function<Value(Value)>& entry);

/// Emits what a tabled function is where its look-up is not good.
Value without_table(Op op, Value x, std::span<const Value> shapes);

/// Gives the meaning of a tabled function. It fits only the cell that it needs.
double evaluate_tabled(Op op, std::span<const double> operands);

}  // namespace mcsim::ir
