// The least squares fit of a value on controls, all scaled to a spread of 1.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "rng/math.hpp"

namespace mcsim {

/// Each control adds a row to the Cholesky factor of their correlations, which is the part of it that is new.
class ControlFit {
 public:
  /// Takes its correlations with the earlier controls and the value, and the standard errors by which its mean is off.
  /// Returns false, and leaves it out, if the earlier controls explain it.
  bool add(std::vector<double> row, double with_value, double offset) {
    constexpr double kLeastNewShare = 1e-10;
    double own = 1;
    for (std::size_t i = 0; i < row.size(); ++i) {
      for (std::size_t k = 0; k < i; ++k) row[i] -= row[k] * factor_[i][k];
      row[i] /= factor_[i][i];
      own -= row[i] * row[i];
      with_value -= row[i] * loadings_[i];
      offset -= row[i] * offsets_[i];
    }
    if (!(own > kLeastNewShare)) return false;
    row.push_back(rng::sqrt(own));
    const double loading = loadings_.emplace_back(with_value / row.back()), root = rng::sqrt(unexplained_);
    // A correlation is rounded, so less than that cannot be told from 0.
    unexplained_ = std::max((root - loading) * (root + loading), 0x1p-52);
    offsets_.push_back(offset / row.back());
    factor_.push_back(std::move(row));
    return true;
  }

  std::vector<double> slopes() const {
    std::vector<double> slopes = loadings_;
    for (std::size_t i = slopes.size(); i-- > 0;) {
      for (std::size_t k = i + 1; k < slopes.size(); ++k) slopes[i] -= factor_[k][i] * slopes[k];
      slopes[i] /= factor_[i][i];
    }
    return slopes;
  }

  /// Gives the share of the value's variance that is left.
  double unexplained() const { return unexplained_; }

  double squared_offset() const {
    double sum = 0;
    for (const double offset : offsets_) sum += offset * offset;
    return sum;
  }

 private:
  std::vector<std::vector<double>> factor_;
  std::vector<double> loadings_, offsets_;
  double unexplained_ = 1;
};

}  // namespace mcsim
