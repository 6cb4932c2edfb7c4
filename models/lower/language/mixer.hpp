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
  /// Factors a small matrix of uniform values in setup, so that other values need no new program. Gives nothing unless
  /// `is_sound` holds and the matrix is clearly positive definite. Only the part below the diagonal is read.
  static std::optional<Mixer> in_setup(ir::Builder& builder, std::vector<ir::Value> matrix, int size,
                                       ir::Value is_sound);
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
