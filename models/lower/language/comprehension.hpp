// Loops over a range or a vector, and the comprehensions built on them.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/language/reductions.hpp"

namespace mcsim {

/// Describes the items that a `for` runs over.
struct Sequence {
  ir::Value count;  ///< It is a whole number from 0 up, but may be far too large for a Whole.
  bool is_range = false;
  std::function<Tensor(ir::Value turn)> item;
};

Sequence lower_sequence(const Expr& expr, const Context& context);

/// Emits body(item, its context, the loop's label) for each item: unrolled, with no label, if the count is a small
/// literal and the body never `leaves` the loop. The turns of a range count towards max_steps.
using TurnBody = std::function<void(const Tensor& item, const Context&, std::optional<ir::Label>)>;
void for_each_item(const Sequence& sequence, bool leaves, const Context& context, const TurnBody& body);

/// Lowers [element for name in sequence], whose length must be known before the run.
Tensor lower_comprehension(const Expr& expr, const Context& context);

/// Lowers sum(element for name in sequence) and the other reductions. No vector is kept, so the count may be random.
Tensor reduce_comprehension(Reduction reduction, const Expr& expr, const Context& context);

/// Lowers range(...) where it is used as a vector.
Tensor lower_range(const Expr& call, const Context& context);

/// Evaluates a number that sets a vector's length.
double lower_length(const Expr& expr, const Context& context);

}  // namespace mcsim
