// The files that -o and --samples name.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/sink.hpp"
#include "cli/arguments.hpp"
#include "engine/report/text/sample_file.hpp"
#include "engine/result/findings.hpp"

namespace mcsim::cli {

inline constexpr Option kOutputOption = {"output,o", "FILE",
                                         "write an .html report, or a .json or .csv file; may be repeated", true};

class ResultFiles {
 public:
  /// Throws InputError unless each path has a known extension, can be written, and is none of the inputs.
  ResultFiles(const std::vector<std::string>& paths, const std::optional<std::string>& samples,
              const std::vector<std::string>& inputs);

  /// Returns null if no samples were asked for.
  SampleSink* samples() const { return samples_.get(); }

  /// Tries each file, and reports those that fail, the samples included. Returns false if any did.
  bool write(FindingsView findings, const TextSource& json) const;

 private:
  enum class Format { Json, Csv, Html };
  struct File {
    std::string path;
    Format format;
  };

  std::vector<File> files_;
  std::unique_ptr<SampleFile> samples_;
};

}  // namespace mcsim::cli
