// Interpolation in a table, constant past its ends.
#pragma once

#include <optional>

#include "models/syntax/model.hpp"
#include "validation/reference/value.hpp"

namespace mcsim::reference {

struct Lookup {
  Table::Interpolation interpolation = Table::Interpolation::Linear;
  Value x, y;
  std::optional<Value> z;

  double at(double position) const;
  double at(double first, double second) const;
};

}  // namespace mcsim::reference
