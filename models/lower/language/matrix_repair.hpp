// Decides what becomes of a correlation matrix that is not positive semidefinite: it is repaired, or refused.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"

namespace mcsim {

struct MatrixRepair {
  std::size_t size = 0;
  Position at;
  bool is_asked_for = false;
  std::function<std::string(std::size_t)> name_of_row;
  /// It turns a pair's parameter back into the measure that it was stated in. It may be empty if the two are the same.
  std::function<double(std::size_t, std::size_t, double)> as_stated;

  /// Returns the valid matrix nearest to `parameters`, which `stated` was converted to, and adds a warning. Throws
  /// InputError if `stated` is far from valid and no repair is asked for.
  std::vector<double> repaired(const std::vector<double>& stated, const std::vector<double>& parameters,
                               std::vector<std::string>& warnings) const;
  /// Does the same for one number that stands for all pairs, and returns a valid one as it is.
  double valid_for_all_pairs(double correlation, std::vector<std::string>& warnings) const;
};

}  // namespace mcsim
