// Splits a kinetic law that is a forward rate less a backward one.
#pragma once

#include "models/sbml/scenario.hpp"

namespace mcsim::sbml {

struct Directions {
  enum class Kind { OneWay, TwoWays, Inseparable };
  Kind kind = Kind::OneWay;
  Math forward, backward;    ///< For TwoWays, the law is exactly their difference.
  bool is_in_doubt = false;  ///< The file does not say that it is reversible, and the law could be one rate too.
};

/// E*(kf*A - kr*B)/(1 + A) runs two ways, and k*A*(A - 1) and k*A*(N - B) one. Signs are judged at trial counts, so a
/// rate may yet turn negative in a run, which fails the path.
Directions directions_of(const Scenario::Reaction& reaction, const Scenario& scenario);

}  // namespace mcsim::sbml
