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

/// Set-up does not poll the flag, so a command with nothing to lose gets only this long to end by itself.
constexpr unsigned kPatienceSeconds = 2;

std::atomic<bool> interrupts_deferred = false;
std::atomic<bool> interrupts_awaited = false;
std::atomic<bool> interrupt_seen = false;
bool is_silent = false;

void on_alarm(int /*signal*/) {
  if (!interrupts_awaited) _exit(kExitInterrupted);
}

void on_interrupt(int /*signal*/) {
  if (!interrupts_deferred) _exit(kExitInterrupted);
  if (interrupt_seen.exchange(true) || interrupts_awaited) return;
  std::signal(SIGALRM, on_alarm);
  alarm(kPatienceSeconds);
}

/// Puts a space for each control character but the tab and the line feed. Those from U+0080 to U+009F take two bytes.
std::string without_controls(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (const unsigned char byte : text) {
    if (byte >= 0x80 && byte < 0xA0 && result.ends_with('\xC2')) {
      result.back() = ' ';
    } else {
      result += (byte < 0x20 && byte != '\n' && byte != '\t') || byte == 0x7F ? ' ' : static_cast<char>(byte);
    }
  }
  return result;
}

[[noreturn]] void throw_output_error() {
  throw WriteError(std::string("cannot write to standard output: ") + std::strerror(errno));
}

void write_output(std::string_view text) {
  if (!is_silent && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) throw_output_error();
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
  // Schedulers warn of a job's end with these. One that is ignored stays so, which is how nohup works.
  for (const int signal : {SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction inherited = {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

void defer_interrupts() { interrupts_deferred = true; }

void await_interrupts() { interrupts_awaited = interrupts_deferred = true; }

const std::atomic<bool>& interrupt_flag() { return interrupt_seen; }

void silence_console() { is_silent = true; }

void print(std::string_view text) { write_output(without_controls(text)); }

void print_data(std::string_view text) {
  static const bool kIsTerminal = isatty(STDOUT_FILENO) != 0;
  kIsTerminal ? print(text) : write_output(text);
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw_output_error();
}

void print_message(std::string_view text) {
  if (is_silent) return;
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", without_controls(text).c_str());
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
