// The path function change(x, period).
#pragma once

#include <functional>

#include "models/lower/time/watcher.hpp"

namespace mcsim {

/// Keeps the argument's value one period before each time of the series, or before the path's end. Gives its reader.
std::function<Tensor(const Context&)> watch_change(const Watcher& watch);

}  // namespace mcsim
