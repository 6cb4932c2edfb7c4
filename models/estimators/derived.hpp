// The `derived` section: each entry as a function of the means, quantiles and tail means of some columns.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "models/estimators/compose.hpp"
#include "models/estimators/experiment.hpp"
#include "models/estimators/pilot.hpp"

namespace mcsim::estimators {

/// It is (x - x_centre)^x_power * (y - y_centre)^y_power on the paths that count both columns, and 0 on the others.
struct Moment {
  int x = 0, y = 0;
  int x_power = 0, y_power = 0;
  double x_centre = 0, y_centre = 0;
};

/// Emits the moment of a run's columns. With an offset, it emits its tangent from the columns' tangents there.
ir::Value emit_moment(Composition& path, const Moment& moment, int run = 0, int offset = 0);

class DerivedPlanner {
 public:
  DerivedPlanner(const Model& model, const std::vector<OutputLayout>& outputs, Composition& path);

  /// From now on each moment counts by the path's weight. The experiment's columns must be the weighted ones.
  void weigh(const Experiment& experiment) { weighted_ = &experiment; }
  /// Gives the column whose mean is that of one of the model's, if all paths count.
  int column_of_mean(int column) const { return weighted_ != nullptr ? weighted_->columns[column].value[0] : column; }

  /// Adds the columns of the moments that the entries need. The model may have its parameters moved.
  /// Throws InputError.
  std::vector<DerivedPlan> plan(const Model& model);

  /// Gives a typical value of one of the model's columns. Any would give the same estimate, but for rounding.
  double centre(int column) const;
  /// Sets the moment's centres.
  int column_of(Moment moment, const Position& at);
  /// Says what a column of a plan's quantity holds.
  Moment moment_in(int column) const;
  /// Gives a size beside which a change in the mean of such a column may be small, though the mean is 0.
  double scale_of(int column) const;

 private:
  const std::vector<OutputLayout>& outputs_;
  Composition& path_;
  Pilot pilot_;
  const Experiment* weighted_ = nullptr;
  std::map<std::array<int, 4>, int> columns_;  // The key has a moment's columns and powers.
  std::map<int, Moment> moments_;
};

/// The entry of the model that an output, or an element of one, comes from.
const Output& entry_of(const Model& model, const OutputLayout& output);

}  // namespace mcsim::estimators
