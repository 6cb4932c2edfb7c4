#include <string>

#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

constexpr const char* kWalkFit =
    "use: walk.yaml\noutputs: {size: {value: x*x, at: [1, 2, 3]}}\n"
    "fit: {parameters: {sd: [0.1, 9]}, match: {size: {to: [4.33, 9.33, 15], sd: 0.1}}}\n";

TEST_CASE("fit prints its parameters, and its files hold them", "[fit]") {
  const Folder folder;
  folder.write("m.yaml", kWalkFit);
  const std::string table = folder.output("mcsim fit m.yaml -o m.json -o m.csv -o m.html");
  for (const char* part : {"The fit converged", "data error", "size at 2", "on fresh paths"}) CHECK(holds(table, part));
  const Json result = Json::parse(folder.read("m.json")), sd = result["fit"]["parameters"]["sd"];
  CHECK(sd["value"].get<double>() == Approx(2).margin(4.5 * sd["stderr"].get<double>()));
  CHECK(sd["value"] == result["parameters"]["sd"]);
  CHECK(result["fit"]["iterations"] > 1);
  CHECK(holds(folder.read("m.csv"), "\nfitted,\"sd\","));
  CHECK(holds(folder.read("m.html"), "size against its targets"));
  CHECK(holds(folder.read("m.html"), "mcsim fit m.yaml"));
  CHECK(folder.output("mcsim report m.json -o again.csv") == table);
  CHECK(folder.read("again.csv") == folder.read("m.csv"));
}

TEST_CASE("fit exits with 1 if it fails, and with 2 if it has nothing to do", "[fit]") {
  const Folder folder;
  folder.write("m.yaml", "use: walk.yaml\noutputs: {root: sqrt(x)}\nfit: {parameters: {sd: [0, 9]}, maximize: root}\n");
  const Exit exit = folder.shell("mcsim fit m.yaml -o m.json -o m.html");
  CHECK(exit.status == 1);
  CHECK(holds(exit.out, "met a failing path"));
  CHECK(holds(exit.err, "a path fails at line 2"));
  CHECK(folder.output("mcsim report m.json") == exit.out);
  folder.check_refused("mcsim fit walk.yaml", 2, "no 'fit' section");
}

TEST_CASE("a fit's checkpoint gives the same result again, and refuses another fit", "[fit]") {
  const Folder folder;
  folder.write("m.yaml", kWalkFit);
  const Json plain = reproducible(folder.output("mcsim fit m.yaml --json"));
  for (int i = 0; i < 2; ++i) CHECK(reproducible(folder.output("mcsim fit m.yaml --json --checkpoint kept")) == plain);
  folder.check_refused("mcsim fit m.yaml --checkpoint kept --paths 999", 2, "other paths");
  folder.check_refused("mcsim run m.yaml --checkpoint kept", 2, "fit checkpoint");
  for (const char* change : {"s/9.33/9.34/", "s/0.1, 9/0.2, 9/", "s/sd: 0.1/sd: 0.2/"})
    folder.check_refused("sed '" + std::string(change) + "' m.yaml >n.yaml; mcsim fit n.yaml --checkpoint kept", 2,
                         "kept");
}

}  // namespace
}  // namespace mcsim::test
