// The slopes and the curvatures of a goal's values, from tangents or from differences on common random numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/study/fit/measure.hpp"
#include "engine/study/fit/problem.hpp"

namespace mcsim::fitting {

struct DerivativeRequest {
  Vector x, scales;  ///< The derivatives are by the unknowns in units of these scales, and so are the widths.
  Vector widths;     ///< Each unknown's differences take this step, and twice it.
  Sample sample;
  bool uses_tangents = false, needs_curvatures = false;
  Matrix axes;  ///< If there are any, the differences go along these unit vectors, and not along the unknowns.
  std::vector<bool> is_ignored;  ///< If it is given, the widths need not suit the values that it marks.
};

struct Derivatives {
  std::vector<Measured> slopes;  ///< These and the next two are as in a LocalModel.
  Matrix slope_doubts;
  std::vector<std::vector<Noisy>> curvatures;
  Vector better_widths;
  bool is_biased = false;  ///< Some difference's bias stands out from its noise, so the better widths are needed now.
  int points = 0;          ///< The model was measured at so many.
  /// If a reading failed, only this and the better widths are set. Those are empty if it was at x itself.
  std::string failure;
};

/// Gives nothing while some reading is still wanted.
std::optional<Derivatives> find_derivatives(const Problem& problem, const DerivativeRequest& request,
                                            Readings& readings);

/// Tells whether the first slopes are clearly noisier than the second. Tangents are where they have heavy tails, as
/// those through the root of a variance that comes near 0 do.
bool is_noisier(const Derivatives& first, const Derivatives& second);

}  // namespace mcsim::fitting
