#include <algorithm>
#include <cstring>

#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

std::string line_of(const std::string& text, int number) {
  std::istringstream lines(text);
  std::string line;
  for (int i = 0; i <= number; ++i) std::getline(lines, line);
  return line;
}

std::string cell_of(const std::string& line, int number) {
  std::istringstream cells(line);
  std::string cell;
  for (int i = 0; i <= number; ++i) std::getline(cells, cell, ',');
  return cell;
}

TEST_CASE("samples, replay and a failure agree on each path's number") {
  const std::string sampling = GENERATE("random", "antithetic", "sobol", "latin_hypercube");
  CAPTURE(sampling);
  const Folder folder;
  folder.write("a.yaml", "parameters: {c: 9}\ninputs: {z: normal()}\noutputs: {z: sqrt(z + c)}\nrun: {sampling: " +
                             sampling + "}");
  const std::string run = "mcsim run a.yaml --paths 4096 --backend cpu --json";
  CHECK(reproducible(folder.output(run + " --samples one.csv --threads 1")) == reproducible(folder.output(run)));
  folder.output(run + " --samples many.csv --threads 3 && " + run + " --samples a.npy");
  const std::string csv = folder.read("one.csv");
  CHECK(csv == folder.read("many.csv"));
  CHECK(line_of(csv, 0) == R"("path","z","z_")");

  const std::string row = line_of(csv, 1 + 1235);
  CHECK(cell_of(row, 0) == "1235");
  CHECK(line_of(folder.output("mcsim replay a.yaml --paths 4096 --path 1235 --csv"), 1) ==
        cell_of(row, 2) + "," + cell_of(row, 1));
  const std::string npy = folder.read("a.npy");
  CHECK(holds(npy, " 4096,)}"));
  double stored = 0;
  std::memcpy(&stored, &npy.at(npy.size() - std::size_t{24} * (4096 - 1235) + 8), sizeof stored);
  CHECK(stored == std::stod(cell_of(row, 1)));

  int lowest = 0;
  while (std::stod(cell_of(line_of(csv, 1 + lowest), 2)) >= -2.5) ++lowest;
  const Exit failed = folder.shell(run + " --set c=2.5");
  CHECK(holds(failed.err, "path " + std::to_string(lowest) + " failed"));
  const Exit replayed = folder.shell(line_of(failed.err.substr(failed.err.find("mcsim replay")), 0));
  CHECK(replayed.status == 3);
  CHECK(holds(replayed.err, line_of(failed.err, 0)));
}

TEST_CASE("each further estimate is in the result file, the CSV and the table") {
  const Folder folder;
  folder.write("a.yaml",
               "parameters: {m: 1}\nstate: {x: 0}\nsde: {dx: m*dt + dW}\ntime: {end: 1, steps: 2}\noutputs:\n"
               "  x: {value: x, quantiles: [0.5], tail_means: [0.5], histogram: {range: [1, 9], bins: 2}}\n"
               "derived: {v: var(x)}\nsensitivities: [m]\nrun: {paths: 1000, sampling: antithetic, refine: false}");
  const std::string table = folder.output("mcsim run a.yaml --step-bias -o a.json -o a.csv");
  for (const char* part : {"quantile 0.5", "tail mean 0.5", "[5, 9)", "pathwise", "derived", "step error", "gain"}) {
    CHECK(holds(table, part));
  }
  Json result = Json::parse(folder.read("a.json"));
  Json& x = result["outputs"]["x"];
  CHECK(x["histogram"]["edges"] == Json({1, 5, 9}));
  CHECK(x["histogram"]["below"] == 500);
  CHECK(x["sensitivities"]["m"]["mean"] == 1);
  const std::string csv = folder.read("a.csv");
  CHECK(holds(csv, "quantile,\"x\",,1000," + x["quantiles"][0]["value"].dump() + ",,"));
  CHECK(holds(csv, "derived,\"v\",,1000," + result["derived"]["v"]["mean"].dump()));
  CHECK(std::ranges::count(csv, ',') == 15 * std::ranges::count(csv, '\n'));
}

TEST_CASE("a fault in the samples' file loses neither the old file nor the result") {
  const Folder folder;
  folder.check_refused("mcsim run walk.yaml --samples a.txt", 2, ".csv or .npy");
  folder.check_refused("mcsim run walk.yaml --samples a.csv -o ./a.csv", 2, "both");
  folder.write("a.npy", "old");
  const Exit exit = folder.shell("(ulimit -f 0; mcsim run walk.yaml --samples a.npy 2>&1; echo status $?) | cat");
  CHECK(holds(exit.out, "cannot write 'a.npy'"));
  CHECK(holds(exit.out, "20,011 paths"));
  CHECK(holds(exit.out, "status 3"));
  CHECK(folder.read("a.npy") == "old");
  CHECK(folder.count_files() == 2);
}

TEST_CASE("only a missed precision makes a short run's status 1") {
  const Folder folder;
  const std::string precise = "outputs: {x: {value: normal(), precision: {abs: 1e-9}}}\n";
  const std::string limit = "run: {paths: 1e13, time_limit: 0.05s, backend: cpu}";
  for (const auto& [text, status, name] : {std::tuple{precise + "run: {paths: 5000}", 1, "not_converged"},
                                           {precise + limit, 1, "time_limit"},
                                           {"outputs: {x: normal()}\n" + limit, 0, "time_limit"}}) {
    folder.write("a.yaml", text);
    const Exit exit = folder.shell("mcsim run a.yaml --json");
    CHECK(exit.status == status);
    CHECK(Json::parse(exit.out)["status"] == name);
    CHECK(holds(exit.err, "did not reach its precision") == (status == 1));
  }
}

}  // namespace
}  // namespace mcsim::test
