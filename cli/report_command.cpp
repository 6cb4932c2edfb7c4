#include "base/file_bytes.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/result_output.hpp"
#include "engine/report/html/stored_result.hpp"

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
  const StoredResult stored = read_result(text, path);

  const bool written =
      files.write_rendered([&]() -> const std::string& { return text; }, [&] { return to_csv(stored); });
  if (arguments->has("json")) {
    print(text);
  } else if (!arguments->has("quiet") || !written || !arguments->has("output")) {
    print(to_table(stored));
  }
  print_warnings(stored.run.warnings);
  return written ? kExitDone : kExitRunFailed;
}

}  // namespace mcsim::cli
