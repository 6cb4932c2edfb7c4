// Runs the reference on the same draws with shorter and shorter steps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include <optional>
#include "validation/reference_totals.hpp"
#include "validation/statistics.hpp"

namespace mcsim::validation {

/// The rungs are the bare form, and then the continuous model on steps of h, h/4 and h/16.
inline constexpr std::size_t kRungs = 4, kBareRung = 0, kCoarseRung = 1, kMiddleRung = 2, kFineRung = 3;

struct Climb {
  std::uint64_t paths = 0;
  double work = 0;
  /// For each rung, this has all the columns of each path. A NaN stands for a failure or for "not counted".
  std::array<std::vector<double>, kRungs> rows;
  std::uint64_t blow_ups = 0;  ///< These paths failed on a coarser rung of the continuous model, and not on the finest.
};

/// Each summary is of one number for each path.
struct Extrapolation {
  Summary finest;              ///< These are the values on the shortest steps.
  Summary limit;               ///< These are extrapolated to steps of no length.
  Summary doubt;               ///< This is the limit, less a cruder extrapolation.
  std::optional<Summary> gap;  ///< This is the limit, less the value in the bare form.
  bool is_gap_sparse = false;  ///< The gap is 0 on all but a few paths.
};

class Ladder {
 public:
  /// `bare` is the lowering of the model's bare form. The coarse rung splits each step into `splits`.
  Ladder(const Model& model, const LoweredModel& bare, int splits);

  /// The result does not depend on the threads. Throws reference::Interrupted if one path takes more than `most_work`.
  Climb climb(const ReferenceJob& job, double most_work) const;
  /// From a column's values on the rungs to its mean in the continuous model. There is none if some rung of that model
  /// counted too few paths.
  std::optional<Extrapolation> extrapolate(const Climb& climb, std::size_t column) const;
  const ReferenceModel& finest() const { return rungs_[kFineRung]; }

 private:
  std::deque<ReferenceModel> rungs_;
};

}  // namespace mcsim::validation
