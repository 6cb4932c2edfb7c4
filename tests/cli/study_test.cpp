#include <random>

#include "tests/cli/signals.hpp"

namespace mcsim::test {
namespace {

std::string stored_sweep_file(const std::string& name) { return read_text("tests/cli/stored/" + name); }

Json digest_of_line(const Folder& folder, const std::string& line) {
  return Json::parse(folder.output(line))["digest"];
}

}  // namespace

TEST_CASE("a sweep's points equal single runs, on any threads") {
  const Folder folder;
  folder.write("s.yaml", stored_sweep_file("sweep.yaml"));
  const Json sweep = reproducible(folder.output("mcsim run s.yaml --json --threads 3 -o s.csv"));
  CHECK(sweep == reproducible(folder.output("mcsim run s.yaml --json --threads 1")));
  CHECK(sweep["parameters"] == Json{{"shift", 1}});
  REQUIRE(sweep["points"].size() == 4);
  const Json single = Json::parse(folder.output("mcsim run s.yaml --json --set sd=2 --set n=3"));
  for (const char* key : {"parameters", "outputs", "tallies"}) CHECK(sweep["points"][3][key] == single.at(key));
  CHECK(folder.read("s.csv").starts_with("point,parameters.sd,n,kind,name,t,count,mean,"));
  CHECK(holds(folder.read("s.csv"), "\n3,2,3,output,\"x\",,500," + single["outputs"]["x"]["mean"].dump()));
  CHECK(holds(folder.output("mcsim run s.yaml --set n=2"), "2 points"));
  CHECK(holds(folder.output("mcsim check s.yaml"), "a sweep of 4 points"));
  CHECK(holds(folder.shell("mcsim replay s.yaml --path 0").err, "base parameters"));
  folder.check_refused("mcsim run s.yaml --samples x.csv", 2, "cannot go with a sweep");
}

TEST_CASE("a sweep takes its points from a spreadsheet, and goes on past those that fail") {
  const Folder folder;
  folder.write("s.yaml",
               "parameters: {mean: 1, sd: 1, root: sqrt(sd)}\noutputs:\n  x: log(mean + uniform()) + normal(0, sd)\n"
               "sweep: {points: cases.csv}\nrun: {paths: 100}\n");
  folder.write("cases.csv", "\xEF\xBB\xBFSD;mean\r\n-1;1\r\n1;-2\r\n0,5;2\r\n;\r\n");
  const Exit exit = folder.shell("mcsim run s.yaml --json -o s.csv");
  CHECK(exit.status == 3);
  const Json sweep = Json::parse(exit.out);
  CHECK(sweep["failed_points"] == 2);
  CHECK(sweep["points"][1]["error"].get<std::string>().starts_with("line 3: path 0 failed"));
  CHECK(sweep["points"][0]["error"].get<std::string>().starts_with("line 1: "));
  CHECK(sweep["points"][2]["parameters"]["sd"] == 0.5);
  CHECK(holds(exit.err, "mcsim replay s.yaml --path 0 --set sd=1 --set mean=-2"));
  CHECK(folder.read("s.csv").starts_with("point,parameters.sd,parameters.mean,kind,"));
  folder.check_refused("mcsim run s.yaml -o cases.csv", 2, "would overwrite");
  folder.write("cases.csv", "sd,maen\n1,2\n");
  folder.check_refused("mcsim run s.yaml", 2, "did you mean 'mean'?");
}

TEST_CASE("a sweep's shards and checkpoints give the digest of the plain run, and those of format 1 still open") {
  const Folder folder;
  folder.write("s.yaml", stored_sweep_file("sweep.yaml"));
  const Json plain = digest_of_line(folder, "mcsim run s.yaml --json");
  folder.output("for i in 1 2 3; do mcsim run s.yaml --shard $i/3 -o $i || exit; done");
  CHECK(digest_of_line(folder, "mcsim merge 3 1 2 --json") == plain);
  folder.check_refused("mcsim merge 3 1", 2, "shard 2/3 is missing");
  folder.check_refused("mcsim merge 3 1 2 1", 2, "shard 1/3 is repeated");
  folder.check_refused("mcsim run s.yaml --set shift=2 --shard 2/3 -q -o x; mcsim merge 1 x 3", 2, "another model");

  folder.write("2", stored_sweep_file("sweep-format-1-2of3.shard"));
  folder.check_refused("mcsim merge 2 3 1", 2, "run all shards with one release");
  folder.write("1", stored_sweep_file("sweep-format-1-1of3.shard"));
  folder.write("3", stored_sweep_file("sweep-format-1-3of3.shard"));
  CHECK(digest_of_line(folder, "mcsim merge 2 3 1 --json") == plain);
  folder.write("c", stored_sweep_file("sweep-format-1.checkpoint"));
  folder.check_refused("mcsim run s.yaml --checkpoint c --seed 1", 2, "seed");
  CHECK(holds(folder.shell("mcsim run s.yaml --checkpoint c").err, "holds 4 points"));
  CHECK(digest_of_line(folder, "mcsim run s.yaml --checkpoint c --json") == plain);
  const Exit with_tally = folder.shell("mcsim run s.yaml --checkpoint c --json --paths 700");
  CHECK(with_tally.status == 2);
  CHECK(Json::parse(with_tally.out)["digest"] == plain);

  folder.write("s.yaml", stored_sweep_file("untallied-sweep.yaml"));
  folder.write("c", stored_sweep_file("untallied-sweep-format-1.checkpoint"));
  folder.check_refused("mcsim run s.yaml --checkpoint c --paths 400", 2, "500 paths a point");
  const std::string more = "mcsim run s.yaml --json --paths 700";
  CHECK(digest_of_line(folder, more + " --checkpoint c") == digest_of_line(folder, more));
}

TEST_CASE("a sweep's table shows the interval where the standard error misleads") {
  const Folder folder;
  folder.write("s.yaml", "parameters: {a: 1}\noutputs: {y: uniform()^(-1/a)}\nsweep: {grid: {a: [0.8, 9]}}\n");
  const std::string table = folder.output("mcsim run s.yaml --paths 10000");
  CHECK(holds(table, ", -]"));
  CHECK(holds(table, " +- 0.001"));
}

TEST_CASE("a sweep with a precision goes on from its checkpoint when its cap is lifted") {
  const Folder folder;
  folder.write("s.yaml",
               "parameters: {a: 1}\noutputs: {y: {value: a + uniform(), precision: {abs: 2e-4}}}\n"
               "sweep: {grid: {a: [1, 2]}}\n");
  CHECK(folder.shell("mcsim run s.yaml --paths 1e6 --checkpoint c").status == 1);
  CHECK(digest_of_line(folder, "mcsim run s.yaml --checkpoint c --json") ==
        digest_of_line(folder, "mcsim run s.yaml --json"));
  folder.check_refused("mcsim run s.yaml --paths 1e6 --checkpoint c", 2, "cannot go back to fewer");
  folder.check_refused("mcsim run s.yaml --set a=1 --checkpoint c", 2, "not a checkpoint of a plain run");
}

TEST_CASE("a sweep's damaged or foreign files and a full disk lose nothing that is stored") {
  const Folder folder;
  folder.write("s.yaml", stored_sweep_file("sweep.yaml"));
  folder.output(
      "r='mcsim run s.yaml'; $r --checkpoint c && $r --shard 1/2 -o 1 && $r --shard 2/2 -o 2 &&"
      "$r --set shift=2 --checkpoint other && mcsim run walk.yaml --checkpoint single && head -c 900 c >cut &&"
      "head -c 900 2 >2cut");
  const auto stored = [&] { return folder.output("cat c 1 2 other single cut 2cut; ls -A"); };
  const std::string before = stored();
  const std::pair<std::string, const char*> files[] = {{"cut", "cut: the file is truncated"},
                                                       {"other", "another model"},
                                                       {"single", "not a sweep checkpoint"},
                                                       {"1", "this is a sweep shard"}};
  for (const auto& [file, mention] : files) folder.check_refused("mcsim run s.yaml --checkpoint " + file, 2, mention);
  folder.check_refused("mcsim merge 1 2cut", 2, "2cut: the file is truncated");
  for (const std::string line : {"run s.yaml --paths 600 --checkpoint c", "run s.yaml --paths 600 --shard 1/2 -o 1",
                                 "run walk.yaml --shard 1/2 -o 1", "merge 1 2 -o merged.csv"}) {
    const std::string out = folder.output("(ulimit -f 0; mcsim " + line + " 2>&1; echo status $?) | cat");
    CAPTURE(line, out);
    CHECK((holds(out, "cannot write") && holds(out, "status 3")));
  }
  CHECK(holds(
      folder.output("(ulimit -f 0; mcsim run s.yaml --paths 600 --checkpoint c --checkpoint-every 1e-6s 2>&1) | cat"),
      "the run goes on"));
  CHECK(stored() == before);
}

TEST_CASE("a sweep that is killed again and again ends with the digest of the plain run", "[slow]") {
  const Folder folder;
  folder.write("base.yaml", stored_sweep_file("sweep.yaml"));
  folder.write("s.yaml", "use: base.yaml\nsweep: {design: sobol, size: 200, ranges: {sd: [1, 2]}}\n");
  const std::string line = "mcsim run s.yaml --json --threads 1";
  std::mt19937 moments(7);
  int kills = 0;
  for (int i = 0; i < 4; ++i) kills += WIFSIGNALED(signal_after_save(folder, line, SIGKILL, moments() % 4000)) ? 1 : 0;
  CHECK(kills > 0);
  CHECK(digest_of_line(folder, line + " --checkpoint kept") == digest_of_line(folder, line));
}

TEST_CASE("the scenarios that the GPU check splits compile") {
  const std::string folder = std::filesystem::absolute("tests/splits");
  CHECK(holds(Folder().output("mcsim check '" + folder + "'/*.yaml"), "a sweep of 200 points"));
}

TEST_CASE("importance prints its indices") {
  const Folder folder;
  const Json x = Json::parse(folder.output("mcsim importance walk.yaml --json --set sd=0"))["outputs"]["x"];
  CHECK(x["total"]["other draws"]["value"] == 0);
  CHECK(x["first_order"]["drift"]["ci"][0] > 0.9);
  CHECK(holds(folder.output("mcsim importance walk.yaml --paths 1000"), "first order"));
  folder.write("fixed.yaml", "outputs: {x: 1}");
  folder.check_refused("mcsim importance fixed.yaml", 2, "draws nothing");
  folder.write("fails.yaml", "outputs: {x: log(normal())}");
  folder.check_refused("mcsim importance fails.yaml", 3, "fails.yaml:1:");
}

}  // namespace mcsim::test
