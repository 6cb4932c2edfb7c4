// What a parameter reaches in a program, and whether continuously. A pathwise derivative is the derivative of the mean
// only where each path's value is continuous in the parameter (Glasserman 2004, section 7.2.2).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/estimators/sensitivities/direction.hpp"

namespace mcsim::estimators {

enum class Reach : std::uint8_t {
  None,
  Smooth,  ///< continuously, and only through operations that have tangents
  Rough,   ///< it may jump, or the host worked it out
};

inline Reach operator|(Reach a, Reach b) { return a > b ? a : b; }

/// Where a program's setup has a direction: in a temporary, or else in an array.
struct Seed {
  Seed(const LoweredModel& model, const Direction& direction);
  int temp = -1, array = -1, element = 0;
};

struct Reaches {
  std::vector<Reach> variables, arrays, columns;
  std::vector<bool> moves_given;  ///< for each column, whether the paths that count it may change
};

/// `neighbours` are the same model with the parameter moved a little. They show which constants the host derived from
/// it, and which tests of parameters alone stay as they are. Without them only None can be relied on.
Reaches find_reach(const LoweredModel& model, const Direction& direction,
                   std::span<const LoweredModel> neighbours = {});

}  // namespace mcsim::estimators
