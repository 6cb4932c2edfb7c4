// The files that -o and --samples name.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/run/report.hpp"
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
  template <class AnyResult>
  bool write(const AnyResult& result) const {
    return write_rendered([&](bool is_json) { return is_json ? to_json(result) : to_csv(result); });
  }

 private:
  struct File {
    std::string path;
    bool is_json;
  };
  bool write_rendered(const std::function<std::string(bool is_json)>& render) const;

  std::vector<File> files_;
  std::unique_ptr<SampleFile> samples_;
};

}  // namespace mcsim::cli
