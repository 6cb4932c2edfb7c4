// The standard streams and the signals.
#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

namespace mcsim::cli {

/// From here on, a write to a closed pipe is an error, and Ctrl-C or SIGTERM ends the process with kExitInterrupted.
void set_up_console();

/// Makes Ctrl-C and SIGTERM only set interrupt_flag(), for a command that polls it and has something to save.
void defer_interrupts();
const std::atomic<bool>& interrupt_flag();

/// From here on, print() and print_message() do nothing.
void silence_console();

/// To standard output, buffered; main() flushes it. Both throw WriteError.
void print(std::string_view text);
void flush_output();

/// To standard error, after what standard output holds.
void print_message(std::string_view text);
void print_warnings(const std::vector<std::string>& warnings);

/// In a catch block: prints the exception, and gives the exit status for it.
int report_exception();

}  // namespace mcsim::cli
