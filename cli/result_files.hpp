// The files that -o names.
#pragma once

#include <string>
#include <vector>

#include "engine/run/result.hpp"

namespace mcsim::cli {

class ResultFiles {
 public:
  /// Throws InputError unless each path has a known extension, can be written, and is none of the inputs.
  ResultFiles(const std::vector<std::string>& paths, const std::vector<std::string>& inputs);

  /// Tries each file, and reports those that fail. False if any did.
  bool write(const Result& result) const;

 private:
  struct File {
    std::string path;
    std::string (*render)(const Result&);
  };
  std::vector<File> files_;
};

}  // namespace mcsim::cli
