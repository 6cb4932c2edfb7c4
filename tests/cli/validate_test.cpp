// `mcsim validate` as a user's CI runs it.
#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

/// Each file's name is its outcome.
void write_scenarios(const Folder& folder) {
  const std::string run = "run: {paths: 2000, backend: cpu}\n";
  folder.write("passed.yaml", "outputs:\n  x: {value: uniform(), expect: 0.5}\n" + run);
  folder.write("failed.yaml", "outputs:\n  x: {value: uniform(), expect: 0.6}\n" + run);
  folder.write("broken.yaml", "outputs: {x: nowhere}\n");
  folder.write("nan.yaml", "outputs: {x: sqrt(normal())}\n" + run);
}

}  // namespace

TEST_CASE("validate's exit status is the worst of its files'") {
  const Folder folder;
  write_scenarios(folder);
  const std::pair<const char*, int> cases[] = {{"passed.yaml", 0},
                                               {"failed.yaml passed.yaml", 1},
                                               {"broken.yaml failed.yaml", 2},
                                               {"missing.yaml passed.yaml", 2},
                                               {"nan.yaml broken.yaml", 3}};
  for (const auto& [files, status] : cases) {
    INFO(files);
    CHECK(folder.shell(std::string("mcsim validate ") + files).status == status);
  }
  folder.check_refused("mcsim validate passed.yaml --alpha 5%", 2, "--alpha");
  folder.check_refused("mcsim validate passed.yaml --junit passed.yaml", 2, "would overwrite");
}

TEST_CASE("validate reports every file of a folder as JSON and as JUnit, past a broken one") {
  const Folder folder;
  write_scenarios(folder);
  const Exit exit = folder.shell("rm nan.yaml walk.yaml; mcsim validate . --json --junit report.xml --alpha 0.01");
  CHECK(exit.status == 2);
  CHECK(holds(exit.err, "nowhere"));
  const Json json = Json::parse(exit.out);
  CHECK(json["alpha"] == 0.01);
  CHECK(json["passed"] == false);
  std::string statuses;
  for (const Json& scenario : json["scenarios"]) statuses += scenario["status"].get<std::string>() + " ";
  REQUIRE(statuses == "error failed passed ");
  const Json& check = json["scenarios"][1]["checks"][0];
  CHECK(check["subject"] == "x: mean");
  CHECK(check["expected"] == 0.6);
  CHECK(check["detectable"] < 0.05);

  const std::string xml = folder.read("report.xml");
  for (const char* part : {R"(name="run"><error message=)", R"(failed.yaml" name="expect, x: mean"><failure )",
                           R"(passed.yaml" name="expect, x: mean"><system-out>passed)", "</testsuites>\n"}) {
    INFO(xml);
    CHECK(holds(xml, part));
  }
}

}  // namespace mcsim::test
