// The Discrete Stochastic Models Test Suite (Evans, Gillespie and Wilkinson 2008), which is not part of this project.
// Its cases are read from $MCSIM_DSMTS, or else from ../shared/dsmts. They are hidden here, and ctest runs [dsmts].
#include <fmt/core.h>
#include <sbml/SBMLDocument.h>
#include <sbml/SBMLReader.h>
#include <sbml/SBMLWriter.h>

#include <cmath>
#include <cstdlib>
#include <map>

#include "engine/result/findings.hpp"
#include "tests/models/sbml/scratch.hpp"
#include "tests/scenarios/files.hpp"

LIBSBML_CPP_NAMESPACE_USE;  // some builds of libSBML have a namespace

namespace mcsim::test {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kSuitePaths = 100'000;

// All 39 cases have under 3,200 points with a spread, and each has two tests. A normal statistic passes 6.4 with
// probability 1.6e-10, so by Bonferroni's bound a correct simulator fails the suite once in a million.
constexpr double kZ = 6.4;

std::vector<fs::path> suite_cases() {
  const char* chosen = std::getenv("MCSIM_DSMTS");
  const fs::path folder = fs::absolute(chosen ? chosen : "../shared/dsmts");
  std::vector<fs::path> cases;
  if (!fs::is_directory(folder)) {
    WARN("skipped: no DSMTS in " << folder.string());
    return cases;
  }
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory()) cases.push_back(entry.path());
  }
  std::ranges::sort(cases);
  REQUIRE_FALSE(cases.empty());
  return cases;
}

std::string case_file(const fs::path& folder, const char* ending) {
  return folder / (folder.filename().string() + ending);
}

/// The columns of a case's results, by name.
std::map<std::string, std::vector<double>> true_moments(const fs::path& folder) {
  std::istringstream lines(testing::content_of(case_file(folder, "-results.csv")));
  std::vector<std::string> names;
  std::map<std::string, std::vector<double>> columns;
  for (std::string line; std::getline(lines, line);) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream cells(line);
    const bool header = names.empty();
    for (std::string name; header && cells >> name;) names.push_back(name);
    double value = 0;
    for (std::size_t i = 0; !header && i < names.size() && cells >> value; ++i) columns[names[i]].push_back(value);
  }
  return columns;
}

std::string as_list(const std::vector<double>& values) {
  std::string text;
  for (const double value : values) text += fmt::format("{}{}", text.empty() ? "" : ", ", value);
  return "[" + text + "]";
}

/// The largest statistics of a case, each over its limit.
struct Misses {
  double mean = 0, variance = 0;
};

// With d = X - mu, the mean's statistic is the suite's Z. Its Y has unit spread only for normal data, so the mean of
// d^2 is judged by its own standard error, which holds the kurtosis. Each limit has the Cornish-Fisher term for
// skewness: (z^2 - 1)/6 for a known spread and (2 z^2 + 1)/6 for an estimated one (Hall 1992), times the skewness over
// sqrt(n). No sample's skewness is above its largest deviation over its sd, so that stands in for it.
void judge(const Estimate& d, const Estimate& d2, double sigma, Misses& misses) {
  const auto skew_over_root_n = [](const Estimate& e) {
    return std::max(e.max - e.mean, e.mean - e.min) / e.sd / std::sqrt(static_cast<double>(e.count));
  };
  const double z = std::abs(d.mean) / sigma * std::sqrt(static_cast<double>(d.count));
  const double y = std::abs(d2.mean - sigma * sigma) / d2.standard_error;
  REQUIRE(std::isfinite(z + y));
  misses.mean = std::max(misses.mean, z / (kZ + (kZ * kZ - 1) / 6 * skew_over_root_n(d)));
  misses.variance = std::max(misses.variance, y / (kZ + (2 * kZ * kZ + 1) / 6 * skew_over_root_n(d2)));
}

Misses run_case(const fs::path& folder, RunOptions options, const std::string& changes = "") {
  const auto truth = true_moments(folder);
  const std::string times = as_list(truth.at("time"));
  std::vector<std::string> species;
  std::string tables;
  std::string outputs;
  for (const auto& [column, values] : truth) {
    if (!column.ends_with("-mean")) continue;
    const std::string& name = species.emplace_back(column.substr(0, column.size() - 5));
    tables += fmt::format("  mean_{}: {{x: {}, y: {}}}\n", name, times, as_list(values));
    for (const int power : {1, 2}) {
      outputs += fmt::format("  {0}_{1}: {{value: ({0} - mean_{0}(t))**{1}, at: {2}}}\n", name, power, times);
    }
  }
  options.seed = std::stoull(folder.filename().string());
  const Result result = run(read_model_text(fmt::format("use: '{}'\ntime: {{end: {}}}\ntables:\n{}outputs:\n{}{}",
                                                        case_file(folder, "-sbml-l3v1.xml"), truth.at("time").back(),
                                                        tables, outputs, changes)),
                            options);
  REQUIRE(result.paths == options.paths);
  Misses misses;
  for (std::size_t s = 0; s < species.size(); ++s) {
    const std::vector<double>& sigma = truth.at(species[s] + "-sd");
    for (std::size_t i = 0; i < sigma.size(); ++i) {
      const auto power = [&](std::size_t k) { return result.outputs.at(2 * s + k).estimates.at(i); };
      CAPTURE(species[s], i);
      if (sigma[i] == 0) CHECK(power(1).max == 0);
      if (sigma[i] > 0) judge(power(0), power(1), sigma[i], misses);
    }
  }
  fmt::print(
      "{}: {} paths, {:.3g} events in {:.1f} s on {}; at most {:.2f} of the mean's limit, {:.2f} of the variance's\n",
      folder.filename().string(), result.paths, static_cast<double>(result.execution.steps),
      result.execution.simulate_seconds, result.execution.backend, misses.mean, misses.variance);
  return misses;
}

void check_suite(const std::string& backend, std::uint64_t paths_of_heavy_cases) {
  for (const fs::path& folder : suite_cases()) {
    CAPTURE(folder.string());
    const bool heavy = folder.filename() == "00005" || folder.filename() == "00023";  // 1e5 events a path
    const Misses misses = run_case(folder, {.paths = heavy ? paths_of_heavy_cases : kSuitePaths, .backend = backend});
    CHECK(misses.mean < 1);
    CHECK(misses.variance < 1);
  }
}

}  // namespace

TEST_CASE("the DSMTS passes, with fewer paths for its two heavy cases", "[.][dsmts]") { check_suite("cpu", 2000); }

TEST_CASE("the DSMTS passes at 100000 paths", "[.][dsmts-full]") { check_suite("auto", kSuitePaths); }

TEST_CASE("the DSMTS test finds a wrong mean and a wrong variance", "[.][dsmts]") {
  for (const fs::path& folder : suite_cases()) {
    if (folder.filename() != "00001") continue;
    const RunOptions options{.paths = kSuitePaths, .backend = "cpu"};
    CHECK(run_case(folder, options, "parameters: {Mu: 0.1103}").mean > 1);
    const Misses same_mean = run_case(folder, options, "parameters: {Lambda: 0.106, Mu: 0.116}");
    CHECK(same_mean.mean < 1);
    CHECK(same_mean.variance > 1);
  }
}

TEST_CASE("the DSMTS gives the same bits in Level 2", "[.][dsmts]") {
  const Scratch scratch;
  const auto digest_of = [](const std::string& file) {
    Result result =
        run(read_model_text(fmt::format("use: '{}'\ntime: {{end: 30}}", file)), {.paths = 16, .backend = "cpu"});
    result.parameters.clear();
    return digest(result);
  };
  for (const fs::path& folder : suite_cases()) {
    const std::string level3 = case_file(folder, "-sbml-l3v1.xml");
    const std::string expected = digest_of(level3);
    for (const unsigned version : {1, 4}) {
      CAPTURE(level3, version);
      const std::unique_ptr<SBMLDocument> document(readSBMLFromFile(level3.c_str()));
      REQUIRE(document->setLevelAndVersion(2, version, false));
      const std::string level2 = scratch.write("level2.xml", writeSBMLToStdString(document.get()));
      CHECK(digest_of(level2) == expected);
    }
  }
}

}  // namespace mcsim::test
