// The law of one correlated input, tabulated on the host as a staircase over its normal score.
#pragma once

#include <vector>

#include "models/ir/tensor.hpp"
#include "models/syntax/tree.hpp"

namespace mcsim {

/// A distribution call that gives a number, with arguments that are known before the run.
struct FixedCall {
  struct Argument {
    Shape shape;
    std::vector<double> values;
  };
  Expr call;
  std::vector<Argument> arguments;
};

/// The input is values[k] for scores between cuts[k - 1] and cuts[k]. The steps of a discrete law are its own, and a
/// continuous one gets steps so fine that they change a correlation by a few parts in 100,000.
struct Marginal {
  std::vector<double> cuts, values;
  bool is_discrete = false;
};

/// Scores beyond this, which have a probability of 2e-33, are left out.
inline constexpr double kFarthestScore = 12;

/// Throws InputError if an argument is outside its domain.
Marginal tabulate_marginal(const FixedCall& fixed);

}  // namespace mcsim
