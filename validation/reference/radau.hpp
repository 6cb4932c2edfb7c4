// Steps of the Radau IIA method with five stages, which has order 9 and copes with stiffness.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "validation/reference/value.hpp"

namespace mcsim::reference {

struct SolverFailure : PathFailure {
  using PathFailure::PathFailure;
};

class Radau {
 public:
  static constexpr std::size_t kStages = 5;
  /// Gives the derivative at a time and a state. It may throw PathFailure.
  using Derivative = std::function<Vector(double, const Vector&)>;

  struct Accuracy {
    double tolerance = 0;  ///< It is relative, and holds all along a step.
    double floor = 0;      ///< A state counts as at least this share of the largest size that it has had.
  };

  /// `work` counts the operations of the linear algebra.
  Radau(Derivative derivative, Accuracy accuracy, std::uint64_t& work)
      : derivative_(std::move(derivative)), accuracy_(accuracy), work_(work) {}

  /// Takes one step, which ends at `limit` at the latest, and gives its end. Times that differ by `hair` are not told
  /// apart. Throws SolverFailure if no step is short enough.
  double step(double from, const Vector& x, double limit, double hair);
  /// Gives the state at a time within the last step.
  Vector state_at(double t) const;
  /// Gives the size by which the error of a state is measured.
  double scale(std::size_t i, double x) const;

 private:
  /// Where a rate has no value, as a root of a negative amount has none, a state that is barely below 0 counts as 0.
  Vector slope_at(double t, Vector x) const;
  void find_jacobian(const Vector& slope);
  double try_step(const Vector& slope);
  bool solve_stages();
  Vector allowed_errors() const;
  Vector combine(const std::array<double, kStages>& weights) const;

  Derivative derivative_;
  Accuracy accuracy_;
  std::uint64_t& work_;
  double from_ = 0, length_ = 0, hair_ = 0, wanted_length_ = 0;
  Vector start_, peaks_, jacobian_;
  std::array<Vector, kStages> stages_;  ///< Each is the change in the state from the step's start.
  int crawls_ = 0;                      ///< So many steps in a row have hardly moved the time.
};

}  // namespace mcsim::reference
