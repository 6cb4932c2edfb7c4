#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

constexpr const char* kTrackedWalk =
    "parameters: {sd: 1}\nstate: {x: 0}\nstep: x += 1 + normal(0, sd)\ntime: {steps: 3}\n"
    "outputs:\n  end: x\n  track: {value: x, at: [1, 2, 3]}\nrun: {paths: 20000, seed: 5, backend: cpu, threads: 1}\n";

}  // namespace

TEST_CASE("report gives a stored result in the forms that its run gave") {
  const Folder folder;
  folder.write("sweep.yaml", "use: walk.yaml\nsweep: {grid: {sd: [-1, 1, 2]}}\n");
  for (const std::string name : {"every_part.yaml", "kept.yaml", "rich.yaml", "levels.yaml"}) {
    folder.write(name, read_text("tests/cli/stored/" + name));
  }
  folder.write("long.yaml",
               "parameters: {v: 'linspace(0, 1, 1001)', w: 2*v}\noutputs: {y: 'empirical(v) + w[1]'}\n"
               "sweep: {points: [{v: 'linspace(0, 2, 1001)'}, {v: [1, 2]}]}\nrun: {paths: 100}\n");
  folder.write("huge.yaml",
               "outputs: {y: {value: '1.7e308 * (2*bernoulli(0.5) - 1)', histogram: true}}\nrun: {paths: 3}\n");
  for (const std::string command :
       {"run walk.yaml", "importance walk.yaml", "run sweep.yaml", "run every_part.yaml", "importance every_part.yaml",
        "run kept.yaml", "run kept.yaml --backend reference", "run kept.yaml --paths 1", "run rich.yaml --step-bias",
        "run rich.yaml --step-bias --set sd=1 --set cap=inf --set weights=[1]", "run levels.yaml",
        "run levels.yaml --set s=1", "run long.yaml", "run huge.yaml"}) {
    CAPTURE(command);
    const Exit first = folder.shell("rm -f a.* b.*; mcsim " + command + " -o a.json -o a.csv -o a.html");
    const Exit again = folder.shell("mcsim report a.json -o b.json -o b.csv -o b.html");
    CHECK(again.status == 0);
    CHECK(again.out == first.out);
    CHECK_FALSE(holds(again.err, "digest"));
    CHECK(holds(folder.read("b.html"), "<svg"));
    for (const std::string ending : {".json", ".csv", ".html"})
      CHECK(folder.read("b" + ending) == folder.read("a" + ending));
    CHECK(folder.output("mcsim report a.json --json") == folder.read("a.json"));
  }
}

TEST_CASE("report reads a file with no scenario, and refuses or warns of others") {
  const Folder folder;
  const std::string old = read_text("tests/cli/stored/format-1.json");
  folder.write("old.json", old);
  const Exit exit = folder.shell("mcsim report old.json -o old.html");
  CHECK(exit.status == 0);
  CHECK_FALSE(holds(exit.err, "digest"));
  CHECK(holds(folder.read("old.html"), "--seed 18446744073709551615"));

  const auto write_changed = [&](const char* pointer, const Json& value) {
    Json json = Json::parse(old);
    json[Json::json_pointer(pointer)] = value;
    folder.write("changed.json", json.dump());
  };
  write_changed("/seed", 1);
  CHECK(holds(folder.shell("mcsim report changed.json").err, "the digest does not fit"));
  write_changed("/format", 3);
  folder.check_refused("mcsim report changed.json", 2, "newer mcsim");
  write_changed("/tallies/line/mean", {1});
  folder.check_refused("mcsim report changed.json", 2, "is damaged");
  folder.check_refused("head -c 900 old.json > cut.json; mcsim report cut.json", 2, "is damaged");
  folder.check_refused("mcsim report walk.yaml", 2, "is not a result file");
  folder.check_refused("mcsim report old.json -o old.json", 2, "would overwrite");
}

TEST_CASE("report refuses a sweep whose failed point is damaged") {
  const Folder folder;
  folder.write("sweep.yaml", "use: walk.yaml\nsweep: {grid: {sd: [-1, 1]}}\n");
  const Json sweep = Json::parse(folder.shell("mcsim run sweep.yaml --json").out);
  for (const char* key : {"outputs", "derived"}) {
    Json changed = sweep;
    changed["points"][0][key] = {{"y", 1}};
    folder.write("changed.json", changed.dump());
    folder.check_refused("mcsim report changed.json", 2, "is damaged");
  }
}

TEST_CASE("report shows the bin of a constant near the largest double") {
  const Folder folder;
  folder.write("top.yaml", "outputs: {y: {value: 1.79e308, histogram: true}}\nrun: {paths: 10}\n");
  folder.output("mcsim run top.yaml -o top.html");
  CHECK(holds(folder.read("top.html"), ">1.7e308</text>"));
}

TEST_CASE("A result holds its scenario, the means of its first paths, and its first path") {
  const Folder folder;
  folder.write("track.yaml", kTrackedWalk);
  const auto result = [&](const std::string& options) {
    return Json::parse(folder.output("mcsim run track.yaml --json --set sd=2 " + options));
  };
  const Json execution = result("-o page.html")["execution"];
  CHECK(execution["scenario"]["text"] == kTrackedWalk);
  CHECK(holds(folder.read("page.html"), ">mcsim run track.yaml --seed 5 --set sd=2<"));
  const Json& stage = execution.at("convergence").at("end").at(0);
  CHECK(stage["mean"] == result("--paths " + stage["paths"].dump())["outputs"]["end"]["mean"]);
  CHECK(execution.at("replayed").at("track")["paths"][0]["values"][2] == result("--paths 1")["outputs"]["end"]["mean"]);

  folder.output("for i in 1 2; do mcsim run track.yaml --set sd=2 --shard $i/2 -o $i.shard; done");
  const Json merged = Json::parse(folder.output("mcsim merge 1.shard 2.shard --json"))["execution"];
  CHECK(merged["scenario"]["text"] == kTrackedWalk);
  CHECK(merged["scenario"]["set"] == Json{"sd=2"});
}

TEST_CASE("A sweep's report names the times and the values that were run") {
  const Folder folder;
  folder.write(
      "grid.yaml",
      "parameters: {a: 1, b: 1}\nstate: {x: 0}\nstep: x += a*b*uniform()\ntime: {steps: 9}\nrun: {paths: 200}\n"
      "outputs:\n  water_in_the_tank: {value: x, at: [1, 4], quantiles: [0.25]}\n  moving: {value: x, at: [1, a]}\n"
      "  never: {value: x, given: x < 0}\nsweep: {grid: {a: [3, 5, 7], b: [0.37, 0.61]}}\n");
  CHECK_FALSE(holds(folder.output("mcsim run grid.yaml -o grid.html"), "- +- -"));
  const std::string page = folder.read("grid.html");
  for (const char* text : {"water_in_the_tank at t = 4", "moving at its last time", ">25% quantile<", ">0.37</text>"}) {
    CAPTURE(text);
    CHECK(holds(page, text));
  }
}

TEST_CASE("The table plots a series") {
  const Folder folder;
  folder.write("track.yaml", kTrackedWalk);
  const std::string table = folder.output("mcsim run track.yaml --set sd=0");
  CHECK(holds(table, "mean of track over t\n3.00  |" + std::string(55, ' ') + "*****\n"));
  CHECK(holds(table, "\n1.00  |*****\n"));
}

}  // namespace mcsim::test
