// Learns all of a model's subjects, each after those that it depends on.
#pragma once

#include <memory>

#include "engine/study/learning/course.hpp"

namespace mcsim::learning {

/// The result depends on the model and the seed alone. `bounds_errors` also asks for the dual bound and the errors of
/// the conditional means. Throws InputError and PathError.
Task<std::shared_ptr<const Learnt>> learn_all(const RunContext& context, TaskRunner& runner, bool bounds_errors);

}  // namespace mcsim::learning
