// What weights change in a result, beside its means and tails.
#pragma once

#include <optional>
#include <string>

#include "engine/estimate/means.hpp"
#include "engine/result/result.hpp"
#include "models/lower/rare/target.hpp"

namespace mcsim {

/// Gives each output the sd, the least and the greatest of its own values, in place of those of the weighted ones.
void show_own_spreads(const RunPlan& plan, const Means& means, Result& result);

/// Shares a change of the tail mean, and the half width of that change's interval, among its contributions.
void move_contributions(LevelEstimate& tail_mean, double change, double half_width);

/// Gives the rare event's mean, or its furthest quantile or tail mean, with a standard error.
Estimate rare_estimate(const Result& result, const RareTarget& target);

/// Fills in the result's `rare`, once it has the spreads above.
void add_rare_result(const Model& model, const RunPlan& plan, Result& result);

/// Removes the step error of a run under `rare`, by the coarser grid that the learning has run, and counts what
/// remains.
void correct_rare_steps(const Model& model, Result& result);

/// Says why the rare output cannot be trusted, or nothing if it can.
std::string rare_complaint(const Result& result);

}  // namespace mcsim
