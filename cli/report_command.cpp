#include "base/diagnostic.hpp"
#include "base/file_bytes.hpp"
#include "cli/commands.hpp"
#include "cli/result_output.hpp"
#include "engine/result/findings.hpp"

namespace mcsim::cli {

int report_command(const std::vector<std::string>& words) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 32U;
  const Usage usage{
      "report",
      "RESULT",
      "Shows the .json result of a run, a sweep or 'mcsim importance' as a table, or as a page with plots.",
      {{"json", nullptr, "print the result file instead of the table"},
       kOutputOption,
       {"quiet,q", nullptr, "with -o, no table"}}};
  const std::optional<Arguments> arguments = parse_arguments(usage, words);
  if (!arguments) return kExitDone;
  const std::string& path = arguments->operands[0];
  const ResultFiles files(arguments->values("output"), std::nullopt, {path});
  const std::string text = read_bytes(path, kMostBytes);
  if (text.size() > kMostBytes) throw InputError({}, "'" + path + "' is over 4 GiB, which is too large for a report");
  return deliver(read_findings(text, path), files, *arguments, text);
}

}  // namespace mcsim::cli
