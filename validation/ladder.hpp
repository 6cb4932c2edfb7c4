// Runs the reference on the same draws with shorter and shorter steps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "validation/reference_totals.hpp"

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

class Ladder {
 public:
  /// `bare` is the lowering of the model's bare form. The coarse rung splits each step into `splits`.
  Ladder(const Model& model, const LoweredModel& bare, int splits);

  /// The result does not depend on the threads. Throws reference::Interrupted if one path takes more than `most_work`.
  Climb climb(const ReferenceJob& job, double most_work) const;
  const ReferenceModel& finest() const { return rungs_[kFineRung]; }

 private:
  std::deque<ReferenceModel> rungs_;
};

}  // namespace mcsim::validation
