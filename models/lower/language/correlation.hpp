// The `correlation` section is lowered to groups of linked names, each with the factor that correlates its normals.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Multiplies by the lower Cholesky factor of a correlation matrix.
class Mixer {
 public:
  /// The default mixer leaves the normals independent.
  Mixer() = default;
  /// These throw InputError unless the matrix is a valid, perhaps singular, correlation matrix.
  static Mixer of_matrix(ir::Builder& builder, const std::vector<double>& matrix, int size, const Position& at);
  static Mixer of_equal_pairs(ir::Builder& builder, double correlation, int size, const Position& at);

  /// Emits scale * L z, where L is the factor.
  Tensor mix(ir::Builder& builder, const Tensor& z, ir::Value scale) const;

 private:
  std::optional<Tensor> lower_;
  // With one correlation for all pairs, each column of L is constant below the diagonal, so a product is one pass.
  std::optional<Tensor> diagonal_, below_;
};

/// Holds the names that correlation entries link, directly or through others.
struct CorrelatedGroup {
  std::vector<Named> members;  ///< Each has the position of its first mention.
  Mixer mixer;
  std::optional<ir::Value> t_df;
};

struct CorrelatedGroups {
  std::vector<CorrelatedGroup> inputs, increments;
};

/// `increments` are the scalar Brownian increments that the equations use, in the order that their groups keep.
CorrelatedGroups lower_correlations(Lowering& lowering, const std::vector<std::string>& increments);

/// Lowers the `correlation` of a vector noise.
Mixer lower_mixer(Lowering& lowering, const Expr& correlation, int size);

}  // namespace mcsim
