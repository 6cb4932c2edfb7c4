#include "cli/result_output.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "engine/report/text/text.hpp"

namespace mcsim::cli {

int deliver_result(const Result& result, const ResultFiles& files, const Arguments& arguments) {
  const bool written = files.write(result);
  if (arguments.has("json")) {
    print(to_json(result));
  } else if (!arguments.has("quiet") || !written || !arguments.has("output")) {
    print(to_table(result));
  }
  print_warnings(result.warnings);
  if (!written) return kExitRunFailed;
  if (result.status == Status::Interrupted) return kExitInterrupted;
  return result.missed_precision ? kExitCheckFailed : kExitDone;
}

}  // namespace mcsim::cli
