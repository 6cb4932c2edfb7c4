// A few paths on the host, to learn the size of things. No estimate is made from them.
#pragma once

#include <functional>
#include <vector>

#include "models/ir/evaluator.hpp"

namespace mcsim::estimators {

/// The columns of each path; none for a path that failed.
using Pilot = std::vector<std::vector<double>>;

/// It sees each computation of a pilot, with the values that the path has then.
using PilotWatcher = std::function<void(std::size_t path, const ir::Statement&, const ir::Evaluator&)>;

/// The first paths of a fixed seed, as many as some tens of milliseconds allow, going by the count of statements and
/// never by the clock. Very long paths are cut short.
Pilot run_pilot(ir::Program program, int most_paths, const PilotWatcher& watch = {});

/// It is the same, but counts the work that paths really do, where their branches make it look too much.
Pilot run_measured_pilot(const ir::Program& program, int most_paths, const PilotWatcher& watch = {});

/// A column's values on the paths that count it.
std::vector<double> counted_values(const Pilot& pilot, int column);

double average(const std::vector<double>& values);
/// Gives the mean absolute deviation, or 0 for values that vary by no more than rounding.
double mean_deviation(std::vector<double> values);

}  // namespace mcsim::estimators
