// The copulas of Clayton, Gumbel and Frank, each given by its Kendall's tau.
#pragma once

#include "models/distributions/distributions.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Frank's theta is 400 at this tau, and not far beyond it exp(theta) overflows.
inline constexpr double kMostFrankTau = 0.99;

/// Returns the family's usual parameter, for a tau strictly between -1 and 1.
double archimedean_theta(CopulaFamily family, double tau);

/// Emits the normal scores of the members, from one standard exponential variable for each. `shared` supplies what
/// they have in common, as its parts 1 and 2. Tau is neither 0, 1 nor -1, and is negative only for two members.
Tensor archimedean_scores(ir::Builder& builder, CopulaFamily family, double tau, const Tensor& exponentials,
                          Draws& shared);

}  // namespace mcsim
