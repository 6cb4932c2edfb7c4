// Some questions about a run cannot be answered from its sums, so a few of its paths are run again on one core.
#pragma once

#include <functional>

#include "engine/worker.hpp"

namespace mcsim {

/// Gives a job with the run's columns, whose paths make plain random draws. It is called only if it is needed.
using Specimen = std::function<Job()>;

}  // namespace mcsim
