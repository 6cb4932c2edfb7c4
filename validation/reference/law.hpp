// Scalar probability laws, in one form each. distributions.hpp converts the language's arguments to these.
#pragma once

#include <limits>

#include "validation/reference/special.hpp"

namespace mcsim::reference {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A probability, counted from one end.
struct Level {
  double p = 0.5;
  Side side = Side::Below;
};

/// The law of location + scale * X, or of its exponential, cut to [lower, upper].
struct Law {
  /// Of X, with the meaning of a and b.
  enum class Family {
    Uniform,
    Normal,
    Gamma,                 ///< shape
    Beta,                  ///< both shapes
    Triangular,            ///< mode, in [0, 1]
    Student,               ///< df
    NoncentralChiSquared,  ///< df, nc
    Weibull,               ///< shape
    InverseGaussian,       ///< shape, at mean 1
    Gev,                   ///< shape
    Gpd,                   ///< shape; 0 gives the exponential
    Logistic,
    Laplace,
    Cauchy,
    Integers,          ///< count, from 0; this and those below are discrete
    Binomial,          ///< n, p
    Poisson,           ///< mean
    NegativeBinomial,  ///< n, the odds of a failure
  };
  Family family = Family::Uniform;
  double location = 0, scale = 1;
  double a = 0, b = 0;
  bool exponentiated = false;
  double lower = -kInfinity, upper = kInfinity;

  /// Both fail the path if the bounds leave no probability.
  double sample(Random& random) const;
  double quantile(Level level) const;

  double cdf(double x) const;
  /// For a discrete law, the density is the probability.
  double log_density(double x) const;
};

}  // namespace mcsim::reference
