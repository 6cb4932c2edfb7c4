// What the base layer asks of the operating system.
#include <sys/syscall.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "base/cgroups.hpp"
#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "tests/support/catch.hpp"

namespace {

std::vector<std::filesystem::path> synced_paths;

}  // namespace

/// It takes the place of the C library's, so that a test can see what is synced.
extern "C" int fsync(int descriptor) {
  synced_paths.push_back(std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor)));
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}

namespace mcsim {
namespace {

struct FakeRoot {
  FakeRoot() { REQUIRE(mkdtemp(root.data()) != nullptr); }
  FakeRoot(const FakeRoot&) = delete;
  ~FakeRoot() {
    std::error_code ignored;
    std::filesystem::remove_all(root, ignored);
  }

  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text << "\n";
  }

  std::string root = std::filesystem::canonical(std::filesystem::temp_directory_path()) / "mcsim-test-XXXXXX";
};

TEST_CASE_METHOD(FakeRoot, "a file is synced under its temporary name, and then its folder") {
  synced_paths.clear();
  write_file(root + "/result", "text");
  REQUIRE(synced_paths.size() == 2);
  CHECK(synced_paths[0].extension() == ".tmp");
  CHECK(synced_paths[1] == root);
}

TEST_CASE_METHOD(FakeRoot, "a lock holds through links and rewrites, and leaves nothing behind") {
  const std::string file = root + "/kept";
  std::filesystem::create_symlink("kept", root + "/link");
  std::optional<FileLock> lock(file);
  write_file(file, "text");
  CHECK_THROWS_AS(FileLock(root + "/link"), InputError);
  CHECK_THROWS_AS(FileLock(root + "/./kept"), InputError);
  CHECK_NOTHROW(FileLock(root + "/other"));
  lock.reset();
  CHECK_NOTHROW(FileLock(root + "/link"));
  CHECK(std::distance(std::filesystem::directory_iterator(root), {}) == 2);
}

TEST_CASE_METHOD(FakeRoot, "the least limits of a cgroup and those above it count") {
  CHECK(std::isinf(cgroup_limits(root).memory_bytes));
  SECTION("v2") {
    put("/proc/self/cgroup", "0::/slurm/job:7/step");
    put("/sys/fs/cgroup/slurm/job:7/step/memory.max", "max");
    put("/sys/fs/cgroup/slurm/job:7/step/cpu.max", "max 100000");
    put("/sys/fs/cgroup/slurm/job:7/cpu.max", "250000 100000");
    put("/sys/fs/cgroup/slurm/memory.max", "9000000000");
    put(std::string("/sys/fs/cgroup/slurm/job:7/memory.") + GENERATE("max", "high"), "4000000000");
  }
  SECTION("v1") {
    put("/proc/self/cgroup", "5:cpuset:/other\n4:memory:/slurm/job/step\n3:cpu,cpuacct:/job/step\n0::/");
    put("/sys/fs/cgroup/memory/slurm/job/step/memory.limit_in_bytes", "9223372036854771712");
    put("/sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "4000000000");
    for (const auto& [group, quota] : {std::pair{"job/step", "-1"}, {"job", "125000"}, {"other", "1000"}}) {
      put(std::string("/sys/fs/cgroup/cpu/") + group + "/cpu.cfs_quota_us", quota);
      put(std::string("/sys/fs/cgroup/cpu/") + group + "/cpu.cfs_period_us", "50000");
    }
  }
  SECTION("a container of v1, whose own group is mounted as the top one") {
    put("/proc/self/cgroup", "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc");
    put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "4000000000");
    put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "250000");
    put("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  }
  CHECK(cgroup_limits(root).memory_bytes == 4e9);
  CHECK(cgroup_limits(root).cores == 2.5);
}

}  // namespace
}  // namespace mcsim
