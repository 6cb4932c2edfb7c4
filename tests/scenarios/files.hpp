// The scenario files that the project ships. Tests run from the repository's root.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace mcsim::testing {

inline std::vector<std::string> scenarios_under(std::initializer_list<const char*> folders) {
  std::vector<std::string> files;
  for (const char* folder : folders) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (entry.path().extension() == ".yaml") files.push_back(entry.path().string());
    }
  }
  std::ranges::sort(files);
  return files;
}

inline std::vector<std::string> shipped_scenarios() {
  return scenarios_under(
      {"configs", "models/library", "bench/scenarios", "validation/suites", "tests/scenarios/independent"});
}

inline std::string content_of(const std::string& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace mcsim::testing
