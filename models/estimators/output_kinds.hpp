// Tells a condition from an amount, which a sample that is all zeros cannot.
#pragma once

#include <cstdint>
#include <vector>

#include "models/lower/lower.hpp"

namespace mcsim {

enum class OutputKind : std::uint8_t {
  Fixed,      ///< No draw can change it.
  Condition,  ///< It can only be 0 or 1.
  Amount,
};

/// Gives one for each column of the model's outputs.
std::vector<OutputKind> output_kinds(const LoweredModel& model);

}  // namespace mcsim
