#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/scenario_options.hpp"
#include "driver/inspect.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim::cli {
namespace {

Usage check_usage() {
  static const std::string kEmitHelp = fmt::format("print the program as one of {}", fmt::join(code_forms(), ", "));
  return {"check",
          "FILE...",
          "Compiles each scenario without running it, and reports what is wrong.",
          {kSetOption, {"emit", "FORM", kEmitHelp.c_str()}}};
}

/// Gives what to print for a file that is right.
std::string check_file(const std::string& file, const Arguments& arguments) {
  const CheckedModel checked = check_scenario(read_scenario(file, arguments));
  print_warnings(checked.warnings);
  if (const std::optional<std::string> form = arguments.value("emit")) return emit_code(checked.program, *form);
  return file + (checked.points ? ": ok, a sweep of " + count_of_points(*checked.points) + "\n" : ": ok\n");
}

}  // namespace

int check_command(const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(check_usage(), words);
  if (!arguments) return kExitDone;
  arguments->choice("emit", code_forms());
  int status = kExitDone;
  for (const std::string& file : arguments->operands) {
    std::string report;
    try {
      report = check_file(file, *arguments);
    } catch (const std::exception&) {
      status = std::max(status, report_exception());
    }
    print(report);
    flush_output();
  }
  return status;
}

}  // namespace mcsim::cli
