// The reference's sensitivities: central differences, with the same seed on every side.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "validation/reference_totals.hpp"

namespace mcsim::validation {

/// The parameters in a key such as "S0,sigma[2]".
std::vector<Named> parameters_in(std::string_view key, const Position& at);

/// For one column. A path that `given` leaves out on any side is not counted.
struct Slope {
  Summary values;   ///< of each path's difference quotient, with steps of 1% of each parameter, or less
  double bias = 0;  ///< how far the mean moves when the steps are doubled: about three times their error; infinite if
                    ///< no step settles
  double gain = 0;  ///< the most by which a quotient multiplies an error in the values
};

/// How many times central_differences runs each path.
double runs_per_path(std::string_view key);

/// One for each column. Throws InputError if the key names no number, or if the model fails when it is moved.
std::vector<Slope> central_differences(const Model& model, const LoweredModel& lowered, std::string_view key,
                                       const ReferenceJob& job);

}  // namespace mcsim::validation
