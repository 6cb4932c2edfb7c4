// Turns the end of a search, and the run at its answer, into a fit's result.
#pragma once

#include "engine/result/result.hpp"
#include "engine/study/fit/problem.hpp"
#include "engine/study/fit/search_state.hpp"

namespace mcsim::fitting {

/// `run` has no outputs if there was no closing run. It gains `fit`, and a warning and a status if that has failed.
void add_fit(Result& run, const Problem& problem, const SearchState& state);

}  // namespace mcsim::fitting
