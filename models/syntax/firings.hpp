// Where a model says firings(NAME), the reader adds a state variable of just that name, and makes it the last product
// of the reaction. It starts at 0, and for a family it has an element for each member, though its term has no index.
#pragma once

#include <string>
#include <string_view>

namespace mcsim {

inline std::string firings_name(const std::string& reaction) { return "firings(" + reaction + ")"; }

inline bool counts_firings(std::string_view state) { return state.starts_with("firings("); }

}  // namespace mcsim
