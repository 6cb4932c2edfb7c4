// What the commands show of decisions and conditional means.
#include <cmath>
#include <cstddef>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

constexpr const char* kOffers = R"(parameters: {cost: 0}
state: {offer: 0, got: 0}
step: offer = uniform()
time: {steps: 3}
decisions:
  "<take>": {every: 1, if: offer > 0.2, do: got = offer - cost*t; stop, maximize: got}
outputs: {got: got}
run: {paths: 4000, training_paths: 2048, dual_paths: 16, backend: cpu}
)";

constexpr const char* kExposure = R"(state: {x: 0}
step: x += normal()
time: {steps: 2}
conditional_means:
  V: {of: x > 0, at: [1]}
outputs:
  owed: {value: V, quantiles: [0.9]}
derived: {twice: 2*mean(owed)}
run: {paths: 4000, training_paths: 2048, backend: cpu}
)";

std::size_t times_in(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::vector<std::vector<std::string>> cells_of_csv(const std::string& csv) {
  std::vector<std::vector<std::string>> rows;
  std::istringstream lines(csv);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line + ",");
    rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
  }
  return rows;
}

}  // namespace

TEST_CASE("the table shows the rule's mean and the dual bound, or that there is none") {
  const Folder folder;
  folder.write("offers.yaml", kOffers);
  Json result = Json::parse(folder.output("mcsim run offers.yaml --json"));
  const auto table_of = [&] {
    folder.write("r.json", result.dump());
    return folder.output("mcsim report r.json | tr -s ' '");
  };
  Json& got = result["outputs"]["got"];
  got.update(
      {{"mean", 0.69}, {"stderr", 0.011}, {"ci", {0.668, 0.745}}, {"dual", {{"mean", 0.72}, {"stderr", 0.012}}}});
  result["execution"]["seconds"] = {{"compile", 1}, {"simulate", 9}, {"total", 10}, {"learning", 8}};
  CHECK(holds(table_of(), "\ngot 0.690 0.011 0.720 0.012 [0.668, 0.745]\nThe interval covers the optimum"));
  CHECK(holds(table_of(), "of learning, then 2 k paths/s"));
  folder.write("open.yaml", "use: offers.yaml\nrun: {dual_paths: 0}\n");
  CHECK(std::regex_search(folder.output("mcsim run open.yaml | tr -s ' '"),
                          std::regex(R"(\ngot 0.\d+ 0.\d+ none - \[0.\d+, -\]\nThere is no dual bound)")));

  folder.write("sweep.yaml", "use: offers.yaml\nsweep: {grid: {cost: [0, 0.1]}}\n");
  const std::string sweep = folder.output("mcsim run sweep.yaml -o s.html | tr -s ' '");
  CHECK(holds(sweep, "got got (dual bound) got (optimum)\n"));
  CHECK(std::regex_search(sweep, std::regex(R"(\n1 0.1 0.5\d+ \+- \S+ 0.5\d+ \+- \S+ \[0.\d+, 0.\d+\]\n)")));
  CHECK(holds(folder.read("s.html"), "got, dual bound"));
}

TEST_CASE("the table and the page show regression errors only where there are any") {
  const Folder folder;
  folder.write("owed.yaml", kExposure);
  // The mean, the quantile and the derived value each have one.
  CHECK(times_in(folder.output("mcsim run owed.yaml -o r.html"), "regression error") == 3);
  CHECK(times_in(folder.read("r.html"), "regression error") == 3);
  CHECK_FALSE(holds(folder.read("r.html"), "Decisions"));
  CHECK_FALSE(holds(folder.output("mcsim run walk.yaml -o w.html; cat w.html"), "regression"));
}

TEST_CASE("the page plots when paths act, and the boundary in one or two features") {
  const Folder folder;
  folder.write("offers.yaml", kOffers);
  folder.output("mcsim run offers.yaml -o a.json -o a.html; mcsim report a.json -o b.html");
  const std::string page = folder.read("a.html");
  CHECK(page == folder.read("b.html"));
  CHECK(holds(page, "dual bound"));
  CHECK(holds(page, "&#60;take&#62;: when paths act"));
  CHECK_FALSE(holds(page, "<take>"));
  // With one offer to come, which is worth 0.48, the rule turns there.
  CHECK(std::regex_search(page.substr(page.find(": the boundary"), 10'000),
                          std::regex(R"(t = 2\sacts where offer is above 0\.(4[5-9]|50))")));

  folder.write("two.yaml", R"(state: {x: zeros(2), got: 0}
step: x += normal(zeros(2), 1)
time: {steps: 3}
decisions:
  take: {every: 1, do: got = max(x) - t/2; stop, maximize: got}
outputs: {got: got}
run: {paths: 100, training_paths: 2048, dual_paths: 0, backend: cpu}
)");
  const std::string scattered = folder.output("mcsim run two.yaml -o two.html >&2; cat two.html");
  CHECK(times_in(scattered, "<figcaption>take: the choice at t = ") == 3);
  CHECK((holds(scattered, ">x[1]<") && holds(scattered, "<title>acts at ") && holds(scattered, "<title>waits at ")));
  CHECK(holds(scattered, "There is no dual bound"));
}

TEST_CASE("replay shows each decision in the row of its time") {
  const Folder folder;
  folder.write("offers.yaml", kOffers);
  int barred = 0, waited = 0, acted = 0;
  for (int path = 0; path < 12; ++path) {
    const auto rows = cells_of_csv(folder.output("mcsim replay offers.yaml --csv --path " + std::to_string(path)));
    REQUIRE(rows[0] == std::vector<std::string>{R"("t")", R"("offer")", R"("got")", R"("margin <take>")",
                                                R"("acts <take>")", R"("output got")"});
    for (std::size_t i = 1; i < rows.size(); ++i) {
      const std::vector<std::string>& row = rows[i];
      CAPTURE(path, row);
      REQUIRE(row.size() == 6);
      const bool has_acted = row[2] != "0";
      CHECK(row[4] == (has_acted ? "1" : std::stod(row[1]) > 0.2 ? "0" : ""));
      CHECK(has_acted == (!row[3].empty() && std::stod(row[3]) > 0));
      // Waiting for the last offer is worth 0.48.
      if (row[0] == "2" && !row[3].empty()) CHECK(std::abs(std::stod(row[1]) - 0.48 - std::stod(row[3])) < 0.06);
      ++(has_acted ? acted : row[4].empty() ? barred : waited);
    }
  }
  CHECK((barred > 12 && waited > 0 && acted > 0));
  const std::string table = folder.output("mcsim replay offers.yaml --path 0 | tr -s ' '");
  CHECK(holds(table, " t offer got margin <take> acts <take>\n 0 0 0\n"));
  CHECK(holds(table, " yes\n"));
}

TEST_CASE("replay leaves a conditional mean empty until its first time") {
  const Folder folder;
  folder.write("owed.yaml", kExposure);
  const auto rows = cells_of_csv(folder.output("mcsim replay owed.yaml --csv --path 0"));
  CHECK(rows.at(1) == std::vector<std::string>{"0", "0", "", ""});
  CHECK(std::abs(std::stod(rows.at(2).at(2)) - std::erfc(-std::stod(rows[2][1]) / std::sqrt(2)) / 2) < 0.15);
  CHECK(holds(folder.output("mcsim replay owed.yaml --path 0 | tr -s ' '"), " t x V\n 0 0 -\n"));
}

}  // namespace mcsim::test
