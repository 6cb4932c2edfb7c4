// Runs the mcsim program as a user does, from a shell in a folder of its own.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

#include "tests/support/catch.hpp"

namespace mcsim::test {

using Json = nlohmann::ordered_json;

inline std::string read_text(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

inline bool holds(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// The part of a result file that is the same on every machine.
inline Json reproducible(const std::string& text) {
  Json json = Json::parse(text);
  json.erase("execution");
  return json;
}

struct Exit {
  int status = 0;
  std::string out, err;
};

class Folder {
 public:
  Folder() {
    std::string name = std::filesystem::temp_directory_path() / "mcsim-test-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    root_ = name;
    std::filesystem::create_directory(path(""));
    write("walk.yaml",
          "parameters: {sd: 1}\ninputs:\n  drift: uniform()\nstate: {x: 0}\nstep: x += drift + normal(0, sd)\n"
          "time: {steps: 3}\noutputs: {x: x}\nrun: {paths: 20011, seed: 5, backend: cpu}\n");
  }
  Folder(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  std::filesystem::path path(const std::string& name) const { return root_ / "work" / name; }
  void write(const std::string& name, const std::string& text) const { std::ofstream(path(name)) << text; }
  std::string read(const std::string& name) const { return read_text(path(name)); }
  std::ptrdiff_t count_files() const { return std::distance(std::filesystem::directory_iterator(path("")), {}); }

  /// The shell's words to run a line here, with `mcsim` on the PATH.
  std::string script(const std::string& line) const {
    return "cd '" + path("").string() + "'; PATH='" + std::filesystem::path(MCSIM_PROGRAM).parent_path().string() +
           "':$PATH; " + line;
  }

  Exit shell(const std::string& line) const {
    const int status = std::system(script("(" + line + ") >../out 2>../err").c_str());
    return {WEXITSTATUS(status), read("../out"), read("../err")};
  }

  /// Of a line that must succeed.
  std::string output(const std::string& line) const {
    const Exit exit = shell(line);
    INFO(line << "\n" << exit.err);
    REQUIRE(exit.status == 0);
    return exit.out;
  }

  void check_refused(const std::string& line, int status, std::string_view mention) const {
    const Exit exit = shell(line);
    INFO(line << "\n" << exit.err);
    CHECK(exit.status == status);
    CHECK(holds(exit.err, mention));
    CHECK(exit.out.empty());
  }

 private:
  std::filesystem::path root_;
};

}  // namespace mcsim::test
