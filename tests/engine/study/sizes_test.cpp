// What a sweep holds, and what a checkpoint takes, in bytes.
#include <unistd.h>

#include <algorithm>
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
#include "engine/study/sweep/sweep_points.hpp"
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

}  // namespace

TEST_CASE("points that wait in a file give the same results as those in memory") {
  const SweepResult held = sweep_of_series("[2, -1, 1, 3]");
  REQUIRE(held.failed_points() == 1);
  SweepResult spooled = held;
  spooled.points = SweptPoints(0);
  for (std::size_t i = held.points.size(); i-- > 0;) spooled.points.push_back(held.points[i]);
  spooled.points.settle();
  CHECK(std::ranges::none_of(spooled.points.entries(), [](const auto& entry) { return entry.held != nullptr; }));
  CHECK(to_json(spooled) == to_json(held));
  CHECK(to_csv(spooled) == to_csv(held));
  CHECK(to_payload(spooled) == to_payload(held));
}

TEST_CASE("a sweep holds a bounded number of bytes, and writes its files in pieces") {
  const SweepResult sweep = sweep_of_series("linspace(2, 3, 1000)");
  std::size_t held = 0, all = 0;
  for (std::size_t i = 0; i < sweep.points.size(); ++i) {
    all += sweep.points.packed_at(i).size();
    held += sweep.points.entries()[i].held ? sweep.points.packed_at(i).size() : 0;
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
