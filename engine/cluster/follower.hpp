// The ranks other than 0. They run what they are handed, and neither print nor write.
#pragma once

#include <exception>

#include "engine/cluster/post.hpp"
#include "engine/run/run.hpp"

namespace mcsim::cluster {

/// Returns when rank 0 has closed its post. Throws InputError and BackendError.
void follow(Post& post, const Model& model, RunOptions options);

/// Tells rank 0 why this rank cannot go on.
void report_fault(Post& post, const std::exception& error);

}  // namespace mcsim::cluster
