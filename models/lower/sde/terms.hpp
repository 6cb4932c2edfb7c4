// Splits the right side of an equation into its terms in dt and in each increment.
#pragma once

#include <optional>

#include "models/lower/language/names.hpp"

namespace mcsim {

class SdeTerms {
 public:
  /// `increments` holds dt and the noises.
  SdeTerms(Names& names, NameSet increments) : names_(names), increments_(std::move(increments)) {}

  /// Throws InputError unless each term is linear in one increment.
  void check(const Expr& right_side);

  /// Returns the terms in the wanted increments, if there are any. Another term stays where leaving it out could change
  /// a size, as inside sum(), so evaluate the result with all other increments at zero.
  std::optional<Expr> part(const Expr& right_side, const NameSet& wanted);

 private:
  std::optional<Expr> part(const Expr& expr, const NameSet& wanted, bool open_lets);
  bool uses(const Expr& expr, const NameSet& increments);
  /// Returns true if the expression is linear in the increments, and false if it is free of them. Throws InputError if
  /// it is neither.
  bool is_differential(const Expr& expr);
  void check_each(const Expr& parent, std::size_t first);

  Names& names_;
  NameSet increments_, checked_lets_;
  int depth_ = 0;
  int lets_opened_ = 0;
};

}  // namespace mcsim
