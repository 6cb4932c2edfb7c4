// The options that the commands which take a scenario have in common.
#pragma once

#include <string>

#include "cli/arguments.hpp"
#include "engine/run/run_options.hpp"

namespace mcsim::cli {

inline constexpr Option kPathsOption = {"paths", "N", "the number of paths, such as 1e6"};
inline constexpr Option kSeedOption = {"seed", "N", "the seed, from 0 to 2^64 - 1"};
inline constexpr Option kThreadsOption = {"threads", "N", "the most CPU threads to use; 0 for one a core"};
inline constexpr Option kDevicesOption = {"devices", "LIST", "the GPUs to use, such as 0,1; see 'mcsim devices'"};
inline constexpr Option kSetOption = {"set", "NAME=VALUE", "changes a parameter; may be repeated", true};

Option backend_option();

/// From those of --paths, --seed, --backend, --threads, --devices and --step-bias that were given. `interrupt` is
/// interrupt_flag().
RunOptions run_options(const Arguments& arguments);

/// Reads the file, and applies each --set. A parameter that is set is no longer swept.
Model read_scenario(const std::string& file, const Arguments& arguments);
/// The same for a command that runs no sweep. It says so if the file has one.
Model read_base_scenario(const std::string& file, const Arguments& arguments);

/// The command that replays a path of that file, with the same --seed and --set.
std::string replay_line(const std::string& file, std::uint64_t path, const Arguments& arguments);

}  // namespace mcsim::cli
