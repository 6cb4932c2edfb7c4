// When a number does not exist, or cannot be trusted.
#pragma once

#include <functional>
#include <string>

#include "engine/estimate/run_plan.hpp"
#include "engine/result/result.hpp"

namespace mcsim {

/// The complaint, if a few paths carry the variance.
std::string heavy_tail(const Estimate& e);

/// 'name', or 'name' at t = 1
std::string column_label(const std::string& name, const std::vector<double>& times, std::size_t column);

/// Asks about each column of each output, and makes one warning of the answers for a whole series or vector.
/// An empty answer is no complaint.
void warn_of_columns(Result& result,
                     const std::function<std::string(std::size_t output, std::size_t column)>& complaint);

void warn_of_missing_numbers(Result& result);
/// Too few hits or tail samples, heavy tails, and a step error above the sampling error. What `complaint` says of an
/// output's mean goes first, so that one cause gets one line.
void warn_of_weak_estimates(Result& result, const RunPlan& plan,
                            const std::function<std::string(const Quantity&)>& complaint);

}  // namespace mcsim
