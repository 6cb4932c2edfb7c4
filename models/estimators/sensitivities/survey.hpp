// Decides how each derivative is taken, by looking at the model with its parameters moved.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "models/estimators/sensitivities/boundaries.hpp"
#include "models/estimators/sensitivities/differences.hpp"
#include "models/estimators/sensitivities/reach.hpp"
#include "models/estimators/sensitivities/sightings.hpp"

namespace mcsim::estimators {

/// A request is met for a column by at most one tangent, and by differences along the remaining directions.
struct Route {
  std::optional<int> tangent;
  bool crosses_boundaries = false;  ///< The tangent needs the term of boundaries.hpp.
  std::vector<int> differences;
  bool moves_given = false;
  bool operator==(const Route&) const = default;
};

/// Gives the name that the result has for the route.
inline const char* method_of(const Route& route) {
  return !route.differences.empty() ? "finite_difference" : route.crosses_boundaries ? "boundary" : "pathwise";
}

class Survey {
 public:
  struct Axis {
    std::shared_ptr<const Reaches> reaches;
    bool is_joint = false;  ///< The reaches are those of all the directions of its parameter.
    int side = 0;
    bool moves_levels = false;      ///< It sets the probability of some quantile or tail mean.
    double step = 0;                ///< It is that of a first difference.
    std::vector<int> jumps, kinks;  ///< At these columns the mean, or its slope, jumps.
  };

  /// Throws InputError.
  Survey(const Model& model, const MovedModels& models);

  const Axis& axis(int direction) const { return axes_[direction]; }
  Reach reach(int direction, int column) const { return axes_[direction].reaches->columns[column]; }
  Route route_of(const Request& request, int column) const;
  const std::optional<Windows>& windows() const { return windows_; }
  /// A sweep backwards draws out of order, which the bridges of Sobol points and hypercubes cannot.
  bool allows_backwards() const { return allows_backwards_; }
  /// The files of stream 1 hold the sums of plain differences, with the steps that were chosen then.
  bool is_of_stream_1() const { return is_of_stream_1_; }

 private:
  void find_reaches();
  void look_alone(int direction);
  void find_wild_tangents();
  void choose_boundaries();
  bool has_tangent(int direction, int column, bool is_first_order) const;
  void look_for_ties();
  const Pilot& short_pilot();
  void choose_steps();

  const MovedModels& models_;
  bool is_of_stream_1_, allows_backwards_;
  std::vector<int> columns_;   // These are the outputs' own.
  std::set<int> with_levels_;  // These columns have quantiles or tail means, which the boundaries' term cannot serve.
  std::set<int> wild_;         // These directions' tangents pass a singularity.
  Sightings sightings_;
  std::vector<Axis> axes_;
  std::vector<std::vector<int>> groups_;  // The directions of a group have the same reaches.
  std::optional<Windows> windows_;
};

}  // namespace mcsim::estimators
