// --checkpoint, --checkpoint-every and --shard.
#pragma once

#include "cli/arguments.hpp"
#include "engine/run/run_store.hpp"

namespace mcsim::cli {

/// Throws InputError, also if a launcher has started several ranks that would all do the same.
StoreOptions store_options(const Arguments& arguments);

}  // namespace mcsim::cli
