#include <fmt/core.h>

#include "base/files.hpp"
#include "base/readable.hpp"
#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "models/read/sbml.hpp"

namespace mcsim::cli {

int import_command(const std::vector<std::string>& words) {
  const Usage usage = {
      "import",
      "FILE",
      "Converts an SBML model to a scenario, and prints it.\n"
      "To leave the model in its SBML file, write 'use: FILE' in a scenario instead.",
      {{"output,o", "FILE", "write this file instead, which must not exist"},
       {"molecules-per-unit", "N", "scale the model to counts: N molecules make one unit of its amounts"}}};
  const std::optional<Arguments> arguments = parse_arguments(usage, words);
  if (!arguments) return kExitDone;
  std::optional<Snippet> scale;
  if (const auto text = arguments->value("molecules-per-unit")) scale = whole_text(*text, "--molecules-per-unit");
  const std::string yaml = SbmlFile(arguments->operands[0], scale).yaml();
  if (const std::optional<std::string> file = arguments->value("output")) {
    write_new_file(*file, yaml);
    print(fmt::format("wrote {}; set its 'time', and to run it: mcsim run {}\n", *file, shell_quoted(*file)));
  } else {
    print_data(yaml);
  }
  return kExitDone;
}

}  // namespace mcsim::cli
