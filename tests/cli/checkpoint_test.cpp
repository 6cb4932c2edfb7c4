#include <csignal>
#include <random>

#include "tests/cli/signals.hpp"

namespace mcsim::test {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  REQUIRE(holds(text, from));
  return text.replace(text.find(from), from.size(), to);
}

/// It has quantiles, a histogram, a series, a tally, a control, a derived value and skipped paths.
std::string kept_scenario(const std::string& sampling = "random") {
  std::string text = replaced(read_text("tests/cli/stored/kept.yaml"), "run: {", "run: {sampling: " + sampling + ", ");
  if (sampling != "antithetic") return text;
  return replaced(replaced(text, "on_failure: skip, ", ""), "sqrt(x + 2)", "sqrt(abs(x + 2))");  // pairs cannot skip
}

std::string kept_with_precision(const std::string& sampling) {
  return replaced(kept_scenario(sampling), "outputs:\n",
                  "outputs:\n  size: {value: 3 * abs(x), precision: {abs: 0.015}}\n");
}

/// The pilot does not see the largest weight, which is too large for the unit of the tally.
const char* const kRareWeight =
    "tallies: {line: {range: [0, 1], bins: 2}}\nstate: {x: 0}\ntime: {steps: 1}\noutputs: {x: x}\n"
    "step: |\n  x = uniform()\n  tally(line, x, 1e12 if x < 5e-4 else x)\nrun: {seed: 3, backend: cpu}\n";

std::string result_of(const Folder& folder, const std::string& line) {
  return reproducible(folder.output(line + " --json")).dump(1);
}

void run_shards(const Folder& folder, const std::string& line) {
  folder.output("for i in 1 2 3; do " + line + " --shard $i/3 --threads $i -o s$i || exit; done");
}

TEST_CASE("three shards merge, in any order, to the plain run") {
  const auto [scenario, options] = GENERATE(table<std::string, std::string>({
      {kept_scenario(), "--paths 5003 --set sigma=0.6"},
      {kept_scenario("antithetic"), "--paths 5003"},
      {kept_scenario("sobol"), "--paths 5003"},
      {kept_scenario("latin_hypercube"), "--paths 5003"},
      {kRareWeight, "--paths 60000"},
      {"use: gbm\nsensitivities: [sigma]\nrun: {backend: cpu}\n", "--paths 301"},
      {"use: heston\nrun: {backend: cpu}\n", "--paths 31 --step-bias"},
      {"use: sir\nrun: {backend: cpu}\n", "--paths 7"},
  }));
  INFO(scenario);
  const Folder folder;
  folder.write("m.yaml", scenario);
  const std::string plain = result_of(folder, "mcsim run m.yaml " + options);
  run_shards(folder, "mcsim run m.yaml " + options);
  CHECK(result_of(folder, "rm m.yaml; mcsim merge s1 s2 s3") == plain);
  folder.output("mcsim merge s3 s1 s2 -o merged.json");
  CHECK(reproducible(folder.read("merged.json")).dump(1) == plain);
}

TEST_CASE("a run that is killed again and again resumes to the plain run", "[slow]") {
  const std::string scenario = GENERATE(kept_scenario(), kept_scenario("antithetic"), kept_scenario("latin_hypercube"),
                                        kept_with_precision("random"), std::string(kRareWeight));
  INFO(scenario);
  const Folder folder;
  folder.write("m.yaml", scenario);
  const std::string line = "mcsim run m.yaml --paths 200000";
  std::mt19937 moments(7);
  int kills = 0;
  for (int i = 0; i < 4; ++i) kills += WIFSIGNALED(signal_after_save(folder, line, SIGKILL, moments() % 4000)) ? 1 : 0;
  CHECK(kills > 0);
  CHECK(result_of(folder, line + " --checkpoint kept") == result_of(folder, line));
}

TEST_CASE("multilevel runs and Sobol indices that are killed resume to the plain run", "[slow]") {
  const auto [line, scenario] = GENERATE(table<std::string, std::string>({
      {"mcsim run m.yaml",
       "state: {S: 1}\nsde: {dS: 0.3*S*dW}\ntime: {end: 1, steps: 2}\nrun: {multilevel: true, backend: cpu}\n"
       "outputs: {call: {value: pos(S - 1), precision: {abs: 0.0002}}}\n"},
      {"mcsim importance m.yaml", "use: walk.yaml\nrun: {paths: 1e6}\n"},
  }));
  INFO(line);
  const Folder folder;
  folder.write("m.yaml", scenario);
  CHECK(WIFSIGNALED(signal_after_save(folder, line, SIGKILL, 0)));
  const Exit exit = folder.shell(line + " --checkpoint kept --json");
  CHECK(holds(exit.err, "resuming from 'kept'"));
  CHECK(reproducible(exit.out).dump(1) == result_of(folder, line));
  folder.check_refused(line + " --checkpoint kept --paths 5000", 2, "give --paths");
}

TEST_CASE("Sobol indices are extended, and merged from shards, to the plain result") {
  const Folder folder;
  folder.write("m.yaml", "use: walk.yaml\nrun: {sampling: antithetic}\n");
  const std::string line = "mcsim importance m.yaml --paths ";
  for (const std::string paths : {"100", "1024", "3001"}) {
    CHECK(result_of(folder, line + paths + " --checkpoint kept") == result_of(folder, line + paths));
  }
  folder.check_refused("mcsim run m.yaml --checkpoint kept", 2, "this is a Sobol indices checkpoint");
  run_shards(folder, line + "3001");
  CHECK(result_of(folder, "mcsim merge s3 s1 s2") == result_of(folder, line + "3001"));
}

TEST_CASE("a killed shard resumes, and an interrupted one writes no shard") {
  const Folder folder;
  folder.write("m.yaml", kept_scenario("antithetic"));
  const std::string line = "mcsim run m.yaml --paths 100000";
  run_shards(folder, line);
  folder.output("rm s2");
  signal_after_save(folder, line + " --shard 2/3 -o s2", SIGKILL, 0);
  folder.check_refused(line + " --shard 1/3 -o s1 --checkpoint kept", 2, "is of shard 2/3, not of shard 1/3");
  folder.check_refused("mcsim run m.yaml --shard 2/3 -o s2 --checkpoint kept", 2, "a shard laid out for 100000 paths");
  folder.output(line + " --shard 2/3 -o s2 --checkpoint kept");
  CHECK(result_of(folder, "mcsim merge s2 s3 s1") == result_of(folder, line));

  folder.output("rm kept");
  CHECK(WEXITSTATUS(signal_after_save(folder, "mcsim run walk.yaml --paths 1e14 --shard 2/3 -o s", SIGTERM, 0)) == 130);
  CHECK(!std::filesystem::exists(folder.path("s")));
}

TEST_CASE("an interrupt keeps every path of its result in the checkpoint") {
  const Folder folder;
  const int signal = GENERATE(SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU);
  const auto inherited = std::signal(signal, SIG_DFL);  // The tests may be running under nohup.
  CHECK(WEXITSTATUS(signal_after_save(folder, "mcsim run walk.yaml --paths 1e14 -o part.json", signal, 2000)) == 130);
  std::signal(signal, inherited);
  const std::string paths = reproducible(folder.read("part.json"))["paths"].dump();
  const Exit exit = folder.shell("mcsim run walk.yaml --json --checkpoint kept --paths " + paths);
  CHECK(holds(exit.err, "holds " + paths + " paths"));
  CHECK(reproducible(exit.out).dump(1) == result_of(folder, "mcsim run walk.yaml --paths " + paths));
}

TEST_CASE("a checkpoint serves one run at a time, which under nohup outlives its terminal") {
  const Folder folder;
  const std::string line = "mcsim run walk.yaml --paths 1e14 --threads 1 --checkpoint kept --checkpoint-every 1ms";
  const Exit exit =
      folder.shell("nohup " + line + " >log 2>&1 & until [ -e kept ]; do sleep 0.01; done; kill -HUP $!; " +
                   "sleep 0.1; timeout 20 " + line + "; echo $?; kill $!; wait $!; echo $?");
  CHECK(holds(exit.err, "'kept' is in use by another run"));
  CHECK(exit.out == "2\n130\n");
  CHECK(folder.count_files() == 3);
}

TEST_CASE("a finished run is extended, and its stages fall where they would have") {
  const std::string scenario = GENERATE(kept_scenario("sobol"), kept_with_precision("random"),
                                        kept_with_precision("antithetic"), std::string(kRareWeight));
  INFO(scenario);
  const Folder folder;
  folder.write("m.yaml", scenario);
  const std::string line = "mcsim run m.yaml --paths ";
  folder.shell("for n in 100 1024 3001; do " + line + "$n --checkpoint kept; done");
  folder.check_refused(line + "2000 --checkpoint kept", 2, "cannot go back to fewer");
  const std::string plain = result_of(folder, line + "60000");
  CHECK(result_of(folder, line + "60000 --checkpoint kept") == plain);
  CHECK(result_of(folder, line + "60000 --checkpoint kept") == plain);
}

TEST_CASE("a checkpoint follows the model and its data, not the file's place, comments or hardware") {
  const Folder folder;
  folder.write("d.csv", "v\n1\n2\n");
  const std::string text = "parameters: {d: {file: d.csv, column: v}}\noutputs: {x: sum(d) * uniform()}\n";
  folder.write("a.yaml", text + "run: {paths: 50, backend: cpu}\n");
  folder.write("b.yaml", "# moved\n\n" + replaced(text, " * ", "*") + "run: {paths: 90, threads: 1}\n");
  folder.output("mcsim run a.yaml --checkpoint kept");
  CHECK(holds(folder.shell("mcsim run b.yaml --checkpoint kept").err, "holds 50 paths"));
  folder.write("d.csv", "v\n1\n3\n");
  folder.check_refused("mcsim run b.yaml --checkpoint kept", 2, "another model");
}

TEST_CASE("damaged, foreign and mixed files are refused by name, and stay as they are") {
  const Folder folder;
  run_shards(folder, "mcsim run walk.yaml");
  folder.output(
      "r='mcsim run walk.yaml'; $r --checkpoint kept -o result.json; $r --shard 2/3 --seed 6 -o seed;"
      "$r --shard 2/3 --set sd=2 -o set; $r --shard 2/3 --paths 99 -o paths; $r --shard 2/4 -o four; cp s2 twin");
  const std::string kept = folder.read("kept");
  const std::string resume = "mcsim run walk.yaml --checkpoint ";
  const std::pair<std::string, const char*> files[] = {
      {"", "bad: the file is empty"},
      {kept.substr(0, 40), "bad: the file is truncated"},
      {kept.substr(0, kept.size() - 1), "bad: the file is truncated"},
      {kept + "\n", "checksum"},
      {replaced(kept, "count 20011", "count 20012"), "checksum"},
      {replaced(kept, "seed 5", "seed 6"), "checksum"},
      {replaced(kept, "\n", "\r\n"), "line ends"},
      {replaced(kept, "format 2", "format 3"), "has format 3"},
      {folder.read("result.json"), "bad: this is not a checkpoint"},
      {folder.read("s1"), "this is a shard, not a checkpoint"},
      {read_text("tests/cli/stored/stream-0.checkpoint"), "stream 0"},
  };
  for (const auto& [text, mention] : files) {
    folder.write("bad", text);
    folder.check_refused(resume + "bad", 2, mention);
    CHECK(folder.read("bad") == text);
  }
  const std::pair<std::string, const char*> lines[] = {
      {resume + "kept --seed 6", "has seed 5, and this run has seed 6"},
      {resume + "kept --set sd=2", "another model"},
      {resume + "/dev/full", "must be a regular file"},
      {resume + "no/kept", "make its folder"},
      {resume + "r.json -o r.json", "both name"},
      {resume + "kept --checkpoint-every soon", "length of time"},
      {"mcsim run walk.yaml --checkpoint-every 1s", "needs --checkpoint"},
      {"mcsim merge s1 s3", "shard 2/3 is missing"},
      {"mcsim merge s2", "shards 1/3, 3/3 are missing"},
      {"mcsim merge s1 s2 twin s3", "shard 2/3 is repeated"},
      {"mcsim merge s1 seed s3", "seed: this shard has seed 6"},
      {"mcsim merge s1 set s3", "set: this shard is of another model"},
      {"mcsim merge s1 paths s3", "3 shards of 99 paths"},
      {"mcsim merge s1 four s3", "one of 4 shards"},
      {"mcsim merge s1 kept s3", "this is a checkpoint, not a shard"},
      {"mcsim merge s1 absent s3", "absent: cannot read"},
  };
  for (const auto& [line, mention] : lines) folder.check_refused(line, 2, mention);
  CHECK(folder.read("kept") == kept);
}

TEST_CASE("what cannot be kept or split is refused with the reason") {
  const Folder folder;
  folder.write("precise.yaml", kept_with_precision("random"));
  folder.write("cube.yaml", kept_scenario("latin_hypercube"));
  folder.write("timed.yaml", "use: walk.yaml\nrun: {time_limit: 1h}\n");
  folder.write("rare.yaml", kRareWeight);
  folder.output("mcsim run cube.yaml --checkpoint cube");
  const std::pair<std::string, const char*> lines[] = {
      {"precise.yaml --shard 1/2 -o s", "--shard cannot go with precision"},
      {"timed.yaml --shard 1/2 -o s", "--shard cannot go with time_limit"},
      {"walk.yaml --shard 1/2 -o s --samples x.csv", "--shard cannot go with --samples"},
      {"walk.yaml --checkpoint c --samples x.csv", "--checkpoint cannot go with --samples"},
      {"walk.yaml --checkpoint c --backend reference", "reference"},
      {"walk.yaml --shard 1/2", "needs one -o"},
      {"walk.yaml --shard 1/2 -o walk.yaml", "would overwrite"},
      {"walk.yaml --shard 0/2 -o s", "from 1 to N"},
      {"walk.yaml --shard 3/2 -o s", "from 1 to N"},
      {"walk.yaml --shard 1/3 -o s --paths 2", "at most 2 shards"},
      {"cube.yaml --checkpoint cube --paths 9000", "Latin hypercube laid out for 300 paths"},
  };
  for (const auto& [line, mention] : lines) folder.check_refused("mcsim run " + line, 2, mention);
  run_shards(folder, "mcsim run rare.yaml --paths 3000");
  CHECK(result_of(folder, "mcsim merge s1 s2 s3") == result_of(folder, "mcsim run rare.yaml --paths 3000"));
}

TEST_CASE("a full disk loses neither the checkpoint nor the result") {
  const Folder folder;
  folder.output("mcsim run walk.yaml --paths 100 --checkpoint kept");
  const std::string kept = folder.read("kept");
  const std::ptrdiff_t files = folder.count_files();
  const std::string out =
      folder.output("(ulimit -f 0; mcsim run walk.yaml --checkpoint kept 2>&1; echo status $?) | cat");
  CHECK(holds(out, "cannot write 'kept'"));
  CHECK(holds(out, "20,011 paths"));
  CHECK(holds(out, "status 3"));
  CHECK(folder.read("kept") == kept);
  CHECK(folder.count_files() == files);
  folder.check_refused("mcsim run walk.yaml --shard 1/2 -o /dev/full", 3, "No space left");
}

TEST_CASE("several ranks may not repeat one run") {
  const Folder folder;
  const std::string name = GENERATE("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS");
  folder.check_refused(name + "=2 mcsim run walk.yaml", 2, "--shard");
  folder.output(name + "=2 mcsim run walk.yaml --shard 1/2 -o s");
  folder.output(name + "=1 SLURM_NTASKS=8 mcsim run walk.yaml");
}

TEST_CASE("the stored checkpoint and shards of format 1 open") {
  const Folder folder;
  std::filesystem::copy("tests/cli/stored", folder.path(""));
  const std::string plain = result_of(folder, "mcsim run untallied.yaml");
  CHECK(result_of(folder, "mcsim merge untallied-*.shard") == plain);
  const Exit exit = folder.shell("mcsim run untallied.yaml --json --checkpoint untallied-format-1.checkpoint");
  CHECK(holds(exit.err, "holds 100 paths"));
  CHECK(reproducible(exit.out).dump(1) == plain);
}

TEST_CASE("a checkpoint of format 1 with a tally gives its numbers, and is not extended") {
  const Folder folder;
  std::filesystem::copy("tests/cli/stored", folder.path(""));
  const auto check_means = [&](const std::string& json, const std::string& options) {
    const Json stored = Json::parse(json), fresh = Json::parse(folder.output("mcsim run kept.yaml --json" + options));
    for (const char* number : {"/paths", "/outputs/end/mean", "/outputs/square/stderr",
                               "/outputs/end/quantiles/1/value", "/derived/ratio/mean", "/tallies/line/mean"}) {
      CHECK(stored.at(Json::json_pointer(number)) == fresh.at(Json::json_pointer(number)));
    }
  };
  check_means(folder.output("mcsim merge format-1-*.shard --json"), "");
  const std::string line = "mcsim run kept.yaml --json --checkpoint format-1.checkpoint";
  const Exit exit = folder.shell(line);
  CHECK(exit.status == 2);
  CHECK(holds(exit.err, "lost the weights of a tally"));
  check_means(exit.out, " --paths 100");
  CHECK(folder.shell(line + " --paths 100").status == 0);
  CHECK(folder.read("format-1.checkpoint") == read_text("tests/cli/stored/format-1.checkpoint"));
}

}  // namespace
}  // namespace mcsim::test
