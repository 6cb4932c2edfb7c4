// Gives math a value, so that the converter can choose how to write a model. No result is computed this way.
#pragma once

#include <map>
#include <string>

#include "models/sbml/scenario.hpp"

namespace mcsim::sbml {

/// A name that has no value here has its starting value.
struct Point {
  double time = 0;
  std::map<std::string, double> values;
};

/// A draw gives a value that is whole only if its law is discrete. Throws std::length_error if functions call each
/// other too often or too deeply.
double evaluate(const Math& math, const Scenario& scenario, const Point& point = {});

}  // namespace mcsim::sbml
