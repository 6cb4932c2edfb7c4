// What a sweep holds, and what a checkpoint takes, in bytes.
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "engine/result/findings.hpp"
#include "engine/result/packed.hpp"
#include "engine/store/packed_bins.hpp"
#include "engine/store/stored_file.hpp"
#include "engine/store/stored_sweep.hpp"
#include "engine/study/sweep/point_compiler.hpp"
#include "engine/study/sweep/point_states.hpp"
#include "engine/study/sweep/sweep_points.hpp"
#include "models/read/mentions.hpp"
#include "tests/engine/study/support.hpp"

namespace mcsim {
namespace {

SweepResult sweep_of_series(const std::string& values) {
  return run_sweep(
      read_model_text("parameters: {a: 1, b: 2}\nstate: {x: 0}\nstep: x += log(a)*normal()\ntime: {steps: 100}\n"
                      "outputs: {x: {value: x, at: 'linspace(1, 100, 100)'}}\nsweep: {grid: {a: '" +
                      values + "'}}"),
      {.paths = 16, .backend = "cpu", .threads = 2});
}

/// A sanitizer's allocator is not counted, and then this stays 0.
std::int64_t heap_bytes() {
  const struct mallinfo2 heap = ::mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

}  // namespace

TEST_CASE("points that wait in a file give the same results as those in memory") {
  const SweepResult held = sweep_of_series("[2, -1, 1, 3]");
  REQUIRE(held.failed_points() == 1);
  SweepResult spooled = held;
  spooled.points = SweptPoints(0);
  for (std::size_t i = held.points.size(); i-- > 0;) spooled.points.push_back(held.points[i]);
  spooled.points.settle();
  spooled.points.entries().for_each([](const SweptPoints::Entry& entry) { CHECK_FALSE(entry.is_held); });
  CHECK(to_json(spooled) == to_json(held));
  CHECK(to_csv(spooled) == to_csv(held));
  CHECK(to_payload(spooled) == to_payload(held));
}

TEST_CASE("a sweep holds a bounded number of bytes, and writes its files in pieces") {
  const SweepResult sweep = sweep_of_series("linspace(2, 3, 1000)");
  std::size_t held = 0, all = 0;
  for (std::size_t i = 0; i < sweep.points.size(); ++i) {
    const std::size_t bytes = sweep.points.packed_at(i).entry.size();
    all += bytes;
    held += sweep.points.entries().at(i).is_held ? bytes : 0;
  }
  CHECK(all > SweptPoints::kMostHeldBytes);
  CHECK(held <= SweptPoints::kMostHeldBytes);
  for (const TextSource& source : {json_source(sweep), csv_source(sweep)}) {
    std::size_t longest = 0;
    source([&](std::string_view piece) { longest = std::max(longest, piece.size()); });
    CHECK(longest < 100'000);
  }

  std::string streamed;
  Archive archive([&](std::string_view piece) { streamed += piece; });
  SweepResult copy = sweep;
  archive.value(copy);
  CHECK(archive.text().size() < 100'000);
  CHECK(hash_text(streamed + archive.text()) == hash_text(to_payload(sweep)));
}

TEST_CASE("a sweep's design, points and states take no memory for each point", "[slow]") {
  constexpr std::uint64_t kPoints = 100'000;
  const Model model =
      read_model_text("parameters: {a: 1}\noutputs: {x: a}\nsweep: {design: sobol, size: 100000, ranges: {a: [0, 1]}}");
  const std::int64_t at_first = heap_bytes();
  const SweepPoints design(model, {});
  CHECK(heap_bytes() - at_first < 100'000);

  SweptPoints points(0);
  PointStates states(design);
  for (std::uint64_t i = 0; i < kPoints; ++i) {
    const std::uint64_t index = i * 7919 % kPoints;
    points.push_back(failed_point(index, design.values_at(index), "no"));
    states.keep(index, {.paths = 1, .payload = "sums"});
  }
  points.settle(kPoints - 5);
  // The spools' pieces and the lists' last pages make up this much, for any number of points.
  CHECK(heap_bytes() - at_first < 700'000);
  CHECK(points.failed() == kPoints - 5);
  std::uint64_t in_order = 0;
  for (const SweptPoint& point : points.heads()) in_order += point.index == in_order ? 1 : 0;
  CHECK(in_order == kPoints - 5);
}

TEST_CASE("the texts that a sweep's warnings leave out are counted once each") {
  SweepResult sweep;
  for (std::uint64_t i = 0; i < 45; ++i) sweep.points.push_back(failed_point(i, {}, std::to_string(i % 15)));
  const std::vector<std::string> warnings = warnings_of(sweep);
  REQUIRE(warnings.size() == 11);
  CHECK(warnings[3] == "point 3 and 2 more failed: 3");
  CHECK(warnings[10] == "the result file has 5 more, each with its point");
}

TEST_CASE("a long derived parameter is hashed again only if a point changes it") {
  const std::vector<double> zeros(2000, 0.0);
  std::vector<ParameterValue> of_point = {{"same", {2000}, zeros}, {"changed", {2000}, zeros}};
  std::vector<ParameterValue> known = of_point;
  for (ParameterValue& parameter : known) parameter.hash = "known";
  of_point[1].values.back() = -0.0;
  reuse_hashes(of_point, known);
  CHECK(hash_of(of_point[0]) == "known");
  CHECK(hash_of(of_point[1]) == hash_of({.values = of_point[1].values}));

  const Model model =
      read_model_text("parameters: {a: 1, v: 'range(2000)', w: a*v}\noutputs: {x: 'w[1]'}\nsweep: {grid: {a: [1, 2]}}");
  const SweptPoint second = run_sweep(model, {.paths = 2, .backend = "cpu"}).points[1];
  const LoweredModel alone = lower(SweepPoints(model, {}).model_at(1));
  CHECK(second.parameter("v").hash == hash_of(alone.parameters[1]));
  CHECK(second.parameter("w").hash == hash_of(alone.parameters[2]));
}

TEST_CASE("Milstein's noise is tested again only at points whose paths differ") {
  const std::string assets =
      "parameters: {K: 1, c: 0, mix: 2*c}\nstate: {S: [1, 2]}\nnoise: {dW: {size: 2}}\n"
      "let: {gain: 'S[0] - K', first: 'S[0] + mix*S[1]'}\nsde: {dS: '[first, S[1]]*dW'}\ntime: {end: 1, steps: 4}\n"
      "run: {method: milstein, refine: false}\noutputs: {x: gain}\n";
  const Model strikes = read_model_text(assets + "sweep: {grid: {K: [1, 2, 3]}}");
  CHECK_FALSE(paths_depend_on(strikes, {"K"}));
  SweepPoints points(strikes, {});
  REQUIRE(lower(points.sound_model()).has_tested_noise);
  points.skip_noise_test();
  const RunOptions options{.paths = 10, .backend = "cpu"};
  PointCompiler compiler(points, options);
  for (std::uint64_t i = 0; i < points.size(); ++i) CHECK(compiler.prepare(i, false));
  CHECK(compiler.lowerings() == 1);
  CHECK(to_json(run_sweep(strikes, options).points[2]) ==
        to_json(finished_point(2, points.values_at(2), run(SweepPoints(strikes, {}).model_at(2), options))));

  const SweepResult mixed = run_sweep(read_model_text(assets + "sweep: {grid: {c: [0, 1]}}"), options);
  CHECK(mixed.points[0].error.empty());
  CHECK(holds(mixed.points[1].error, "commutative"));
}

TEST_CASE("a sweep's long payload is read in pieces, and a damaged one is refused") {
  const std::string path = std::filesystem::temp_directory_path() / ("mcsim-sizes-" + std::to_string(::getpid()));
  const SweepResult sweep = sweep_of_series("linspace(2, 3, 30)");
  write_stored(path, {.kind = "sweep shard", .shard = 1, .shards = 1, .payload = to_payload(sweep)});
  CHECK(read_stored(path).payload.empty());
  CHECK(digest(merge_sweep({path})) == digest(sweep));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 100'000);
  CHECK_THROWS_WITH(read_stored(path), Catch::Contains("100000 bytes are missing"));
  std::filesystem::remove(path);
}

TEST_CASE("a point neither copies nor hashes the sweep's data") {
  Model model = read_model_text("parameters: {a: 1, v: 0}\noutputs: {x: a*empirical(v)}\nsweep: {grid: {a: [1, 2]}}");
  model.parameters[1].value.data = Data{std::make_shared<const std::vector<double>>(2000, 0.5), {2000}};
  const ParameterValue of_point = lower(SweepPoints(model, {}).model_at(1)).parameters[1];
  CHECK(of_point.values.empty());
  CHECK(of_point.hash == hash_of(lower(model).parameters[1]));
}

TEST_CASE("a sketch's bins are stored in a few bytes each") {
  constexpr double kLargest = std::numeric_limits<double>::max();
  std::vector<SketchBin> bins = {{0, ~std::uint64_t{0}, ~std::uint64_t{0}, -kLargest, -5e-324}, {1, 1, 0, 0, 0}};
  for (int i = 2; i < 1000; ++i) bins.push_back({3 * i, 5, 150'000, 1 + i / 997.0, 1.0005 + i / 997.0});
  bins.push_back({1 << 30, 2, 7, 3, kLargest});
  const std::string bytes = packed_bins(bins);
  CHECK(bytes.size() < 20 * bins.size());
  std::vector<SketchBin> read;
  CHECK(unpack_bins(bytes, read));
  CHECK(read == bins);
  CHECK_FALSE(unpack_bins(bytes.substr(0, bytes.size() - 1), read));
}

}  // namespace mcsim
