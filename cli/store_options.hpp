// --checkpoint, --checkpoint-every and --shard.
#pragma once

#include "cli/arguments.hpp"
#include "engine/run/run_store.hpp"

namespace mcsim::cli {

/// Throws InputError.
StoreOptions store_options(const Arguments& arguments);

}  // namespace mcsim::cli
