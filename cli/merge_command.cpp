#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/result_output.hpp"
#include "driver/execute.hpp"

namespace mcsim::cli {

int merge_command(const std::vector<std::string>& words) {
  const Usage usage{"merge",
                    "SHARD...",
                    "Joins the files of 'mcsim run --shard I/N', in any order, into the result of the whole run.",
                    {{"json", nullptr, "print the result file instead of the table"},
                     kOutputOption,
                     {"quiet,q", nullptr, "with -o, no table"}}};
  const std::optional<Arguments> arguments = parse_arguments(usage, words);
  if (!arguments) return kExitDone;
  const ResultFiles files(arguments->values("output"), std::nullopt, arguments->operands);
  const Findings findings = merge_shards(arguments->operands);
  if (const auto* sweep = std::get_if<SweepResult>(&findings)) print_warnings(sweep->warnings);
  return deliver(findings, files, *arguments);
}

}  // namespace mcsim::cli
