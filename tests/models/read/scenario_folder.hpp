// A temporary folder for a scenario and the files that it names.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::test {

class ScenarioFolder {
 public:
  ScenarioFolder() {
    std::string name = (std::filesystem::temp_directory_path() / "mcsim-read-XXXXXX").string();
    REQUIRE(mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  ~ScenarioFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name) << text;
    return path_ / name;
  }
  Model operator()(const std::string& text) const { return read_model(write("top.yaml", text)); }

 private:
  std::filesystem::path path_;
};

inline std::vector<double> values_of(const Numbers& numbers) {
  return numbers.data ? *numbers.data->values : std::vector<double>{};
}

}  // namespace mcsim::test
