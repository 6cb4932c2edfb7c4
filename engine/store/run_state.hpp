// What a checkpoint or a shard holds of a run.
#pragma once

#include <memory>
#include <vector>

#include "engine/estimate/run_plan.hpp"
#include "engine/estimate/run_totals.hpp"
#include "engine/result/result.hpp"
#include "engine/store/archive.hpp"

namespace mcsim {

/// What the sums are sums of. A reader that would lay them out otherwise must not take them for its own.
struct SumLayout {
  int groups = 0, columns = 0;
  std::vector<int> pairs;     ///< two columns each
  std::vector<int> sketched;  ///< columns
  std::vector<int> tally_sizes;

  bool operator==(const SumLayout&) const = default;
};

SumLayout layout_of(const RunPlan& plan);

struct RunState {
  std::uint64_t first_path = 0, end_path = 0;  ///< the totals are of the paths between these
  double stage = 0;  ///< the paths at which a precision is next judged, were there no cap; it may be infinite
  SumLayout layout;
  std::vector<ColumnPilot> column_pilots;  ///< kept, since the sketches mean nothing without the pilot's bins
  RunTotals totals;
  Execution execution;         ///< only the back end, the device and the seconds of simulation
  std::vector<double> learnt;  ///< These are the numbers that a pilot gave the program, if it needs any.
  int level = 0;               ///< The model's steps were halved this many times.

  // Only a run that measures its step error has the rest.
  std::vector<RunState> pairs;    ///< These are its pairs of grids, level by level. Their `stage` is the planned paths.
  std::uint64_t planned_for = 0;  ///< The levels were planned for a run of this many paths.
  int least_base = 0;
  bool is_unsettled = false;

  /// The paths followed this rule and these conditional means, if the model has any.
  std::shared_ptr<const Learnt> regressions;
};

void stored_fields(Archive& archive, RunState& state);
void stored_fields(Archive& archive, Totals& totals);
void stored_fields(Archive& archive, Provenance& provenance);

}  // namespace mcsim
