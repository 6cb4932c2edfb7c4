// From exact totals to means with error bars. A number that does not exist is a NaN.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "engine/stats/totals.hpp"

namespace mcsim {

struct Estimate {
  std::uint64_t count = 0;
  double mean = 0, standard_error = 0;
  std::array<double, 2> ci{};
  double sd = 0, min = 0, max = 0;
};

class Estimator {
 public:
  explicit Estimator(double confidence) : tail_((1 - confidence) / 2) {}

  /// The mean is rounded once, and the sd and the standard error are within 1 ULP. The interval is Student's, or
  /// binomial if every value is 0 or 1. One value has no spread, and none has no mean either.
  Estimate operator()(const Moments& moments);

 private:
  double student_factor(std::uint64_t count);

  double tail_;
  std::map<std::uint64_t, double> student_factors_;  // by count, since most columns share one
};

/// Per path, for each bin.
struct TallyEstimate {
  std::vector<double> mean, standard_error;
};

/// Of the paths 0 to paths - 1, of which failed_paths were left out. Which batches those fell in is not known, so they
/// add a little to the standard error. Under three paths there is one batch, and no standard error.
TallyEstimate estimate_tally(const TallySums& tally, int size, double scale, std::uint64_t paths,
                             std::uint64_t failed_paths);

}  // namespace mcsim
