// Whether a kinetic law is a forward rate less a backward one.
#pragma once

#include "models/sbml/document.hpp"

namespace mcsim::sbml {

/// V*(kf*A - kr)/K is, and so is E*(kf*A - kr*B) where the reaction makes B. k*P*(P - 1) and k*(9 - B)*(8 - B) are not.
bool has_net_rate(const Reaction& reaction, const Model& model);

}  // namespace mcsim::sbml
