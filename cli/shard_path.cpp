#include "cli/shard_path.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "base/diagnostic.hpp"
#include "base/files.hpp"

namespace mcsim::cli {

std::string shard_path(const Arguments& arguments, const std::vector<std::string>& inputs) {
  if (arguments.has("samples")) {
    throw InputError({}, "--shard cannot go with --samples: a shard holds totals, and none of the paths' own values");
  }
  if (arguments.has("json")) {
    throw InputError({}, "--shard cannot go with --json: a shard has no result of its own", "give it to 'mcsim merge'");
  }
  const std::vector<std::string> paths = arguments.values("output");
  if (paths.size() != 1 || paths[0].empty())
    throw InputError({}, "--shard needs one -o FILE, which 'mcsim merge' will read");
  for (const std::string& input : inputs) {
    if (is_same_file(paths[0], input)) {
      throw InputError({}, fmt::format("-o '{}' would overwrite '{}', which this run reads", paths[0], input));
    }
  }
  std::string first_line;
  std::error_code unknown;
  if (std::filesystem::is_regular_file(paths[0], unknown)) std::getline(std::ifstream(paths[0]), first_line);
  if (!first_line.empty() && first_line != "mcsim shard" && first_line != "mcsim sweep shard") {
    throw InputError({}, fmt::format("-o '{}' would overwrite a file that is not a shard", paths[0]),
                     "remove it, or choose another name");
  }
  check_writable(paths[0]);
  return paths[0];
}

}  // namespace mcsim::cli
