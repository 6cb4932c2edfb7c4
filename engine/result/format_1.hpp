// The migration from format 1, whose keys the tables read as they stand. Its digest was a hash of the JSON text, and
// some numbers were only in its CSV: infinities, some counts, and the spread of a series, a level or a sensitivity.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/result/result.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim {

/// Returns the digest that format 1 gives to the content of this result file.
std::string digest_of_format_1(std::string_view text);

/// Gives each sensitivity and step gap the count of its output, and each derived value that of the run.
void add_counts_to_format_1(Result& result);

/// Gives a point of a checkpoint or a shard its parameters and estimates, from its JSON entry and its CSV rows, which
/// together hold every number. Throws std::exception if they do not fit each other.
void restore_point_of_format_1(SweptPoint& point, std::string_view json, std::string_view csv,
                               const std::vector<std::string>& swept);

}  // namespace mcsim
