#include "cli/result_output.hpp"

#include <string>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "engine/report/text/text.hpp"

namespace mcsim::cli {

int exit_status(FindingsView findings) {
  const Result top = overview(findings);
  const auto* sweep = findings.as<SweepResult>();
  if (top.status == Status::Interrupted) return kExitInterrupted;
  if (sweep != nullptr && sweep->failed_points() > 0) return kExitRunFailed;
  return top.missed_precision ? kExitCheckFailed : kExitDone;
}

int deliver(FindingsView findings, const ResultFiles& files, const Arguments& arguments, std::string_view stored) {
  std::string made;
  const auto json = [&]() -> std::string_view {
    if (stored.empty() && made.empty()) made = to_json(findings);
    return stored.empty() ? made : stored;
  };
  const bool written = files.write(findings, json);
  if (arguments.has("json")) {
    print_data(json());
  } else if (!arguments.has("quiet") || !written || !arguments.has("output")) {
    print(to_table(findings));
  }
  const auto* sweep = findings.as<SweepResult>();
  print_warnings(sweep != nullptr && stored.empty() ? warnings_of(*sweep) : overview(findings).warnings);
  if (!written) return kExitRunFailed;
  return stored.empty() ? exit_status(findings) : kExitDone;
}

}  // namespace mcsim::cli
