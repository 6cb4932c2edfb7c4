// How far the point that a local model leads to may lie from the true one.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/study/fit/derivatives.hpp"
#include "engine/study/fit/optimiser/stationary_point.hpp"

namespace mcsim::fitting {

/// It says how far a level's gap shifts each unknown, and with what standard error. The base has only the error.
struct LevelShift {
  Vector change, error;
  double steps_per_path = 0;
};

/// Each vector has an entry for each unknown, in the unknown's own units.
struct AnswerErrors {
  Vector whole;                 ///< It is the Monte Carlo error, with those of the steps and of the differences.
  Vector of_values, of_slopes;  ///< These parts of it come from the sampling of each.
  Vector of_steps;              ///< This part is the doubt that the finest levels leave.
  Vector of_data;               ///< It is empty unless some target has an `sd`.
  std::vector<LevelShift> levels;
  std::vector<bool> is_undetermined;
};

/// It is all that is known around one point.
struct Surroundings {
  Vector scales;
  Measured values;
  Derivatives derivatives;
  LocalModel model;
};

/// Gives an independent disturbance for each batch of paths, and one for the bias of each difference.
std::vector<Disturbance> disturbances_of(const LocalModel& model);

AnswerErrors errors_of(const Goal& goal, const Surroundings& here, const StationaryPoint& point, double step_order);

/// Judges one unknown's shifts as a run judges the gaps of an estimate, and gives the doubt that they leave.
double doubt_of(std::span<const LevelShift> levels, std::size_t unknown, double step_order, double clearance);

}  // namespace mcsim::fitting
