// The limits that a container or a scheduler puts on this process through Linux's control groups.
#pragma once

#include <limits>
#include <string>

namespace mcsim {

struct CgroupLimits {
  double cores = std::numeric_limits<double>::infinity();
  double memory_bytes = std::numeric_limits<double>::infinity();
};

/// Gives the least limits of this process's groups and those above them, in cgroups v1 and v2. `root` is the folder
/// that holds proc/ and sys/.
CgroupLimits cgroup_limits(const std::string& root = "");

}  // namespace mcsim
