// The standard streams and the signals.
#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

namespace mcsim::cli {

/// From here on, a write to a closed pipe is an error, and an interrupt ends the process with kExitInterrupted.
/// The interrupts are SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 and SIGXCPU.
void set_up_console();

/// From here on, an interrupt sets interrupt_flag(), and ends the process only if it is still there two seconds later.
void defer_interrupts();
/// From here on, an interrupt only sets the flag, for a command that has something to save.
void await_interrupts();
const std::atomic<bool>& interrupt_flag();

/// From here on, nothing is printed.
void silence_console();

/// To standard output, buffered; main() flushes it. Names come from files, so control characters become spaces. These
/// three throw WriteError.
void print(std::string_view text);
/// Prints JSON, CSV or YAML, which keeps its control characters unless it goes to a terminal.
void print_data(std::string_view text);
void flush_output();

/// To standard error, after what standard output holds, and likewise without control characters.
void print_message(std::string_view text);
void print_warnings(const std::vector<std::string>& warnings);

/// In a catch block: prints the exception, and gives the exit status for it.
int report_exception();

}  // namespace mcsim::cli
