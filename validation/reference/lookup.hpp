// Interpolation in a table.
#pragma once

#include <optional>

#include "models/syntax/model.hpp"
#include "validation/reference/value.hpp"

namespace mcsim::reference {

struct Lookup {
  Table::Interpolation interpolation = Table::Interpolation::Linear;
  Value x, y;
  std::optional<Value> z;
  Table::Beyond beyond = Table::Beyond::Unsaid;

  double at(double position) const;
  double at(double first, double second) const;
};

}  // namespace mcsim::reference
