// Recognises the equations that have an exact step, from the way that they are written.
#pragma once

#include "models/lower/language/names.hpp"

namespace mcsim {

/// In these, a, b and c read no state that flows, but may read t.
enum class EquationForm {
  Constant,    ///< dX = a dt + c dW
  Linear,      ///< dX = (a + b X) dt + c dW
  Geometric,   ///< dX = X (b dt + c dW)
  SquareRoot,  ///< dX = (a + b X) dt + c sqrt(X) dW, where X may stand in pos()
  Growth,      ///< dX = X (f dt + g dW), where f or g depends on X. It has no exact step, but keeps its sign.
  General,
};

struct EquationTraits {
  EquationForm form = EquationForm::General;
  bool has_noise = false;
  bool has_additive_noise = false;  ///< Its noise, if any, reads no state that flows.
  bool has_bare_root = false;       ///< It takes the root of X with no pos() around it.
  /// Its noise is additive, or each element's is one element of one increment times a function of that element of X.
  bool has_diagonal_noise = false;
  /// Its noise is diagonal or a multiple of X, so that it commutes whatever the parameters and the state.
  bool has_commuting_noise = false;
  /// If its noise is one increment times a factor, element by element, this names the increment.
  std::optional<std::string> lone_increment;
  /// The geometric and growth forms have their terms here too, with the factor X taken out.
  std::optional<Expr> relative_drift, relative_noise;
};

/// `drift` and `noise` are the equation's terms in dt and in the `brownian` increments.
EquationTraits find_traits(Names& names, const std::string& state, const std::optional<Expr>& drift,
                           const std::optional<Expr>& noise, const NameSet& flowing, const NameSet& brownian);

}  // namespace mcsim
