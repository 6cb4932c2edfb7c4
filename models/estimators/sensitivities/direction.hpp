// The parameters that sensitivities are taken by, and the model with them moved.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/lower/lower.hpp"

namespace mcsim::estimators {

/// A parameter, or one element of it.
struct Direction : Named {
  int parameter = 0, element = 0;
  double value = 0;
};

/// Throws InputError unless the name is that of one finite number among the parameters.
Direction find_direction(const Named& name, const std::vector<ParameterValue>& parameters);

class MovedModels {
 public:
  /// How far each direction moves.
  using Shifts = std::vector<double>;

  MovedModels(const Model& model, const std::vector<ParameterValue>& parameters, std::vector<Direction> directions,
              const LowerOptions& options);

  const std::vector<Direction>& directions() const { return directions_; }
  /// With nothing moved. It has the plain lowering's values, and statement for statement the moved models' form.
  const LoweredModel& centre() const { return centre_; }
  Shifts along(int direction, double shift) const;

  /// Parameters that are defined by a moved one follow it. Throws InputError.
  LoweredModel lower_at(const Shifts& shifts) const { return lower_at(shifts, options_); }
  LoweredModel lower_at(const Shifts& shifts, const LowerOptions& options) const;
  /// The same along one direction, or nothing if that leaves the domain of something in the model.
  std::optional<LoweredModel> try_at(int direction, double shift) const;
  /// Whether the number of steps, of columns and of each parameter's elements is the centre's.
  bool has_same_counts(const LoweredModel& moved) const;

 private:
  const Model& model_;
  const std::vector<ParameterValue>& parameters_;
  std::vector<Direction> directions_;
  LowerOptions options_;
  LoweredModel centre_;
};

}  // namespace mcsim::estimators
