#pragma once

#include <string>
#include <vector>

#include "cli/arguments.hpp"

namespace mcsim::cli {

/// The file that --shard writes. Throws InputError unless -o names one that can be written, and loses nothing.
std::string shard_path(const Arguments& arguments, const std::vector<std::string>& inputs);

}  // namespace mcsim::cli
