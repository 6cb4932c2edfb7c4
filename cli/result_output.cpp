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
  const TextSource json = stored.empty() ? json_source(findings) : [&](const TextSink& sink) { sink(stored); };
  const bool written = files.write(findings, json);
  if (arguments.has("json")) {
    json(print_data);
  } else if (!arguments.has("quiet") || !written || !arguments.has("output")) {
    print(to_table(findings));
  }
  const auto* sweep = findings.as<SweepResult>();
  print_warnings(sweep != nullptr && stored.empty() ? warnings_of(*sweep) : overview(findings).warnings);
  if (!written) return kExitRunFailed;
  return stored.empty() ? exit_status(findings) : kExitDone;
}

}  // namespace mcsim::cli
