// The reference's sensitivities: central differences, with the same seed on every side. Of the engine it takes only
// the list of what is asked for, and the model's text with a parameter moved.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/estimators/sensitivities/direction.hpp"
#include "validation/reference_totals.hpp"

namespace mcsim::validation {

using estimators::MovedModels;
using estimators::Request;

/// The parameters in a key such as "S0,sigma[2]".
std::vector<Named> parameters_in(std::string_view key, const Position& at);

/// A point of a difference.
struct Corner {
  MovedModels::Shifts shifts;
  double weight = 1;
};

/// The steps are this share of each parameter's size, unless the request has a step of its own.
std::vector<Corner> corners_of(const MovedModels& models, const Request& request, double share);

/// Gives 1%, or more if that hardly moves any output, as for a rate near 0.
double first_share(const MovedModels& models, const LoweredModel& lowered, const Request& request,
                   const ReferenceJob& job);

/// For one column. A path that `given` leaves out on any side is not counted.
struct Slope {
  Summary values;   ///< of each path's difference quotient
  double bias = 0;  ///< how far the mean moves when the steps are doubled: about three times their error; infinite if
                    ///< no step settles
  double gain = 0;  ///< the most by which a quotient multiplies an error in the values
};

/// How many times central_differences runs each path.
inline double runs_per_path(const Request& request) { return 2 << request.directions.size(); }

/// One for each column. Throws InputError if the model fails when it is moved.
std::vector<Slope> central_differences(const MovedModels& models, const LoweredModel& lowered, const Request& request,
                                       const ReferenceJob& job);

}  // namespace mcsim::validation
