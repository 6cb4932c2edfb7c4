#include <filesystem>
#include <future>

#include "base/files.hpp"
#include "engine/study/sweep/sweep.hpp"
#include "engine/study/sweep/sweep_checkpoint.hpp"
#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"

namespace mcsim {
namespace {

struct ScratchFolder {
  ScratchFolder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  std::string path = std::filesystem::temp_directory_path() / "mcsim-test-XXXXXX";
};

RunOptions on_one_thread(std::uint64_t paths) { return {.paths = paths, .backend = Backend::Cpu, .threads = 1}; }

std::string entries_of_sweep(const Model& model, std::uint64_t paths, const std::optional<std::string>& file) {
  const SweepPoints points(model, std::nullopt);
  SweepOptions options{on_one_thread(paths)};
  SweepCheckpoint checkpoint(file, 60, sweep_identity(model, points, options.run));
  options.run_point = [&](const Model& point, const RunOptions& own) { return checkpoint.run_point(point, own); };
  SweepResult sweep = checkpoint.resume();
  run_points(points, options, sweep);
  checkpoint.save(sweep);
  std::string entries;
  for (const SweptPoint& point : sweep.points) entries += to_json(point) + "\n";
  return entries;
}

double mean_of_point(PointStates& states, const std::string& value, int a, std::uint64_t paths) {
  const Model model = read_model_text("parameters: {a: " + std::to_string(a) + "}\noutputs: {x: a * " + value + "}");
  return states.run_point(model, on_one_thread(paths)).outputs[0].estimates[0].mean;
}

}  // namespace

TEST_CASE("a finished sweep is extended to the plain sweep, under every estimator") {
  const std::string walk =
      "parameters: {s: 1}\nstate: {X: 1}\nsde: {dX: -X*dt + sqrt(s)*dW}\ntime: {end: 1, steps: 4}\n"
      "sweep: {grid: {s: [0.3, -1, 1.1, 0.3]}}\n";
  for (const char* rest : {"outputs: {x: {value: X, quantiles: 0.9}, y: {value: X, at: [0.5, 1]}}",
                           "tallies: {line: {range: [0, 1], bins: 2}}\nstep: tally(line, X)\noutputs: {x: X}",
                           "outputs: {x: {value: X, precision: {abs: 0.02}}}\nrun: {sampling: antithetic}",
                           "outputs: {x: X^2}\nrun: {sampling: sobol, replicates: 4}",
                           "outputs: {x: X^2}\nrun: {sampling: latin_hypercube, replicates: 4}"}) {
    CAPTURE(rest);
    const Model model = read_model_text(walk + rest);
    const ScratchFolder folder;
    for (const std::uint64_t paths : {100, 101, 1024, 3001, 3001}) {
      CHECK(entries_of_sweep(model, paths, folder.path + "/kept") == entries_of_sweep(model, paths, std::nullopt));
    }
    CHECK_THROWS_AS(entries_of_sweep(model, 3000, folder.path + "/kept"), InputError);
  }
}

TEST_CASE("an extension that finishes no point leaves the finished sweep in its checkpoint") {
  const Model model = read_model_text("parameters: {a: 1}\noutputs: {x: a * normal()}\nsweep: {grid: {a: [1, 2]}}");
  const ScratchFolder folder;
  const std::string file = folder.path + "/kept";
  entries_of_sweep(model, 100, file);
  const SweepPoints points(model, std::nullopt);
  SweepCheckpoint longer(file, 60, sweep_identity(model, points, on_one_thread(1'000'000)));
  const SweepResult begun = longer.resume();
  longer.run_point(points.model_at(0), on_one_thread(5000));
  longer.save(begun);
  CHECK(SweepCheckpoint(file, 60, sweep_identity(model, points, on_one_thread(100))).resume().points.size() == 2);
  CHECK(entries_of_sweep(model, 300, file) == entries_of_sweep(model, 300, std::nullopt));
}

TEST_CASE("a point goes on from its stored paths, as far as the states have room") {
  // The formula changes behind the states' back, so the mean tells which paths ran again.
  PointStates first("file", 1);
  mean_of_point(first, "1", 1, 100);
  mean_of_point(first, "1", 2, 100);
  Archive written;
  first.store(written);
  PointStates second("file");
  Archive read(written.text(), "file");
  second.store(read);
  CHECK(mean_of_point(second, "3", 1, 200) == 2);
  CHECK(mean_of_point(second, "3", 2, 200) == 6);
  CHECK(mean_of_point(second, "3", 1, 50) == 3);
}

TEST_CASE("writers that share a folder and a process id do not disturb each other") {
  const ScratchFolder folder;
  const auto write_often = [&](const char* name) {
    for (int i = 0; i < 2000; ++i) check_writable(folder.path + name);
    write_file(folder.path + name, name);
  };
  std::future<void> other = std::async(std::launch::async, write_often, "/a");
  CHECK_NOTHROW(write_often("/b"));
  CHECK_NOTHROW(other.get());
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 2);
}

}  // namespace mcsim
