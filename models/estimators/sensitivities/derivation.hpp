// One derivative on a path, as a weighted sum over the path's runs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/estimators/compose.hpp"

namespace mcsim::estimators {

/// It stands for weight * (column + offset) of a run. A column's tangents lie at offsets above 0.
struct Term {
  int run = 0, offset = 0;
  double weight = 0;
  double correction = 0;  ///< This part of the weight takes away the bias of the step's length.
};

struct Derivation {
  /// Emits what is differentiated, from the columns of a run, or its tangent if the offset is not 0.
  using Reading = std::function<ir::Value(int run, int offset)>;

  /// Emits the derivative, or else its correction.
  ir::Value emit(Composition& path, double Term::*weight, const Reading& read) const;
  bool is_one_tangent() const { return terms.size() == 1 && !has_correction(); }
  bool has_correction() const { return turned_run >= 0 || terms[0].correction != 0; }

  std::vector<Term> terms;
  int turned_run = -1;      ///< If there is one, the term of boundaries.hpp is added.
  int distance_column = 0;  ///< Run 0 has the distance to the nearest boundary there.
};

std::string message_of_infinite_derivative(const std::string& key);
/// Fails a path that counts the derivative, unless that is finite.
ir::Value checked_derivative(ir::Builder& builder, ir::Value counted, ir::Value derivative, const std::string& key);

}  // namespace mcsim::estimators
