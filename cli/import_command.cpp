#include <fmt/core.h>

#include "base/files.hpp"
#include "base/readable.hpp"
#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "models/read/sbml.hpp"

namespace mcsim::cli {

int import_command(const std::vector<std::string>& words) {
  const Usage usage = {"import",
                       "FILE",
                       "Converts a reaction network in SBML Level 2 or 3 to a scenario, and prints it.\n"
                       "To leave the model in its SBML file, write 'use: FILE' in a scenario instead.",
                       {{"output,o", "FILE", "write this file instead, which must not exist"}}};
  const std::optional<Arguments> arguments = parse_arguments(usage, words);
  if (!arguments) return kExitDone;
  const std::string yaml = sbml_to_yaml(arguments->operands[0]);
  if (const std::optional<std::string> file = arguments->value("output")) {
    write_new_file(*file, yaml);
    print(fmt::format("wrote {}; set its 'time', and to run it: mcsim run {}\n", *file, shell_quoted(*file)));
  } else {
    print_data(yaml);
  }
  return kExitDone;
}

}  // namespace mcsim::cli
