#include <filesystem>
#include <future>

#include "base/files.hpp"
#include "engine/run/part_queue.hpp"
#include "engine/store/stored_sweep.hpp"
#include "engine/study/sweep/point_states.hpp"
#include "tests/engine/study/support.hpp"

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

RunOptions on_one_thread(std::uint64_t paths, const std::optional<std::string>& file = {}) {
  return {.paths = paths, .backend = "cpu", .threads = 1, .checkpoint = file};
}

std::string entries_of_sweep(const Model& model, std::uint64_t paths, const std::optional<std::string>& file) {
  std::string entries;
  for (const SweptPoint& point : run_sweep(model, on_one_thread(paths, file)).points) entries += to_json(point) + "\n";
  return entries;
}

/// Runs a pass on one core, as far as `share` of its paths, which is what an interrupt leaves.
Outcome run_part_of(const Pass& pass, double share) {
  const auto count = static_cast<std::uint64_t>(share * static_cast<double>(pass.range.count));
  const std::atomic<bool> never = false;
  const auto worker = backends().front().open(0)->compile(pass.job->job(), never)();
  Outcome outcome{worker->run({pass.range.first, count}, never).value_or(Totals{})};
  if (pass.condense != nullptr) pass.condense(outcome.totals);
  return outcome;
}

std::size_t points_in(const std::string& file) {
  return sweep_of_payload(read_stored(file).payload, file).points.size();
}

}  // namespace

TEST_CASE("a finished sweep is extended to the plain sweep, under every estimator") {
  const std::string walk =
      "parameters: {s: 1}\nstate: {X: 1}\nsde: {dX: -X*dt + sqrt(s)*dW}\ntime: {end: 1, steps: 4}\n"
      "sweep: {grid: {s: [0.3, -1, 1.1, 0.3]}}\n";
  for (const char* rest : {"outputs: {x: {value: X, quantiles: 0.9}, y: {value: X, at: [0.5, 1]}}",
                           "tallies: {line: {range: [0, 1], bins: 2}}\nstep: tally(line, X)\noutputs: {x: X}",
                           "outputs: {x: {value: X, precision: {abs: 0.02}}}\nrun: {sampling: antithetic}",
                           "outputs: {x: {value: X, precision: {abs: 0.03}}}\nrun: {multilevel: true}",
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

TEST_CASE("a procedure that is cut short and made anew after every pass ends with the plain digest") {
  const std::string walk = "inputs: {a: uniform()}\nstate: {X: 1}\nsde: {dX: -a*X*dt + dW}\ntime: {end: 1, steps: 2}\n";
  const std::string precise = "outputs: {x: {value: X^2, precision: {abs: 0.02}}}\n";
  const auto [command, rest] = GENERATE_COPY(table<std::string, std::string>({
      {"run", precise + "run: {multilevel: true}"},
      {"run", precise + "run: {multilevel: true, paths: 5000}"},
      {"run", "outputs: {x: {value: X^2, precision: {abs: 0.001}}}\nrun: {sampling: sobol, replicates: 8}"},
      {"run", precise},
      {"importance", "outputs: {x: X, y: {value: X^2, at: [0.5, 1]}}\nrun: {paths: 3000}"},
      {"fit",
       "parameters: {m: 0}\noutputs: {x: (X - m)^2}\nfit: {parameters: {m: [-2, 2]}, minimize: x}\nrun: {paths: 3000}"},
  }));
  CAPTURE(command, rest);
  const Model model = read_model_text(walk + rest);
  const RunOptions options{.backend = "cpu", .keeps_plot_data = false, .checkpoint = "never written"};
  std::unique_ptr<Procedure> procedure = make_procedure(command, model, options);
  int breaks = 0;
  for (int step = 0; step < 400; ++step) {
    const std::vector<Pass> passes = procedure->next();
    if (passes.empty()) break;
    // Every third step is cut short, once there is something to save.
    const bool is_cut = step % 3 == 2 && procedure->revision() > 0;
    std::vector<Outcome> outcomes;
    outcomes.reserve(passes.size());
    for (const Pass& pass : passes) outcomes.push_back(run_part_of(pass, is_cut ? 0.6 : 1));
    procedure->accept(std::move(outcomes));
    if (step % 30 != 2 && !(is_cut && breaks < 3)) continue;
    StoredFile file = procedure->identity();
    procedure->save(file, {});
    procedure = make_procedure(command, model, options);
    procedure->resume(file);
    ++breaks;
  }
  CHECK(breaks >= 3);
  REQUIRE(procedure->next().empty());
  const RunOptions plain{.backend = "cpu"};
  CHECK(digest(procedure->finish({})) == digest(run_to_end(*make_procedure(command, model, plain))));
}

TEST_CASE("an interrupted sweep keeps whole points, and goes on from them") {
  // Point 5 cannot end before the interrupt, and stays behind while the other cores pass it.
  const Model model = read_model_text(
      "parameters: {a: 1}\noutputs: {x: a * uniform()}\nsweep: {grid: {a: 'range(12)'}}\n"
      "run: {paths: '1e13 if a == 5 else 100'}");
  const ScratchFolder folder;
  std::atomic<bool> interrupt = false;
  RunOptions options{.backend = "cpu", .threads = 3, .interrupt = &interrupt, .checkpoint = folder.path + "/kept"};
  options.on_progress = [&](const Progress& now) { interrupt = interrupt || now.done == 11; };
  const SweepResult sweep = run_sweep(model, options);
  CHECK(sweep.interrupted);
  CHECK(sweep.points.size() == 5);
  CHECK(points_in(folder.path + "/kept") == 11);

  const std::unique_ptr<Procedure> resumed = make_procedure("run", model, options);
  resumed->resume(read_stored(folder.path + "/kept"));
  PartQueue missing(resumed->parts()->missing());
  CHECK(missing.take() == 5);
  CHECK_FALSE(missing.take());
}

TEST_CASE("an extension that finishes no point leaves the finished sweep in its checkpoint") {
  const Model model = read_model_text("parameters: {a: 1}\noutputs: {x: a * normal()}\nsweep: {grid: {a: [1, 2]}}");
  const ScratchFolder folder;
  const std::string file = folder.path + "/kept";
  entries_of_sweep(model, 100, file);
  const std::string before = read_stored(file).payload;
  std::atomic<bool> interrupt = false;
  RunOptions longer = on_one_thread(1ULL << 45U, file);
  longer.interrupt = &interrupt;
  longer.on_progress = [&](const Progress& now) { interrupt = now.seconds > 0.05; };
  CHECK(run_sweep(model, longer).points.empty());
  CHECK(read_stored(file).payload != before);
  CHECK(read_stored(file).paths == 100);
  CHECK(points_in(file) == 2);
  CHECK(entries_of_sweep(model, 300, file) == entries_of_sweep(model, 300, std::nullopt));
}

TEST_CASE("a point goes on from its stored paths, unless it is quicker to run them again") {
  const auto [paths, mean] = GENERATE(table<std::uint64_t, double>({{10'000, 4}, {100, 6}}));
  const auto scaled = [](const std::string& factor) {
    return read_model_text("parameters: {a: 1}\noutputs: {x: a * " + factor + "}\nsweep: {grid: {a: [1, 2]}}");
  };
  const ScratchFolder folder;
  const std::string file = folder.path + "/kept";
  entries_of_sweep(scaled("1"), paths, file);
  // The formula changes behind the checkpoint's back, so the mean tells which paths ran again.
  const Model changed = scaled("3");
  const RunOptions options = on_one_thread(2 * paths, file);
  StoredFile stored = read_stored(file);
  stored.model = make_procedure("run", changed, options)->identity().model;
  write_stored(file, stored);
  CHECK(run_sweep(changed, options).points[1].result.outputs[0].estimates[0].mean == mean);
}

TEST_CASE("the points' states are kept as far as they have room") {
  const SweepPoints points(read_model_text("parameters: {a: 1}\noutputs: {x: a}\nsweep: {grid: {a: [1, 2]}}"), {});
  const auto written = [](const PointStates& states) {
    Archive archive;
    states.list().write(archive);
    return archive.take_text();
  };
  PointStates first(points, 1);
  first.keep(0, {.paths = 7, .payload = "sums"});
  CHECK_FALSE(first.wants(1));

  PointStates second(points, 1);
  const std::string text = written(first);
  Archive archive(text, "file");
  second.restore(archive);
  CHECK(second.find(0).value_or(StoredFile()).payload == "sums");
  CHECK_FALSE(second.find(1));
  CHECK(second.wants(0));
  CHECK_FALSE(second.wants(1));
  second.keep(0, {.paths = 9, .payload = "more"});
  CHECK(holds(written(second), "more"));
  CHECK_FALSE(holds(written(second), "sums"));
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
