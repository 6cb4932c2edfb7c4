// What the commands show of rare events, weights and contributions.
#include <regex>
#include <string>

#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

constexpr const char* kFarWalk = R"(parameters: {level: 12}
state: {x: 0}
step: x += normal()
time: {steps: 4}
outputs:
  "<far>": x > level
  x: {value: x, at: [2, 4], histogram: {bins: 2, range: [0, 24]}}
rare: <far>
run: {paths: 1e4, backend: cpu}
)";

bool matches(const std::string& text, const char* pattern) { return std::regex_search(text, std::regex(pattern)); }

}  // namespace

TEST_CASE("the table and the page show how a rare event was reached, also from a stored result") {
  const Folder folder;
  folder.write("far.yaml", kFarWalk);
  const std::string table = folder.output("mcsim run far.yaml -o r.json -o r.html | tr -s ' '");
  CHECK(matches(table, R"(\n<far> \d\.\d+e-(09|10) \d\.\de-1\d )"));
  CHECK(matches(table, R"(effective sample size gain\n<far> importance sampling 1 [\d,]+ \d\S*\n)"));
  CHECK(matches(table, R"(weighted share\n[^]*\n\[12, 24\) \d\.?\d*e-(09|10)\n)"));
  CHECK(folder.output("mcsim report r.json | tr -s ' '") == table);

  const std::string page = folder.read("r.html");
  CHECK((holds(page, "Rare event") && holds(page, "importance sampling") && holds(page, "weighted share in a bin")));
  CHECK_FALSE(holds(page, "<far>"));
  CHECK_FALSE(Json::parse(folder.read("r.json"))["execution"].contains("replayed"));
  CHECK(holds(folder.output("mcsim check far.yaml"), ": ok"));
}

TEST_CASE("the table shows the largest contributions, and the CSV all of them") {
  const Folder folder;
  folder.write("parts.yaml", R"yaml(inputs: {x: "exponential(rate=1/(1 + range(30))^2)"}
outputs: {loss: {value: sum(x), tail_means: [0.9], contributions: x}}
run: {paths: 2e4, backend: cpu}
)yaml");
  const std::string table = folder.output("mcsim run parts.yaml -o r.csv -o r.html | tr -s ' '");
  CHECK(matches(table, R"(loss, tail mean 0.9: element contribution 95% interval share\n29 )"));
  CHECK(holds(table, "(21 of 30 elements, the largest;"));
  CHECK(matches(folder.read("r.csv"), R"(\ncontribution,"loss",.*,"0.9:0"\n)"));
  CHECK(holds(folder.read("r.html"), "Contributions"));
}

TEST_CASE("a sweep says at which points a rare event was not found") {
  const Folder folder;
  folder.write("sweep.yaml", R"(parameters: {level: 6}
inputs: {x: normal()}
outputs: {far: x > level}
rare: far
run: {paths: 1e4, backend: cpu}
sweep: {grid: {level: [6, 100]}}
)");
  const std::string table = folder.output("mcsim run sweep.yaml | tr -s ' '");
  CHECK(matches(table, R"(\n0 6 \d\.\d+e-(09|10) \+- \S+\n1 100 not found\n)"));
}

TEST_CASE("a replay shows the path's weight, and says if the path is one of many copies") {
  const Folder folder;
  folder.write("own.yaml", "inputs: {u: uniform()}\nweight: 0.25\noutputs: {weight: 2}\n");
  CHECK(holds(folder.output("mcsim replay own.yaml --path 1"), "  weight  2\n\nweight 0.25\n"));
  CHECK(
      matches(folder.output("mcsim replay own.yaml --path 1 --csv"), R"("output weight","path weight"\n.*,2,0.25\n)"));
  folder.write("queue.yaml", R"(state: {X: 0}
reactions: {comes: {equation: 0 -> X, mass_action: 1}, goes: {equation: X -> 0, mass_action: 1}}
time: {end: 2}
outputs: {full: ever(X >= 7)}
rare: full
)");
  CHECK(matches(folder.output("mcsim replay queue.yaml --path 1"), R"(one picked from many copies[^]*\nweight \d)"));
  folder.check_refused("mcsim replay queue.yaml --path 1 --level 1", 2, "picks its own steps");
}

TEST_CASE("the reference back end says that it runs plain paths under rare") {
  const Folder folder;
  folder.write("far.yaml", kFarWalk);
  const Json result = Json::parse(folder.output("mcsim run far.yaml --backend reference --json"));
  CHECK(holds(result["warnings"].dump(), "leaves out 'rare' and runs plain paths"));
  CHECK(result["outputs"]["<far>"]["stderr"].is_null());
  CHECK_FALSE(result.contains("rare"));
}

TEST_CASE("a table's end is found where only the paths to a rare event go") {
  const Folder folder;
  folder.write("table.yaml", R"yaml(tables: {f: {x: [-6, 6], y: [0, 1]}}
inputs: {x: normal()}
outputs: {far: x > 7, y: f(x)}
rare: far
run: {paths: 1e4, backend: cpu}
)yaml");
  CHECK(holds(folder.output("mcsim run table.yaml --json"), "is read past its ends"));
}

}  // namespace mcsim::test
