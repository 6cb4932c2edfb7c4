#include <sys/resource.h>
#include <unistd.h>

#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

// A sanitizer takes memory of its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a million bins take under 800 MB on many threads", "[slow]") {
  const Folder folder;
  folder.write("m.yaml",
               "tallies: {h: {range: [0, 1], bins: 1e6}}\nstep: tally(h, uniform(), uniform())\ntime: {steps: 20}\n"
               "outputs: {x: uniform()}\nrun: {paths: 1e6, backend: cpu}\n");
  const std::string line = folder.script("mcsim run m.yaml --threads 16 -q >/dev/null");
  const pid_t child = fork();
  if (child == 0) _exit(execl("/bin/sh", "sh", "-c", line.c_str(), nullptr));
  int status = 0;
  rusage usage{};
  REQUIRE(wait4(child, &status, 0, &usage) == child);
  CHECK(status == 0);
  CHECK(usage.ru_maxrss * 1024 < 800'000'000);
}
#endif

}  // namespace
}  // namespace mcsim::test
