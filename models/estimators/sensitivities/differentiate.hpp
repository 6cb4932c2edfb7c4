// Forward differentiation of a whole program, setup included. The programs here have their seeds marked.
#pragma once

#include <compare>
#include <span>
#include <utility>
#include <vector>

#include "models/estimators/sensitivities/direction.hpp"

namespace mcsim::estimators {

/// Adds further columns: if the program had n, column (k + 1) * n + c is the derivative of column c along
/// directions[k]. That may be any double, and means nothing where the direction's reach is Rough. The directions share
/// the work of the values and of the partial derivatives.
ir::Program differentiate(const ir::Program& program, std::span<const Direction> directions);

/// It is a number that setup leaves for the paths: a uniform temporary, or else an element of a shared array.
struct SetupValue {
  int temp = -1, array = -1, element = 0;
};

/// It lists the values that one direction moves, each with its derivative.
using SetupSlopes = std::vector<std::pair<SetupValue, double>>;

std::vector<SetupSlopes> slopes_of_setup(const ir::Program& program, std::span<const Direction> directions);

/// Takes the slopes from two lowerings of one form, `width` apart. That also serves numbers that the host worked out.
SetupSlopes slopes_between(const ir::Program& below, const ir::Program& above, double width);

}  // namespace mcsim::estimators
