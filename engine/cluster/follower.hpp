// The ranks other than 0. They run what they are handed, and neither print nor write.
#pragma once

#include <atomic>
#include <exception>

#include "engine/cluster/channel.hpp"
#include "engine/run/procedure.hpp"

namespace mcsim::cluster {

/// Returns when rank 0 has closed its channel, and then sets `dismissed`, which must be the procedure's interrupt.
/// Throws InputError and BackendError.
void follow(Channel& channel, Procedure& procedure, std::atomic<bool>& dismissed);

/// Tells rank 0 why this rank cannot go on.
void report_fault(Channel& channel, const std::exception& error);

}  // namespace mcsim::cluster
