#include "base/readable.hpp"
#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "models/read/library.hpp"

namespace mcsim::cli {

int models_command(const std::vector<std::string>& words) {
  const Usage usage = {
      "models", "", "Lists the library models. 'use: NAME' builds on one, and 'mcsim init NAME' copies it.", {}};
  if (!parse_arguments(usage, words)) return kExitDone;
  std::vector<std::vector<std::string>> rows;
  for (const LibraryModel& model : library_models())
    rows.push_back({std::string(model.name), std::string(model.description)});
  print(aligned(rows, 2));
  return kExitDone;
}

}  // namespace mcsim::cli
