#include "cli/result_files.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "engine/run/files.hpp"
#include "engine/run/report.hpp"
#include "models/syntax/text.hpp"

namespace mcsim::cli {

ResultFiles::ResultFiles(const std::vector<std::string>& paths, const std::vector<std::string>& inputs) {
  for (const std::string& path : paths) {
    for (const std::string& input : inputs) {
      if (is_same_file(path, input)) {
        throw InputError({}, fmt::format("-o '{}' would overwrite '{}', which this run reads", path, input));
      }
    }
    const std::u32string name = folded_case(path);
    if (!name.ends_with(U".json") && !name.ends_with(U".csv")) {
      throw InputError({}, fmt::format("-o '{}' must end in .json or .csv", path),
                       path == "-" ? "--json prints the result file" : "");
    }
    check_writable(path);
    files_.push_back({path, name.ends_with(U".json") ? to_json : to_csv});
  }
}

bool ResultFiles::write(const Result& result) const {
  bool all_written = true;
  for (const File& file : files_) {
    try {
      write_file(file.path, file.render(result));
    } catch (const std::exception&) {
      report_exception();
      all_written = false;
    }
  }
  return all_written;
}

}  // namespace mcsim::cli
