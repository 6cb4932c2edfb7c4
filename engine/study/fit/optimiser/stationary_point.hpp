// The point where a local model's conditions of optimality hold, and how errors in the model would move it.
//
// With the active bounds and constraints held as equations, the conditions are linear. So each error in the values or
// the slopes gives one shift of the point, and the squares of independent shifts add up to its variance. For least
// squares that is the sandwich estimate.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/study/fit/optimiser/trust_step.hpp"

namespace mcsim::fitting {

/// It is an error in a local model. Either part may be empty.
struct Disturbance {
  Vector values;
  Matrix slopes;  ///< There is a row for each variable.
};

class StationaryPoint {
 public:
  /// `step` tells which bounds and constraints are active. The goal and the model must outlive this.
  StationaryPoint(const Goal& goal, const LocalModel& model, const TrustStep& step);

  /// It is Newton's step. It has no part along a direction in which the goal is flat.
  const Vector& move() const { return move_; }
  Vector shift_by(const Disturbance& disturbance) const;
  /// Tells whether the goal is flat along a direction in which this variable takes part.
  bool is_undetermined(std::size_t variable) const;
  /// Gives the free directions whose curvature is not far above its noise, or is a small difference of large terms.
  Matrix vague_directions() const;
  /// Gives orthonormal vectors that span the gradients of the active bounds and constraints.
  Matrix normals() const;

  /// Gives the largest of the conditions' residuals at the origin, each in the standard errors that these independent
  /// disturbances give it. One that a move of `tolerance` would mend counts as 0.
  double distance(const std::vector<Disturbance>& errors, double tolerance) const;
  /// Gives the step less the bounds and inequalities whose multipliers such errors could take to 0.
  TrustStep without_loose_holds(const std::vector<Disturbance>& errors) const;

 private:
  /// It is an active bound or constraint.
  struct Hold {
    std::size_t number = 0;  ///< It counts the variables, and then the constraints.
    Vector normal;           ///< It is the unit vector along what the earlier holds leave of the gradient.
    Vector parts;            ///< The gradient is this combination of the normals so far.
    double excess = 0;
  };
  /// The holds leave it free. The Hessian is diagonal in these directions.
  struct FreeDirection {
    Vector v;
    double curvature = 0;
    bool is_flat = false, is_vague = false;
  };
  /// These are the residuals of the conditions.
  struct Imbalance {
    Vector gradient, excesses;
  };

  Vector without_normals(Vector x, Vector* parts = nullptr) const;
  void add_hold(std::size_t number, const Vector& gradient, double excess);
  void find_free_directions();
  Imbalance imbalance_of(const Disturbance& disturbance) const;
  Vector move_onto_holds(const Vector& excesses) const;
  Vector gradient_after(const Imbalance& imbalance, const Vector& move) const;
  Vector move_for(const Imbalance& imbalance) const;
  Vector multipliers_for(const Imbalance& imbalance) const;
  Vector residuals_of(const Imbalance& imbalance) const;

  const Goal& goal_;
  const LocalModel& model_;
  TrustStep step_;
  Matrix hessian_;
  std::vector<Hold> holds_;
  std::vector<FreeDirection> directions_;
  Imbalance own_;
  Vector move_, weights_;
};

}  // namespace mcsim::fitting
