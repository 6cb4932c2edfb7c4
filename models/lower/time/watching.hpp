// When a path function or an event's condition looks at the path, and how near a condition is to holding.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/language/names.hpp"

namespace mcsim {

enum class Looks {
  AtPoints,  ///< It looks after each step, jump and event, since what it reads stands still in between.
  AtDates,
  Always,  ///< It also follows the path between those points.
};

/// Throws InputError for a `watch` that the model's dynamics cannot honour.
void check_watch(const Lowering& lowering);

/// `what` names the watcher for a message, as in "path_max()". Throws InputError if the model must say which it means.
Looks looks_at(Lowering& lowering, const Expr& watched, std::string_view what);

/// Tells whether the expression reads the built-in t.
bool reads_time(Names& names, const Expr& expr);

bool reads_any(Names& names, const Expr& expr, const NameSet& wanted);

/// A gauge is a number along the path, or one for each element, whose peaks are watched.
using Gauge = std::function<Tensor(const Context&)>;

/// Emits a number that is above 0 where the condition holds and below 0 where it does not: a - b for a > b, the least
/// of the margins for `and`, and the greatest for `or`. It is continuous in the `flowing` names if has_margin() says
/// so. Any other part gives a huge number of the right sign.
Tensor margin_of(const Expr& condition, const NameSet& flowing, const Context& context);

bool has_margin(Lowering& lowering, const Expr& condition, const NameSet& flowing);

}  // namespace mcsim
