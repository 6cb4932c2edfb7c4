// The numbers that sensitivities are taken by, and the model with them moved.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/estimators/pilot.hpp"
#include "models/lower/lower.hpp"

namespace mcsim::estimators {

/// Steps are chosen on pilots of up to so many paths.
inline constexpr int kStepPilotPaths = 4096;

/// It is a parameter, or one element of a parameter or of a table's values.
struct Direction : Named {
  int parameter = 0, element = 0;
  int mirror = 0;  ///< A cell of a symmetric matrix moves with this one. For any other it is the element itself.
  double value = 0;

  /// A move is small if it is small beside this.
  double size() const { return value == 0 ? 1 : value < 0 ? -value : value; }
};

/// It stands for one key of the result.
struct Request {
  std::string key;
  Position at;
  std::vector<int> directions;  ///< There are one or two.
  std::optional<double> step;   ///< It asks for the plain central difference with this step.
};

inline bool is_plain_slope(const Request& request) { return request.directions.size() == 1 && !request.step; }

class MovedModels {
 public:
  /// It says how far each direction that moves does so.
  using Shifts = std::map<int, double>;

  /// Writes out the model's `sensitivities`, where a vector, a matrix or a table stands for each of its numbers.
  /// Throws InputError.
  MovedModels(Model model, const LowerOptions& options);

  const std::vector<Request>& requests() const { return requests_; }
  const std::vector<Direction>& directions() const { return directions_; }
  /// Nothing is moved in it. It has the plain lowering's values, and statement for statement the moved models' form.
  const LoweredModel& centre() const { return centre_; }
  const Pilot& centre_pilot() const;
  Pilot pilot_of(const LoweredModel& moved) const;

  /// Parameters that are defined by a moved one follow it. The values of a table that has a direction are a parameter.
  Model model_at(const Shifts& shifts) const;
  /// Throws InputError.
  LoweredModel lower_at(const Shifts& shifts) const { return lower_at(shifts, options_); }
  LoweredModel lower_at(const Shifts& shifts, const LowerOptions& options) const;
  /// Gives nothing if the move leaves the domain of something in the model.
  std::optional<LoweredModel> try_at(const Shifts& shifts) const;
  /// Tells whether the number of steps, of columns and of each parameter's elements is the centre's.
  bool has_same_counts(const LoweredModel& moved) const;

 private:
  /// A matrix that must be symmetric moves in pairs of cells, and one of correlations keeps its diagonal too.
  enum class Symmetry { None, Mirrored, Correlations };

  void add_requests(const Sensitivity& sensitivity, const std::optional<double>& step);
  std::vector<int> directions_named(const Named& name);
  int add_direction(int parameter, int element, const Position& at);
  Symmetry symmetry_of(int parameter);

  Model model_;
  LowerOptions options_;
  std::vector<ParameterValue> parameters_;
  std::map<int, Symmetry> symmetries_;
  std::map<std::pair<int, int>, int> direction_at_;  // The key is a parameter and an element.
  std::vector<Direction> directions_;
  std::vector<Request> requests_;
  LoweredModel centre_;
  mutable std::optional<Pilot> centre_pilot_;
};

}  // namespace mcsim::estimators
