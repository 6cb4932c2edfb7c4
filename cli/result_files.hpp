// The files that -o and --samples name.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/run/sample_file.hpp"

namespace mcsim::cli {

class ResultFiles {
 public:
  /// Throws InputError unless each path has a known extension, can be written, and is none of the inputs.
  ResultFiles(const std::vector<std::string>& paths, const std::optional<std::string>& samples,
              const std::vector<std::string>& inputs);

  /// Null if no samples were asked for.
  SampleSink* samples() const { return samples_.get(); }

  /// Tries each file, and reports those that fail, the samples included. False if any did.
  bool write(const Result& result) const;

 private:
  struct File {
    std::string path;
    std::string (*render)(const Result&);
  };
  std::vector<File> files_;
  std::unique_ptr<SampleFile> samples_;
};

}  // namespace mcsim::cli
