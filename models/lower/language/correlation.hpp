// The `correlation` section is lowered to groups of linked names, each with the factor that correlates its normals.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/lower/language/context.hpp"
#include "models/lower/language/mixer.hpp"
#include "models/lower/lower.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Holds the names that correlation entries link, directly or through others.
struct CorrelatedGroup {
  std::vector<Named> members;  ///< Each has the position of its first mention.
  /// Each member has one, and its elements are rows of the matrix. The list is empty while the plan lacks a shape.
  std::vector<Shape> shapes;
  Mixer mixer;
  std::optional<ir::Value> t_df;
  CopulaFamily family = CopulaFamily::Elliptical;
  double tau = 0;  ///< An Archimedean copula has this in place of a mixer.
};

class GroupLaws;

/// Two inputs whose correlation has no `measure`.
struct UnmeasuredPair {
  std::shared_ptr<GroupLaws> laws;
  std::size_t first = 0, second = 0;
  double stated = 0, parameter = 0;
};

std::vector<InputCorrelation> pearson_correlations(const std::vector<UnmeasuredPair>& pairs);

struct CorrelatedGroups {
  std::vector<CorrelatedGroup> inputs, increments;
};

/// `increments` are the scalar Brownian increments that the equations use, in the order that their groups keep.
CorrelatedGroups lower_correlations(Lowering& lowering, const std::vector<std::string>& increments);

/// Lowers the `correlation` of a vector noise.
Mixer lower_mixer(Lowering& lowering, const Noise& noise, int size);

}  // namespace mcsim
