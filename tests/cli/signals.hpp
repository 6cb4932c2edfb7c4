// Stops a run that keeps a checkpoint, at a moment when it is sure to have stored something.
#pragma once

#include <unistd.h>

#include <csignal>

#include "tests/cli/program.hpp"

namespace mcsim::test {

/// Runs the line until it has written `kept` anew, and sends the signal a little later. Gives the wait status.
inline int signal_after_save(const Folder& folder, const std::string& line, int signal, useconds_t delay) {
  const std::string before = folder.read("kept");
  const std::string script = folder.script("exec " + line + " --checkpoint kept --checkpoint-every 1ms >../out 2>&1");
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  int status = 0;
  for (; folder.read("kept") == before; usleep(200)) {
    if (waitpid(child, &status, WNOHANG) == child) return status;
  }
  usleep(delay);
  kill(child, signal);
  waitpid(child, &status, 0);
  return status;
}

}  // namespace mcsim::test
