#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

TEST_CASE("the stored results hold what a run gives today") {
  const Folder folder;
  folder.write("stored.yaml", read_text("tests/cli/stored/every_part.yaml"));
  const std::string json = folder.output("mcsim run stored.yaml --json -o result.csv -o result.JSON");
  CHECK(reproducible(json).dump(1) == reproducible(read_text("tests/cli/stored/format-2.json")).dump(1));
  const Json today = Json::parse(json).flatten();
  const Json first = reproducible(read_text("tests/cli/stored/format-1.json")).flatten();
  for (const auto& entry : first.items()) {
    // The scenario leaves out failed paths, which the error bars of 0.1 did not allow for.
    const std::string& key = entry.key();
    if (holds(key, "/ci/") && entry.value().is_number()) {
      CHECK((key.ends_with('0') ? today.at(key) <= entry.value() : today.at(key) >= entry.value()));
    } else if (key.starts_with("/tallies/") && holds(key, "/stderr")) {
      CHECK(today.at(key) > entry.value());
    } else if (key != "/format" && key != "/stream" && key != "/digest" && !holds(key, "/warnings/")) {
      CHECK(today.at(key) == entry.value());
    }
  }
  CHECK(folder.read("result.JSON") == json);
  CHECK(folder.read("result.csv") == read_text("tests/cli/stored/format-2.csv"));
}

TEST_CASE("a file that cannot be written is refused before the run") {
  const Folder folder;
  const std::string endless = "mcsim run walk.yaml --paths 1e14 -o ";
  folder.output("mkdir folder.json && ln -s walk.yaml link.json");
  folder.check_refused(endless + "absent/result.json", 2, "absent/result.json");
  folder.check_refused(endless + "folder.json", 2, "directory");
  folder.check_refused(endless + "good.json -o result.txt", 2, ".json or .csv");
  folder.check_refused(endless + "walk.yaml", 2, "overwrite");
  folder.check_refused(endless + "link.json", 2, "overwrite");
  CHECK(folder.count_files() == 3);
}

TEST_CASE("a result does not replace the scenario's data") {
  const Folder folder;
  folder.write("data.csv", "loss\n1\n2\n");
  folder.write("data.yaml", "parameters:\n  v: {file: data.csv, column: loss}\noutputs:\n  x: empirical(v)\n");
  folder.check_refused("mcsim run data.yaml -o ./data.csv", 2, "overwrite");
}

TEST_CASE("a failed write keeps the old file, and the result is printed") {
  const Folder folder;
  folder.write("result.json", "old");
  const Exit exit = folder.shell("(ulimit -f 0; mcsim run walk.yaml -q -o result.json 2>&1; echo status $?) | cat");
  CHECK(holds(exit.out, "cannot write 'result.json'"));
  CHECK(holds(exit.out, "20,011 paths"));
  CHECK(holds(exit.out, "status 3"));
  CHECK(folder.read("result.json") == "old");
  CHECK(folder.count_files() == 2);
}

TEST_CASE("a file keeps its link and its permissions") {
  const Folder folder;
  CHECK(folder
            .output(
                "touch real.json; chmod 600 real.json; ln -s real.json link.json; mcsim run walk.yaml -q -o link.json")
            .empty());
  CHECK(std::filesystem::is_symlink(folder.path("link.json")));
  CHECK(std::filesystem::status(folder.path("real.json")).permissions() == std::filesystem::perms{0600});
  CHECK(reproducible(folder.read("real.json"))["paths"] == 20011);
}

TEST_CASE("a closed or full standard output is reported, and the files are whole") {
  const Folder folder;
  for (const std::string redirection : {">&-", ">/dev/full"}) {
    folder.check_refused("rm -f result.json; mcsim run walk.yaml -o result.json " + redirection, 3, "standard output");
    CHECK(reproducible(folder.read("result.json"))["status"] == "complete");
  }
  folder.write("long.yaml", "state: {x: 0}\nstep: x += normal()\ntime: {steps: 1e7}\noutputs: {x: x}\n");
  const Exit exit = folder.shell("(mcsim replay long.yaml --path 0; echo status $? >&2) | head -n 1");
  CHECK(holds(exit.err, "standard output"));
  CHECK(holds(exit.err, "status 3"));
}

TEST_CASE("a path that stands for an open stream continues it") {
  const Folder folder;
  folder.write("s.yaml", "outputs: {x: 1}\nrun: {paths: 10, backend: cpu}\n");
  folder.output("ln -s /dev/stdout out.json; ln -s /dev/fd/3 three.csv; ln -s /dev/stdout out.npy");
  const auto log_of = [&](const std::string& line) {
    folder.output("echo before >job.log; " + line + "; echo after >>job.log");
    std::string log = folder.read("job.log");
    INFO(line << "\n" << log);
    CHECK((log.starts_with("before\n") && log.ends_with("after\n")));
    return log;
  };
  const std::string junit = "mcsim validate s.yaml --junit ";
  for (const std::string way : {"/dev/stdout >>job.log", "/dev/stderr 2>>job.log", "/dev/fd/3 3>>job.log"}) {
    CHECK(holds(log_of(junit + way), "</testsuites>"));
  }
  CHECK(holds(log_of("{ echo before; " + junit + "/dev/stdout; } >job.log"), "</testsuites>"));
  CHECK(holds(log_of("sh -c '" + junit + "/proc/$$/fd/3; true' 3>>job.log"), "</testsuites>"));
  CHECK(holds(log_of("mcsim run s.yaml -o out.json >>job.log"), "\"digest\""));
  CHECK(holds(log_of("mcsim run s.yaml --samples three.csv 3>>job.log"), "\n9,1\n"));
  CHECK(holds(log_of("{ echo before; mcsim run s.yaml --samples out.npy 2>&1; } >job.log"), "cannot write"));
  CHECK(log_of(junit + "/dev/stdin <job.log") == "before\nafter\n");
}

}  // namespace
}  // namespace mcsim::test
