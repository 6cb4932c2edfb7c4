// The numbers that a fit may move, and the model with them at other values.
#pragma once

#include <vector>

#include "engine/study/fit/optimiser/matrix.hpp"
#include "models/estimators/sensitivities/direction.hpp"

namespace mcsim::fitting {

/// It is a parameter, or one element of a vector, a matrix or a table. Its `value` is where it starts.
struct Unknown : estimators::Direction {
  double low = 0, high = 0;

  /// Gives the length of a large move from x.
  double scale_at(double x) const;
  /// Gives the distance between the bounds, or a stand-in if that is infinite.
  double span_at(double x) const;
};

class Unknowns {
 public:
  /// Reads the bounds of the model's `fit`. Throws InputError.
  explicit Unknowns(const Model& model);

  const std::vector<Unknown>& all() const { return all_; }
  Vector start() const;
  /// Writes the values into the parameters and the tables of a model that has those of the first, in their places.
  Model placed_in(Model model, const Vector& x) const;

 private:
  /// It is a parameter or a table that has unknowns in it.
  struct Holder {
    int number = 0;  ///< It is what their `parameter` says.
    std::string name;
    ParameterValue start;
  };

  void add_bounds(const Model& model, const Definition& entry, const Holder& holder);

  std::vector<Unknown> all_;
  std::vector<Holder> holders_;
};

/// Asks for the derivatives by each parameter that the fit names.
std::vector<Sensitivity> sensitivities_of(const Fit& fit);

/// Gives the values of expressions of the model's parameters. Throws InputError.
std::vector<ParameterValue> evaluate_constants(const Model& model, const std::vector<Expr>& expressions);

}  // namespace mcsim::fitting
