#pragma once

#include <optional>
#include <vector>

namespace mcsim {

/// Finds the parameter of the Gaussian copula, or of the t copula with this df, that has a given Spearman's rho.
class SpearmanInverse {
 public:
  explicit SpearmanInverse(std::optional<double> t_df) : df_(t_df) {}
  double operator()(double spearman);

 private:
  std::optional<double> df_;
  std::vector<double> series_;  ///< rho is the sum of series_[k] * parameter^(2k + 1). It is computed on first use.
};

}  // namespace mcsim
