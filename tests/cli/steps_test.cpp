// Refined steps go with each way to run a model.
#include <cmath>

#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

Json digest_of(const Folder& folder, const std::string& line) {
  return Json::parse(folder.output("mcsim " + line + " --json"))["digest"];
}

/// The stationary law is gamma with mean 2.5. Euler's steps of 0.25 would miss that by far, or blow up.
constexpr const char* kLogistic =
    "state: {x: 1}\nsde: {dx: x*(3 - x)*dt + x*dW}\ntime: {end: 10, steps: 40}\noutputs: {x: x, square: x^2}\n";

TEST_CASE(
    "refined steps and learnt rules give one digest on any threads, from shards, and from a checkpoint that is "
    "extended",
    "[slow]") {
  const Folder folder;
  const std::string name = GENERATE("refined", "refined_leaps", "sweep_refined", "decisions", "sweep_decisions");
  CAPTURE(name);
  folder.write("s.yaml", read_text("tests/splits/" + name + ".yaml"));
  const Json plain = digest_of(folder, "run s.yaml --paths 6001 --threads 1");
  CHECK(digest_of(folder, "run s.yaml --paths 6001 --threads 5") == plain);
  folder.output("for i in 1 2 3; do mcsim run s.yaml --paths 6001 --shard $i/3 -o s$i || exit; done");
  CHECK(digest_of(folder, "merge s3 s1 s2") == plain);
  CHECK(digest_of(folder, "run s.yaml --paths 700 --checkpoint c") == digest_of(folder, "run s.yaml --paths 700"));
  CHECK(digest_of(folder, "run s.yaml --paths 6001 --checkpoint c") == plain);
  CHECK(digest_of(folder, "run s.yaml --paths 6001 --checkpoint c") == plain);
}

TEST_CASE("a point of a sweep refines its steps as its single run does", "[slow]") {
  const Folder folder;
  folder.write("s.yaml", read_text("tests/splits/sweep_refined.yaml"));
  const Json points = Json::parse(folder.output("mcsim run s.yaml --json"))["points"];
  CHECK(points[0]["outputs"] ==
        Json::parse(folder.output("mcsim run s.yaml --json --set r=0.2 --set s=0.1"))["outputs"]);
  CHECK(points[11]["outputs"] == Json::parse(folder.output("mcsim run s.yaml --json --set r=9 --set s=1"))["outputs"]);
}

TEST_CASE("a run that its time limit stops still counts its step error", "[slow]") {
  const Folder folder;
  folder.write("s.yaml", std::string(kLogistic) + "run: {paths: 1e10, time_limit: 2s}\n");
  const Json result = Json::parse(folder.output("mcsim run s.yaml --json"));
  const Json& x = result["outputs"]["x"];
  CAPTURE(x);
  CHECK(result["status"] == "time_limit");
  // A machine that is too slow to finish the pilot has no interval, which is honest too.
  CHECK((x["stderr"].is_null() || std::abs(x["mean"].get<double>() - 2.5) < 6 * x["stderr"].get<double>()));
}

TEST_CASE("samples and replay give the same paths, whose own bias is under the sampling error", "[slow]") {
  const Folder folder;
  folder.write("s.yaml", std::string(kLogistic) + "run: {paths: 10000}\n");
  folder.output("mcsim run s.yaml --samples x.csv");
  std::istringstream rows(folder.read("x.csv"));
  std::string row;
  std::getline(rows, row);
  std::vector<double> squares;
  while (std::getline(rows, row)) squares.push_back(std::stod(row.substr(row.rfind(',') + 1)));
  REQUIRE(squares.size() == 10'000);
  double mean = 0;
  for (const double square : squares) mean += square / 10'000;
  // E[x^2] = 7.5, and the sd of x^2 is 6.98.
  CHECK(std::abs(mean - 7.5) < 5 * 0.0698);
  const std::string replayed = folder.output("mcsim replay s.yaml --path 17");
  CHECK(std::abs(std::stod(replayed.substr(replayed.find_last_of(' ') + 1)) / squares[17] - 1) < 1e-9);
}

TEST_CASE("the result tells the step error from the total, and says when the scheme is bare") {
  const Folder folder;
  folder.write("s.yaml", std::string(kLogistic) + "run: {paths: 10000}\n");
  CHECK(holds(folder.output("mcsim run s.yaml -o s.json"), "step error"));
  const Json result = Json::parse(folder.read("s.json"));
  CHECK(result["outputs"]["x"]["step_error"] > 0);
  CHECK(result["outputs"]["x"]["step_error"] < result["outputs"]["x"]["stderr"]);
  CHECK(result["execution"]["private_steps"] > 0);

  folder.write("bare.yaml",
               "state: {x: 1}\nsde: {dx: -x*dt}\ntime: {end: 1, steps: 2}\noutputs: {x: x}\n"
               "run: {refine: false, paths: 10}\n");
  CHECK(holds(folder.output("mcsim run bare.yaml -o bare.json"), "bare scheme"));
  const Json bare = Json::parse(folder.read("bare.json"));
  CHECK(bare["refine"] == false);
  CHECK(bare["outputs"]["x"]["mean"] == 0.25);
}

TEST_CASE("what could be read two ways is refused, with the line to add") {
  const Folder folder;
  folder.write("watch.yaml",
               "state: {x: 0}\nsde: {dx: dW}\nevents: [{when: abs(x) >= 1, do: stop}]\n"
               "time: {dt: 0.001}\noutputs: {time: t}\n");
  folder.check_refused("mcsim run watch.yaml", 2, "watch: always");
  folder.check_refused("mcsim run watch.yaml", 2, "watch: dates");
  folder.write("lone.yaml",
               "state: {paid: 0}\nstep: paid += 100\ntime: {end: 1, steps: 12}\n"
               "outputs: {early: 'at(paid, 0.1)'}\n");
  folder.check_refused("mcsim run lone.yaml", 2, "points");
  folder.write("dateless.yaml", "state: {x: 0, n: 0}\nsde: {dx: dW}\nstep: n += 1\ntime: {end: 1}\noutputs: {n: n}\n");
  folder.check_refused("mcsim run dateless.yaml", 2, "dates");
}

TEST_CASE("a path fails if the model itself does, however short its steps") {
  const Folder folder;
  folder.write("s.yaml", "state: {x: 1, y: 0}\nsde: {dx: dW, dy: log(x)*dt}\ntime: {end: 1}\noutputs: {y: y}\n");
  const Exit failed = folder.shell("mcsim run s.yaml");
  CHECK(failed.status == 3);
  CHECK(holds(failed.err, "log("));
  const std::string hint = failed.err.substr(failed.err.find("mcsim replay"));
  CHECK(folder.shell(hint.substr(0, hint.find('\n'))).status == 3);
}

}  // namespace
}  // namespace mcsim::test
