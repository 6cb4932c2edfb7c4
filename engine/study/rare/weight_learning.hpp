// All that a run with `rare`, `weight` or `contributions` finds out before its paths.
#pragma once

#include <memory>

#include "engine/run/run_context.hpp"
#include "engine/run/task.hpp"
#include "models/lower/learning/learnt.hpp"

namespace mcsim::rare {

/// Adds to what has been learnt of the context's model so far.
Task<std::shared_ptr<const Learnt>> learn_weights(const RunContext& context, TaskRunner& runner, Learnt learnt);

}  // namespace mcsim::rare
