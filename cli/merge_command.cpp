#include "cli/commands.hpp"
#include "cli/result_output.hpp"
#include "cli/sweep_run.hpp"
#include "engine/run/shards.hpp"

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
  if (read_stored(arguments->operands[0]).kind == "sweep shard") return merge_sweep_shards(*arguments);
  const ResultFiles files(arguments->values("output"), std::nullopt, arguments->operands);
  return deliver(merge_shards(arguments->operands), files, *arguments);
}

}  // namespace mcsim::cli
