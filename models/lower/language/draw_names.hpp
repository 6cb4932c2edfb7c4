// The names under which a traced program shows its random values, so that the reference simulator can run a path on
// the same draws. Under one name, values come in the order in which the model's text evaluates them: left to right,
// a vector's elements first to last, and nothing on a side that is not taken.
#pragma once

#include <string>

#include "base/diagnostic.hpp"

namespace mcsim::draw_names {

/// Names the final values of the distribution call at `at`, reached from `entry`: "inputs.NAME", "state.NAME",
/// "sde.NAME" (the state's name), "step", "events.INDEX" or "outputs.NAME". A scalar distribution also shows its
/// arguments by name, as they were written. A series draws at each of its times, in the order of time.
inline std::string call(const std::string& entry, const Position& at) {
  return entry + "@" + std::to_string(at.line) + ":" + std::to_string(at.column);
}

/// Each piece of a step shows its length, if the model has an sde or its steps can be cut.
inline const char* piece_length() { return "piece"; }

/// Each piece then shows a Brownian increment, correlated and scaled to its length, or for each element of a jump
/// process whether the piece ends with its jump.
inline std::string increment(const std::string& noise) { return "noise." + noise; }

/// A site of this name draws the normals that split those of `site` over the two halves of each step.
inline std::string halves(const std::string& site, int halving) { return site + "/halves " + std::to_string(halving); }

/// Under weak2 with m > 1 Brownian factors, each step shows the sign, 1 or -1, of V[r][j] for j = 1..m-1 and r =
/// 0..j-1.
inline const char* area_signs() { return "weak2.signs"; }

/// Where k > 1 events tie for the highest priority, a uniform u is shown, and number floor(u k) of them fires.
inline const char* event_tie() { return "events.tie"; }

/// Each step of a reaction network shows the time at its end, even if nothing fired.
inline const char* reaction_time() { return "reactions.time"; }

/// The step then shows how often each reaction fired, in file order, with its "propensity" as the one argument. That is
/// taken before the firings: at the step's end time under ssa, and at its start under the other methods. Under langevin
/// with `refine: false` the firings are real numbers, and a count that they take below zero becomes zero.
/// Beside an sde, each piece shows whether it ends with the reaction's firing.
inline const char* reaction_firings() { return "reactions.firings"; }

}  // namespace mcsim::draw_names
