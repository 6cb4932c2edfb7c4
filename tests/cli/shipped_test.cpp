// Every command on every shipped scenario. tests/scenarios checks their numbers, so a few paths are enough here.
#include <filesystem>
#include <string>

#include "tests/cli/program.hpp"
#include "tests/scenarios/files.hpp"

namespace mcsim::test {
namespace {

TEST_CASE("every command runs on every shipped scenario", "[slow]") {
  const std::string file =
      GENERATE(from_range(testing::scenarios_under({"configs", "models/library", "bench/scenarios"})));
  const Folder folder;
  // The status is 1 if so few paths miss a precision, or fail a check.
  const auto mcsim = [&](const std::string& words) {
    const Exit exit = folder.shell("f='" + std::filesystem::absolute(file).string() + "'; timeout 100 mcsim " + words);
    INFO(file << ": " << words << "\n" << exit.err);
    REQUIRE((exit.status == 0 || (exit.status == 1 && !words.starts_with("re"))));
    return exit.out;
  };
  const std::string few = " \"$f\" --backend cpu --threads 1 --paths 64";
  CHECK(holds(mcsim("check \"$f\" --emit cuda"), "#include"));
  if (file.starts_with("models")) mcsim("init " + std::filesystem::path(file).stem().string());

  const Json result = reproducible(mcsim("run" + few + " --checkpoint kept --json -o run.json -o run.csv"));
  CHECK(reproducible(mcsim("run" + few + " --checkpoint kept --json")) == result);
  CHECK(!mcsim("report run.json -o again.csv -o run.html").empty());
  CHECK(folder.read("again.csv") == folder.read("run.csv"));
  if (!result.contains("points")) mcsim("run" + few + " --samples paths.csv");
  if (!holds(read_text(file), "precision:")) {
    mcsim("run" + few + " --shard 1/2 -o s1");
    mcsim("run" + few + " --shard 2/2 -o s2");
    CHECK(reproducible(mcsim("merge s2 s1 --json")) == result);
  }

  CHECK(holds(mcsim("replay \"$f\" --path 1 --paths 64"), "\noutputs\n"));
  CHECK(holds(mcsim("replay \"$f\" --path 0 --paths 64 --csv"), "\"output "));
  CHECK(holds(mcsim("importance" + few + " -o ranks.json"), "Sobol indices"));
  CHECK(holds(mcsim("report ranks.json -o ranks.html -o ranks.csv"), "Sobol indices"));
  mcsim("validate \"$f\" --backend cpu --threads 1 --paths 8 --junit checks.xml");
  CHECK(holds(folder.read("checks.xml"), "</testsuites>"));
}

}  // namespace
}  // namespace mcsim::test
