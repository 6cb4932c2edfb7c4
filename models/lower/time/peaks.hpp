// Follows a gauge between the points at which the path is known, for path_max, path_min, ever and first_time.
#pragma once

#include "models/lower/time/watcher.hpp"

namespace mcsim {

/// Says what to do about the peaks of one element of a gauge.
struct PeakHandler {
  /// Emits the level that a peak must pass to matter.
  std::function<ir::Value(ir::Value row, ir::Value column)> level;
  /// It is emitted where a peak passes that level. `time` emits when the gauge first did so.
  std::function<void(ir::Value row, ir::Value column, ir::Value peak, const std::function<ir::Value()>& time)> on_peak;
};

/// These follow the call's argument along the continuous path. The handler sees the argument times `sign`.
void watch_extreme_between_points(const Watcher& watcher, double sign, const PeakHandler& handler);
/// Here the gauge is the margin of the call's condition, which holds above 0.
void watch_condition_between_points(const Watcher& watcher, const PeakHandler& handler);

}  // namespace mcsim
