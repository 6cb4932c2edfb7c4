#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

/// Runs the line with standard error on a terminal, and sends the signal once `cue` has appeared there.
Exit interrupt_on_cue(const Folder& folder, const std::string& line, std::string_view cue, int signal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  const int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
  const std::string script = folder.script("exec >../out; exec " + line);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    dup2(screen, STDERR_FILENO);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  close(screen);
  Exit exit;
  for (char c = 0; read(terminal, &c, 1) == 1;) {
    exit.err += c;
    if (exit.err.ends_with(cue) && exit.err.find(cue) + cue.size() == exit.err.size()) kill(child, signal);
  }
  close(terminal);
  int status = 0;
  waitpid(child, &status, 0);
  exit.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  exit.out = folder.read("../out");
  return exit;
}

TEST_CASE("an interrupted run gives a prefix that --paths reproduces") {
  const Folder folder;
  const Exit exit = interrupt_on_cue(folder, "mcsim run walk.yaml --paths 1e14 --threads 3 -o part.json", " left",
                                     GENERATE(SIGINT, SIGTERM));
  CHECK(exit.status == 130);
  CHECK(holds(exit.err, "paths/s"));
  CHECK(holds(exit.out, "(interrupted)"));
  const Json part = reproducible(folder.read("part.json"));
  CHECK(part["status"] == "interrupted");
  CHECK(reproducible(folder.output("mcsim run walk.yaml --json --paths " + part["paths"].dump()))["outputs"] ==
        part["outputs"]);
}

TEST_CASE("an interrupt ends an endless path") {
  const Folder folder;
  folder.write("endless.yaml",
               "state: {x: 0}\nstep: |\n  while x < 1e300:\n    x += uniform()\ntime: {steps: 1}\noutputs: {x: x}\n"
               "run: {max_steps: 2e9, backend: cpu}\n");
  const Exit exit = interrupt_on_cue(folder, "mcsim run endless.yaml --json", "0%", SIGINT);
  CHECK(exit.status == 130);
  CHECK(reproducible(exit.out)["paths"] == 0);
  CHECK(reproducible(exit.out)["outputs"]["x"]["mean"].is_null());
}

TEST_CASE("a run that has done nothing yet ends although it does not hear the interrupt") {
  const Folder folder;
  folder.write("endless.yaml",
               "state: {x: 0}\nstep: |\n  while x < 1e300:\n    x += uniform()\ntime: {steps: 1}\noutputs: {x: x}\n"
               "run: {max_steps: 2e9, backend: cpu, threads: 1}\n");
  // To open a pipe that nobody reads is as deaf as a long set-up.
  folder.output("mkfifo unread.json");
  const std::string line = "timeout --foreground -s KILL 30 mcsim run endless.yaml -o unread.json";
  CHECK(interrupt_on_cue(folder, line, "0%", SIGTERM).status == 130);
}

TEST_CASE("a replay streams, and can be interrupted") {
  const Folder folder;
  folder.write("long.yaml", "state: {x: 0}\nstep: x += 1\ntime: {steps: 1e7}\noutputs: {x: x}\n");
  const Exit exit = interrupt_on_cue(folder, "mcsim replay long.yaml --path 0 --csv >&2", "\n20,20,", SIGINT);
  CHECK(exit.status == 130);
  CHECK(exit.err.size() < 1'000'000);
}

}  // namespace
}  // namespace mcsim::test
