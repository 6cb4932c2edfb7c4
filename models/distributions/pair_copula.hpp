// The joint distribution function of two members of a copula, on the host.
#pragma once

#include <optional>
#include <vector>

#include "models/syntax/model.hpp"

namespace mcsim {

struct CopulaKind {
  CopulaFamily family = CopulaFamily::Elliptical;
  std::optional<double> t_df;

  bool is_archimedean() const { return family != CopulaFamily::Elliptical; }
  bool is_gaussian() const { return !is_archimedean() && !t_df; }
};

/// A point of the unit interval. Each of p and q = 1 - p is accurate where it is small.
struct CopulaPoint {
  double p = 0, q = 0;
  double score = 0;  ///< It is Student's under a t copula, and otherwise normal.

  static CopulaPoint at_normal_score(const CopulaKind& kind, double z);
  CopulaPoint mirrored() const { return {q, p, -score}; }
};

class PairCopula {
 public:
  /// The parameter lies strictly between -1 and 1. That of an Archimedean copula is its Kendall's tau.
  PairCopula(const CopulaKind& kind, double parameter);

  /// Returns C(u, v) - u v, which is the covariance of the events below the two points.
  double excess(const CopulaPoint& u, const CopulaPoint& v) const;

 private:
  struct Angle {
    double weight, sine_squared, one_plus_cosine;
  };
  double elliptical_excess(const CopulaPoint& u, const CopulaPoint& v) const;
  double archimedean_cdf(const CopulaPoint& low, const CopulaPoint& high) const;

  CopulaKind kind_;
  bool is_mirrored_ = false;  ///< A negative parameter is the positive one with the second member turned round.
  double theta_ = 0;
  std::vector<Angle> angles_;
};

}  // namespace mcsim
