#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <fstream>
#include <sstream>

#include "mcsim/mcsim.hpp"
#include "tests/support/catch.hpp"

namespace {

constexpr const char* kLine = R"(parameters: {a: 1, v: [1, 2], M: [[1, 0], [0, 1]]}
inputs: {u: uniform(), z: normal()}
outputs:
  y: {value: a*u + sum(M @ v), expect: a/2 + sum(M @ v)}
derived: {twice: 2*mean(y)}
run: {paths: 1000, backend: cpu}
)";

mcsim::Scenario line_with(const std::string& more = "") {
  return mcsim::Scenario::from_text(kLine + more, "line.yaml");
}

std::string text_of(const std::string& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

TEST_CASE("a dual bound and regression errors are read from a result") {
  const std::string text = R"yaml(state: {x: 0, got: 0}
step: x += normal()
time: {steps: 2}
conditional_means: {V: {of: got, at: [1]}}
decisions:
  take: {every: 1, if: x > 0, do: got = x - t/4; stop, maximize: got}
outputs: {got: got, worth: {value: "at(V, 1)", quantiles: [0.25]}}
run: {paths: 2000, training_paths: 2048, backend: cpu, dual_paths: )yaml";
  const mcsim::Result fresh = mcsim::Scenario::from_text(text + "16}").run();
  for (const mcsim::Result& result : {fresh, mcsim::Result::from_json(fresh.json())}) {
    const mcsim::Estimate got = result.estimate("got"), worth = result.estimate("worth");
    const mcsim::DualBound dual = result.dual("got").value();
    CHECK((got.mean <= dual.mean && dual.mean < got.ci_high && got.standard_error <= dual.standard_error));
    CHECK_FALSE(result.dual("worth"));
    CHECK(std::isnan(got.regression_error));
    CHECK((0 < worth.regression_error && worth.regression_error < worth.standard_error));
    CHECK(result.quantiles("worth").at(0).regression_error > 0);
    CHECK_THROWS_AS(result.dual("gat"), mcsim::InputError);
  }
  const mcsim::Result unbounded = mcsim::Scenario::from_text(text + "0}").run();
  CHECK((std::isnan(unbounded.dual("got").value().mean) && std::isnan(unbounded.estimate("got").ci_high)));
}

TEST_CASE("a rare event has its summary, its contributions and its weighted histogram") {
  const mcsim::Result fresh = mcsim::Scenario::from_text(R"yaml(
inputs: {x: "normal([0, 0], [1, 2])"}
outputs:
  loss: {value: sum(x), tail_means: [0.9999], contributions: x, histogram: {bins: 2, range: [0, 20]}}
rare: loss
run: {paths: 2e4, backend: cpu}
)yaml")
                                  .run();
  for (const mcsim::Result& result : {fresh, mcsim::Result::from_json(fresh.json())}) {
    const mcsim::RareSummary rare = result.rare().value();
    CHECK((rare.output == "loss" && rare.method == "importance_sampling" && rare.regions == 1));
    CHECK((rare.effective_sample_size > 100 && rare.gain > 1 && rare.learning_steps > 0));
    // The parts of a sum of normals go by their variances.
    const mcsim::TailEstimate tail = result.tail_means("loss").at(0);
    REQUIRE(tail.contributions.size() == 2);
    const mcsim::TailContribution second = tail.contributions[1];
    CHECK(std::abs(second.value - 0.8 * tail.value) < second.ci_high - second.ci_low);
    const mcsim::HistogramEstimate histogram = result.histogram("loss").value();
    CHECK(histogram.is_weighted);
    CHECK(std::abs(histogram.counts.at(1) / 2e4 - std::erfc(std::sqrt(10.0)) / 2) < 1e-6);
  }
  CHECK_FALSE(line_with().run().rare());
}

TEST_CASE("parameters are set as numbers, expressions, vectors and matrices") {
  const mcsim::Scenario original = line_with();
  mcsim::Scenario numbers = original;
  mcsim::Scenario text = original;
  numbers.set("a", 0).set_vector("v", {3, 4, 5}).set_matrix("M", 2, 3, {1, 2, 3, 0, 0, 1});
  text.set("a", "1 - 1").set("v", "[3, 4, 5]").set("M", "[[1, 2, 3], [0, 0, 1]]");
  const mcsim::Result result = numbers.run();
  CHECK(result.estimate("y").mean == 31);
  CHECK(result.estimate("twice").mean == 62);
  CHECK(result.outputs() == std::vector<std::string>{"y", "twice"});
  CHECK(result.digest() == text.run().digest());
  CHECK(original.run().parameter("a") == 1);

  CHECK_THROWS_AS(numbers.set("A", 1), mcsim::InputError);
  CHECK_THROWS_AS(numbers.set("a", "1 +"), mcsim::InputError);
  CHECK_THROWS_AS(numbers.set_vector("v", {1, NAN}), mcsim::InputError);
  CHECK_THROWS_AS(numbers.set_matrix("M", 2, 2, {1}), mcsim::InputError);
  CHECK_THROWS_AS(result.estimate("x"), mcsim::InputError);
  CHECK(numbers.run().digest() == result.digest());
}

TEST_CASE("options override the run section") {
  const mcsim::Result result = line_with().run({.paths = 10, .seed = 3, .samples = true});
  CHECK(result.paths() == 10);
  REQUIRE(result.samples().names == std::vector<std::string>{"y", "u", "z"});
  CHECK(result.samples().columns[0].at(9) == result.samples().columns[1].at(9) + 3);
  CHECK(result.digest() != line_with().run({.paths = 10}).digest());
  CHECK(line_with().run({.backend = mcsim::Backend::Reference}).json().find("\"reference\"") != std::string::npos);

  std::atomic<bool> stop = false;
  const auto on_progress = [&](const mcsim::Progress& now) { stop = now.done > 0; };
  CHECK(line_with().run({.paths = 1ULL << 39U, .interrupt = &stop, .on_progress = on_progress}).status() ==
        "interrupted");
}

TEST_CASE("the caller's rounding mode changes no result, and is kept") {
  const mcsim::Scenario scenario = line_with().set("a", "1/3");
  const std::string expected = scenario.run().digest();
  std::fesetround(FE_UPWARD);
  const mcsim::Result result = scenario.run();
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(mode == FE_UPWARD);
  CHECK(result.digest() == expected);
}

TEST_CASE("a sweep's points are results") {
  mcsim::Scenario scenario = line_with("sweep: {grid: {a: [2, 5]}}\n");
  const std::vector<mcsim::Result> points = scenario.run().points();
  REQUIRE(points.size() == 2);
  CHECK(points[1].parameter("a") == 5);
  const mcsim::Result alone = scenario.set("a", 5).run();
  CHECK(alone.points().empty());
  CHECK(points[1].estimate("y").mean == alone.estimate("y").mean);
  CHECK(points[1].digest() == alone.digest());
  CHECK(points[1].csv() == alone.csv());
}

TEST_CASE("a sweep's result warns of a parameter that nothing uses") {
  const std::string text =
      "parameters: {a: 1}\noutputs: {x: uniform()}\nsweep: {grid: {a: [1, 2]}}\nrun: {paths: 1000}";
  CHECK(mcsim::Scenario::from_text(text).run().warnings() ==
        std::vector<std::string>{"the sweep varies 'a', which nothing uses, so it changes no result"});
}

TEST_CASE("a stored result reads as the original") {
  const mcsim::Result result = line_with().run();
  const auto file = std::filesystem::temp_directory_path() / ("mcsim-api-" + std::to_string(getpid()) + ".json");
  result.save(file);
  const mcsim::Result stored = mcsim::Result::from_file(file);
  std::filesystem::remove(file);
  CHECK(stored.digest() == result.digest());
  CHECK(stored.csv() == result.csv());
  CHECK(stored.table() == result.table());
  CHECK(stored.html() == result.html());
  CHECK_THROWS_AS(mcsim::Result::from_json("{}"), mcsim::InputError);
}

TEST_CASE("quantiles, tail means, histograms, sensitivities and tallies are typed, also in a stored result") {
  const mcsim::Result fresh = mcsim::Scenario::from_text(R"(parameters: {a: 1}
inputs: {u: uniform()}
state: {x: 0}
step: x += a*u; tally(line, u); tally(map, 0.25, u)
time: {steps: 2}
tallies: {line: {range: [0, 0.5], bins: 2}, map: {range: [[0, 1], [0, 1]], bins: [2, 4]}}
outputs:
  u2: 2*u
  x: {value: x, at: [1, 2], quantiles: [0.25, 0.5], tail_means: 0.9, lower_tail_means: 0.1, histogram: {range: [0, 1], bins: 4}}
derived: {one: mean(u2)}
sensitivities: [a]
run: {paths: 40000, backend: cpu}
)")
                                  .run();
  const auto is_near = [](double x, double exact) { return std::abs(x - exact) < 0.03; };
  for (const mcsim::Result& result : {fresh, mcsim::Result::from_json(fresh.json())}) {
    const mcsim::TailEstimate median = result.quantiles("x").at(1);
    CHECK(
        (median.p == 0.5 && is_near(median.value, 1) && median.ci_low < median.value && median.value < median.ci_high));
    CHECK(is_near(result.quantiles("x", 0).at(0).value, 0.25));
    CHECK(is_near(result.tail_means("x").at(0).value, 1.9));
    CHECK(is_near(result.lower_tail_means("x").at(0).value, 0.1));
    const mcsim::HistogramEstimate histogram = result.histogram("x").value();
    CHECK(histogram.edges == std::vector<double>{0, 0.25, 0.5, 0.75, 1});
    CHECK(
        (is_near(histogram.counts.at(3) / 4e4, 0.125) && is_near(histogram.above / 4e4, 0.5) && histogram.below == 0));
    const mcsim::SensitivityEstimate slope = result.sensitivities("x", 0).at(0);
    CHECK((slope.key == "a" && slope.estimate.time == 1 && slope.estimate.max == result.series("x")[0].max));
    CHECK(slope.estimate.mean == result.series("x")[0].mean);

    CHECK(result.tallies() == std::vector<std::string>{"line", "map"});
    const mcsim::TallyEstimate line = result.tally("line");
    CHECK((line.y_edges.empty() && line.means.size() == 2 && is_near(line.means[1], 0.5) &&
           is_near(line.outside_mean, 1)));
    const mcsim::TallyEstimate map = result.tally("map");
    CHECK((map.y_edges.size() == 5 && is_near(map.means.at(3), 0.5) && map.means.at(4) == 0));

    CHECK((result.quantiles("one").empty() && !result.histogram("one")));
    CHECK_THROWS_AS(result.quantiles("x", 2), mcsim::InputError);
    CHECK_THROWS_AS(result.quantiles("y"), mcsim::InputError);
    CHECK_THROWS_AS(result.tally("x"), mcsim::InputError);
  }
}

TEST_CASE("results of format 1 keep their digests and their points") {
  const mcsim::Result sweep = mcsim::Result::from_file("tests/cli/stored/rich-format-1.json");
  CHECK(sweep.json() == text_of("tests/cli/stored/rich-format-1.json"));
  CHECK(sweep.json().find(sweep.digest()) != std::string::npos);
  const mcsim::Result failed = sweep.points().at(3);
  CHECK((failed.status() == "failed" && failed.parameter("sd") == -2 && failed.outputs().empty()));
  CHECK(failed.warnings().at(0).find("sqrt(-2)") != std::string::npos);
  CHECK(sweep.points().at(2).estimate("upper").count == 100);
  CHECK(mcsim::Result::from_file("tests/cli/stored/indices-format-1.json").estimate("end").sd > 1);
}

TEST_CASE("checkpoints and shards give the plain run, sweep and Sobol indices") {
  const auto folder = std::filesystem::temp_directory_path() / ("mcsim-api-stored-" + std::to_string(getpid()));
  for (const std::string kind : {"run", "sweep", "indices"}) {
    CAPTURE(kind);
    std::filesystem::create_directory(folder);
    const mcsim::Scenario scenario = line_with(kind == "sweep" ? "sweep: {grid: {a: [2, 5, 7]}}\n" : "");
    const auto study = [&](const mcsim::Options& options) {
      return kind == "indices" ? mcsim::Result::from_json(scenario.importance(options).json) : scenario.run(options);
    };
    const std::string plain = study({}).digest();
    study({.paths = 400, .checkpoint = folder / "kept"});
    CHECK(study({.checkpoint = folder / "kept", .checkpoint_seconds = 0.001}).digest() == plain);
    CHECK_THROWS_AS(study({.seed = 99, .checkpoint = folder / "kept"}), mcsim::InputError);

    CHECK(study({.shard = mcsim::Shard{1, 2, folder / "1"}}).status() == "complete");
    CHECK_THROWS_AS(mcsim::Result::merge({folder / "1"}), mcsim::InputError);
    CHECK(study({.shard = mcsim::Shard{2, 2, folder / "2"}}).outputs().empty());
    const mcsim::Result merged = mcsim::Result::merge({folder / "2", folder / "1"});
    CHECK(merged.digest() == plain);
    if (kind == "indices") {
      CHECK(merged.importance().indices.at(0).total.mean == scenario.importance().indices.at(0).total.mean);
    } else {
      CHECK_THROWS_AS(merged.importance(), mcsim::InputError);
    }
    for (const mcsim::Shard& bad :
         {mcsim::Shard{3, 2, folder / "3"}, {0, 0, folder / "3"}, {1, 2, ""}, {1, 2, folder / "kept"}}) {
      CHECK_THROWS_AS(study({.shard = bad}), mcsim::InputError);
    }
    CHECK_THROWS_AS(scenario.validate({.checkpoint = folder / "other"}), mcsim::InputError);
    std::filesystem::remove_all(folder);
  }
  CHECK_THROWS_AS(mcsim::Result::merge({}), mcsim::InputError);
}

TEST_CASE("a checkpoint that can no longer be written gives a warning, and the result") {
  const auto folder = std::filesystem::temp_directory_path() / ("mcsim-api-gone-" + std::to_string(getpid()));
  std::filesystem::create_directory(folder);
  std::atomic<bool> stop = false;
  const auto on_progress = [&](const mcsim::Progress& now) {
    if (now.done > 0) std::filesystem::remove_all(folder);
    stop = now.done > 0;
  };
  const mcsim::Result result = line_with().run(
      {.paths = 1ULL << 39U, .interrupt = &stop, .on_progress = on_progress, .checkpoint = folder / "kept"});
  CHECK(result.estimate("y").count > 0);
  REQUIRE_FALSE(result.warnings().empty());
  CHECK(result.warnings().back().find("cannot write") != std::string::npos);
}

TEST_CASE("exceptions keep their position") {
  try {
    mcsim::Scenario::from_text("outputs:\n  y: 1 + b\n", "bad.yaml").run();
    FAIL("it ran");
  } catch (const mcsim::InputError& error) {
    CHECK(std::tuple(error.file(), error.line(), error.column()) == std::tuple("bad.yaml", 2, 10));
  }
  try {
    mcsim::Scenario::from_text("outputs:\n  y: sqrt(uniform() - 1)\n", "bad.yaml").run();
    FAIL("it ran");
  } catch (const mcsim::PathError& error) {
    CHECK(std::tuple(error.file(), error.line(), error.column(), error.path()) == std::tuple("bad.yaml", 2, 6, 0U));
  }
}

TEST_CASE("validate and importance") {
  CHECK(line_with().validate().passed);
  CHECK_FALSE(
      mcsim::Scenario::from_text("outputs: {y: {value: uniform(), expect: 1}}").validate({.paths = 1000}).passed);
  const mcsim::Importance importance = line_with().importance();
  const mcsim::Result stored = mcsim::Result::from_json(importance.json);
  CHECK(importance.status == "complete");
  CHECK(importance.paths == stored.paths());
  CHECK(importance.digest == stored.digest());
  CHECK_THROWS_AS(line_with().importance({.samples = true}), mcsim::InputError);
  const std::vector<mcsim::SobolIndex>& indices = importance.indices;
  REQUIRE(indices.size() == 2);
  CHECK(indices[0].factor == "u");
  CHECK(indices[0].total.mean > 0.8);
  CHECK(indices[1].total.mean == 0);
}

TEST_CASE("fit") {
  const mcsim::Result result = line_with("fit: {parameters: {a: [0, 9]}, match: {y: 5}}").fit();
  const mcsim::FitSummary fit = result.fit();
  CHECK(fit.status == "converged");
  const mcsim::FittedValue& a = fit.parameters.at(0);
  CHECK(std::abs(a.value - 4) < 4.5 * a.standard_error);
  CHECK(a.value == result.parameter("a"));
  CHECK(mcsim::Result::from_json(result.json()).fit().parameters.at(0).ci_high == a.ci_high);
  CHECK_THROWS_AS(line_with().fit(), mcsim::InputError);
  CHECK_THROWS_AS(line_with().run().fit(), mcsim::InputError);
}

TEST_CASE("the manual shows the example that is built") {
  const std::string page = text_of("docs/cpp.md");
  const std::size_t start = page.find("```cpp\n") + 7;
  CHECK(page.substr(start, page.find("```", start) - start) == text_of("tests/api/manual/example.cpp"));
}

}  // namespace
