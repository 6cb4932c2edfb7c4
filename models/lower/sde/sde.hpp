// Chooses how each equation of the `sde` section moves over a piece, apart from its jumps.
#pragma once

#include "models/lower/sde/system.hpp"

namespace mcsim {

class SdeMotion {
 public:
  /// It tells the lowering the order of its error, so all else that has one must be lowered before it. `varies_in_time`
  /// says that the coefficients change with t between switches.
  SdeMotion(const SdeSystem& system, bool varies_in_time);

  /// Emits the state at the piece's end, given a standard normal for each factor.
  Field next(const Tensor& normals) const;

  /// Tells whether some equation takes a scheme, which a step that is too long makes unstable.
  bool can_be_unstable() const { return can_be_unstable_; }

 private:
  enum class Rule { Scheme, Linear, Geometric, SquareRoot };

  void choose_rules(bool varies_in_time);
  Field by_scheme(const Tensor& normals, const TensorMap& increments) const;
  Tensor kept_above_zero(std::size_t i, const Tensor& stepped) const;

  const SdeSystem& system_;
  Lowering& lowering_;
  std::vector<Rule> rules_;
  bool is_runge_kutta_ = false, can_be_unstable_ = false;
  double share_ = 0;                    ///< Euler's scheme reads t at this share of the piece.
  std::map<std::size_t, Place> debts_;  ///< It has an entry for each equation that is kept above zero.
};

}  // namespace mcsim
