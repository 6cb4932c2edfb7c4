// What pilots of the moved model show: how long a step may be, and where there is no derivative.
#pragma once

#include <vector>

#include "models/estimators/sensitivities/differences.hpp"

namespace mcsim::estimators {

/// Those of these columns that jump at the parameter: their paths move no less when the step shrinks.
std::vector<int> find_jumps(const MovedModels& models, int direction, int side, const std::vector<int>& columns);
/// Those whose slope jumps there, for a parameter that can move both ways.
std::vector<int> find_kinks(const MovedModels& models, int direction, const std::vector<int>& columns);
/// Tells quickly whether any of these columns may have such a kink between the two neighbours. `centre` is a short
/// pilot of the model itself.
bool may_have_kink(const Pilot& centre, const Neighbourhood& near, const std::vector<int>& columns);

/// Gives a step that is short enough for differences of these columns. docs/sensitivities.md has the rule.
double choose_step(const MovedModels& models, int direction, int side, const std::vector<int>& columns);
/// Lengthens that step until it suits the columns' spread, since a short one makes few paths jump.
double lengthen_step(const MovedModels& models, int direction, int side, const std::vector<int>& columns, double step);

}  // namespace mcsim::estimators
