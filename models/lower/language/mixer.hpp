#pragma once

#include <optional>
#include <vector>

#include "models/ir/tensor.hpp"

namespace mcsim {

/// Multiplies by the lower Cholesky factor of a correlation matrix.
class Mixer {
 public:
  /// The default mixer leaves the normals independent.
  Mixer() = default;
  /// Gives nothing unless the matrix is a valid, perhaps singular, correlation matrix.
  static std::optional<Mixer> of_matrix(ir::Builder& builder, const std::vector<double>& matrix, int size);
  /// The correlation must be at least -1 / (size - 1).
  static Mixer of_equal_pairs(ir::Builder& builder, double correlation, int size);

  /// Emits scale * L z, where L is the factor.
  Tensor mix(ir::Builder& builder, const Tensor& z, ir::Value scale) const;

 private:
  std::optional<Tensor> lower_;
  // With one correlation for all pairs, each column of L is constant below the diagonal, so a product is one pass.
  std::optional<Tensor> diagonal_, below_;
};

}  // namespace mcsim
