#include "base/cgroups.hpp"

#include <algorithm>
#include <fstream>
#include <vector>

namespace mcsim {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// No limit is written as "max" or -1, or its file is absent.
double limit_in(const std::string& file) {
  double limit = 0;
  return std::ifstream(file) >> limit && limit > 0 ? limit : kUnlimited;
}

/// Gives the folders of the group and of all above it. A container may have its own group mounted as the top one.
std::vector<std::string> folders_up_from(const std::string& mount, const std::string& group) {
  std::vector<std::string> folders;
  for (std::string path = group + "/"; path.find('/') != std::string::npos;) {
    path.resize(path.rfind('/'));
    folders.push_back(mount + path + "/");
  }
  return folders;
}

}  // namespace

CgroupLimits cgroup_limits(const std::string& root) {
  CgroupLimits limits;
  const auto limit_cores = [&](double quota, double period) {
    if (period < kUnlimited) limits.cores = std::min(limits.cores, quota / period);
  };
  const auto limit_memory = [&](const std::string& file) {
    limits.memory_bytes = std::min(limits.memory_bytes, limit_in(file));
  };
  const std::string mounts = root + "/sys/fs/cgroup/";
  std::ifstream lines(root + "/proc/self/cgroup");
  // A line is NUMBER:CONTROLLERS:GROUP, and that of v2 lists no controllers.
  for (std::string number, controllers, group;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    const auto folders_of = [&](const std::string& controller) {
      const bool is_listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
      return is_listed ? folders_up_from(mounts + controller, group) : std::vector<std::string>();
    };
    for (const std::string& folder : folders_of("")) {
      double quota = 0, period = 0;
      if (std::ifstream(folder + "cpu.max") >> quota >> period) limit_cores(quota, period);
      limit_memory(folder + "memory.max");
      limit_memory(folder + "memory.high");
    }
    for (const std::string& folder : folders_of("cpu")) {
      limit_cores(limit_in(folder + "cpu.cfs_quota_us"), limit_in(folder + "cpu.cfs_period_us"));
    }
    for (const std::string& folder : folders_of("memory")) limit_memory(folder + "memory.limit_in_bytes");
  }
  return limits;
}

}  // namespace mcsim
