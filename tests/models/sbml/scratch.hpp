// A temporary folder for SBML files.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "engine/study/methods.hpp"
#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::test {

class Scratch {
 public:
  Scratch() { REQUIRE(mkdtemp(folder_.data()) != nullptr); }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  /// The file's path.
  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(folder_ + "/" + name, std::ios::binary) << text;
    return folder_ + "/" + name;
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "mcsim-test-XXXXXX";
};

}  // namespace mcsim::test
