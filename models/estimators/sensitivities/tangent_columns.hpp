// The columns that read one tangent each. There may be hundreds, which a GPU's compiler would take seconds over, so
// they are emitted as a loop.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/estimators/compose.hpp"
#include "models/estimators/sensitivities/derivation.hpp"

namespace mcsim::estimators {

class TangentColumns {
 public:
  explicit TangentColumns(Composition& path) : path_(path) {}

  /// Adds the derivative of a column, which is the tangent that `term` names. Gives the new column.
  int add_derivative(int column, const Term& term, const Position& at, const std::string& key);
  /// Likewise, but adds the column's value moved by `step` times that tangent.
  int add_moved_copy(int column, const Term& term, double step, const Position& at, const std::string& key);

  /// Hands the columns to the path, once all are known.
  void finish();

 private:
  /// The columns of one list read the same run, and are either all copies or all derivatives.
  struct List {
    std::vector<double> places;  ///< Each column has three: its own, its value's and its tangent's.
    std::vector<double> steps;
    std::vector<ir::Origin> failures;
  };

  int add(List& list, int column, const Term& term, const Position& at, const std::string& key);
  static void emit(Composition& path, int run, const List& list);

  Composition& path_;
  std::map<int, List> derivatives_, copies_;  // The key is the run.
};

}  // namespace mcsim::estimators
