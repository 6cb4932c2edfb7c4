#include <fmt/core.h>

#include <filesystem>

#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "base/readable.hpp"
#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "models/read/library.hpp"

namespace mcsim::cli {
namespace {

const LibraryModel& require_library_model(const std::string& name) {
  if (const LibraryModel* model = find_library_model(name)) return *model;
  std::vector<std::string> names;
  for (const LibraryModel& model : library_models()) names.emplace_back(model.name);
  const std::string hint = did_you_mean(name, names);
  throw InputError({}, fmt::format("the library has no model '{}'", excerpt(name)),
                   hint.empty() ? "'mcsim models' lists them" : hint);
}

}  // namespace

int init_command(const std::vector<std::string>& words) {
  const Usage usage = {"init",
                       "NAME",
                       "Writes NAME.yaml, a commented copy of a library model to edit. It never overwrites a file.\n"
                       "'mcsim models' lists the names.",
                       {{"output,o", "FILE", "write this file instead"}}};
  const std::optional<Arguments> arguments = parse_arguments(usage, words);
  if (!arguments) return kExitDone;
  const LibraryModel& model = require_library_model(arguments->operands[0]);
  const std::string file = arguments->value("output").value_or(std::string(model.name) + ".yaml");
  write_new_file(
      file,
      fmt::format("# A copy of the library model '{}'. Edit it, and run it with 'mcsim run'.\n"
                  "# '--set name=value' changes a parameter for one run, and '--paths 1e7' the number of paths.\n"
                  "# An 'sde' needs only 'time: {{end: T}}': mcsim chooses the steps. Give 'steps' for dates.\n{}",
                  model.name, model.text));
  for (const LibraryFile& data : library_files()) {
    if (!data.name.starts_with(std::string(model.name) + ".")) continue;
    const std::string path = (std::filesystem::path(file).parent_path() / data.name).string();
    const bool is_there = std::filesystem::exists(path);
    if (!is_there) write_new_file(path, data.text);
    print(fmt::format("{} the data file {}\n", is_there ? "kept" : "wrote", path));
  }
  print(fmt::format("wrote {}; to run it: mcsim run {}\n", file, shell_quoted(file)));
  return kExitDone;
}

}  // namespace mcsim::cli
