#include "cli/console.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <new>

#include "base/files.hpp"
#include "cli/commands.hpp"
#include "engine/run/path_error.hpp"

namespace mcsim::cli {
namespace {

std::atomic<bool> interrupts_deferred = false;
std::atomic<bool> interrupt_seen = false;
bool is_silent = false;

void on_interrupt(int /*signal*/) {
  if (!interrupts_deferred) _exit(kExitInterrupted);
  interrupt_seen = true;
}

[[noreturn]] void throw_output_error() {
  throw WriteError(std::string("cannot write to standard output: ") + std::strerror(errno));
}

}  // namespace

void set_up_console() {
  // A closed stream must keep its number, or the next file that is opened would receive its text.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  struct sigaction action = {};  // with no SA_RESTART, so that Ctrl-C also ends a write to a stalled pipe
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

void defer_interrupts() { interrupts_deferred = true; }

const std::atomic<bool>& interrupt_flag() { return interrupt_seen; }

void silence_console() { is_silent = true; }

void print(std::string_view text) {
  if (is_silent) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) throw_output_error();
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw_output_error();
}

void print_message(std::string_view text) {
  if (is_silent) return;
  std::fflush(stdout);
  std::fprintf(stderr, "%.*s\n", static_cast<int>(text.size()), text.data());
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) print_message("warning: " + warning);
}

int report_exception() {
  try {
    throw;
  } catch (const InputError& error) {
    print_message(std::string(error.at().file ? "" : "mcsim: ") + error.what());
    return kExitBadInput;
  } catch (const PathError& error) {
    print_message(error.what() + (error.replay_line.empty() ? "" : "\n  to see the path: " + error.replay_line));
  } catch (const std::bad_alloc&) {
    print_message("mcsim: out of memory");
  } catch (const std::exception& error) {
    print_message(std::string("mcsim: ") + error.what());
  }
  return interrupt_seen ? kExitInterrupted : kExitRunFailed;
}

}  // namespace mcsim::cli
