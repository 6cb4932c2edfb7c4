// The program behind Sobol indices. Each path runs the model on draws A, on draws B, and for each factor on A with that
// factor's draws taken from B (Saltelli et al. 2010, "Variance based sensitivity analysis of model output").
#pragma once

#include <string>
#include <vector>

#include "models/ir/program.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

struct Factors {
  std::vector<std::string> names;
  std::vector<int> of_site;
};

/// One for each input that draws, one for each correlated group, and one for all other draws.
Factors find_factors(const Model& model, const ir::Program& program);

/// Where the terms of one of the model's columns lie. a, b and ab are its centred values in the three kinds of run.
struct IndexColumns {
  int factors = 0, column = 0;

  int width() const { return 2 + 2 * factors; }
  int value() const { return column * width(); }                          ///< (a + b) / 2
  int square() const { return value() + 1; }                              ///< (a^2 + b^2) / 2
  int first_order(int factor) const { return value() + 2 + 2 * factor; }  ///< b (ab - a), Saltelli's
  int total(int factor) const { return first_order(factor) + 1; }         ///< (ab - a)^2 / 2, Jansen's (1999)
};

/// Each column's value x enters as (x - centre) / unit. The model's code appears once, in a loop. Throws InputError.
ir::Program pick_freeze(const ir::Program& model, const Factors& factors, std::vector<double> centres,
                        std::vector<double> units, const Position& at);

}  // namespace mcsim
