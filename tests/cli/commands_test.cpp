#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

TEST_CASE("every command explains itself") {
  const Folder folder;
  const std::string overview = folder.output("mcsim --help");
  for (const std::string command : {"run", "check", "validate", "replay", "init", "models", "devices"}) {
    CHECK(holds(overview, "  " + command));
    CHECK(folder.output("mcsim " + command + " --help").starts_with("usage: mcsim " + command));
  }
  CHECK(folder.output("mcsim --version").starts_with("mcsim 0."));
  CHECK(holds(folder.output("mcsim devices"), "GFLOP/s"));
}

TEST_CASE("a wrong command line is refused, with a hint") {
  const Folder folder;
  folder.check_refused("mcsim", 2, "usage");
  folder.check_refused("mcsim rnu walk.yaml", 2, "did you mean 'run'");
  folder.check_refused("mcsim walk.yaml", 2, "mcsim run walk.yaml");
  folder.check_refused("mcsim run", 2, "needs FILE");
  folder.check_refused("mcsim run walk.yaml walk.yaml", 2, "unexpected");
  folder.check_refused("mcsim run absent.yaml", 2, "absent.yaml");
  folder.check_refused("mcsim run walk.yaml --path 5", 2, "did you mean '--paths'");
  folder.check_refused("mcsim run walk.yaml --paths", 2, "--paths");
  folder.check_refused("mcsim run walk.yaml --seed 1 --seed 2", 2, "more than once");
  folder.check_refused("mcsim run walk.yaml --seed 18446744073709551616", 2, "--seed");
  folder.check_refused("mcsim run walk.yaml --backend cdua", 2, "did you mean 'cuda'");
  folder.check_refused("mcsim run walk.yaml --devices 0,", 2, "--devices");
  folder.check_refused("mcsim run walk.yaml --set sdd=2", 2, "'sd'");
  folder.check_refused("MCSIM_SIMD=sse mcsim run walk.yaml", 2, "MCSIM_SIMD");
  folder.check_refused("mcsim replay walk.yaml", 2, "--path");
  for (const std::string paths : {"0", "-5", "1.5", "10,000", "10.000", "1e", "e3", "1e-2", "1e30", "many", "''"}) {
    folder.check_refused("mcsim run walk.yaml --paths " + paths, 2, "whole number");
  }
}

TEST_CASE("options override the file") {
  const Folder folder;
  const auto result = [&](const std::string& options) {
    return Json::parse(folder.output("mcsim run walk.yaml --json " + options));
  };
  for (const std::string paths : {"2500", "2_500", "2.5e3", "25E+2"})
    CHECK(result("--paths " + paths)["paths"] == 2500);
  CHECK(result("--seed 18446744073709551615")["seed"].dump() == "18446744073709551615");
  CHECK(result("--set sd=1/4")["parameters"]["sd"] == 0.25);
  CHECK(result("--backend reference --paths 100")["execution"]["backend"] == "reference");
}

TEST_CASE("threads and instruction sets change no bit") {
  const Folder folder;
  const std::string run = " mcsim run walk.yaml --json --paths 200011 ";
  const Json expected = reproducible(folder.output(run + "--threads 1"));
  for (const std::string options : {"--threads 2", "--threads 7", "--backend auto"}) {
    CHECK(reproducible(folder.output(run + options)) == expected);
  }
  CHECK(reproducible(folder.output("MCSIM_SIMD=avx2" + run)) == expected);
  const std::string portable = folder.output("MCSIM_SIMD=portable" + run);
  CHECK(reproducible(portable) == expected);
  CHECK(holds(portable, "(portable)"));
}

TEST_CASE("an unknown back end is refused at its place, whatever the options say") {
  const Folder folder;
  folder.write("s.yaml", "outputs: {x: 1}\nrun: {backend: gpu}\n");
  for (const std::string line : {"run s.yaml --backend cpu", "check s.yaml", "replay s.yaml --path 0"}) {
    folder.check_refused("mcsim " + line, 2, "s.yaml:2:16: 'backend' cannot be 'gpu'");
  }
}

TEST_CASE("with no GPU, cuda fails with the reason") {
  Folder().check_refused("CUDA_VISIBLE_DEVICES= mcsim run walk.yaml --backend cuda", 3, "CUDA");
}

TEST_CASE("a failed path comes with the command that replays it") {
  const Folder folder;
  folder.write("it's.yaml", "parameters: {a: 9}\ninputs:\n  z: normal()\noutputs:\n  root: sqrt(z + a)\n");
  const Exit run = folder.shell("mcsim run it*.yaml --seed 8 --set 'a=(1 + 2)' -o result.json");
  CHECK(run.status == 3);
  CHECK(run.err.starts_with("it's.yaml:5:9: path "));
  CHECK(folder.count_files() == 2);
  const std::size_t line = run.err.find("mcsim replay");
  REQUIRE(line != std::string::npos);
  const Exit replay = folder.shell(run.err.substr(line));
  CHECK(replay.status == 3);
  CHECK(holds(replay.out, "z  -3."));
  CHECK((!replay.err.empty() && run.err.starts_with(replay.err)));
}

TEST_CASE("replay shows an output that follows one with a control") {
  const Folder folder;
  folder.write("s.yaml",
               "inputs: {u: uniform()}\noutputs:\n  a: {value: u^2, control: {value: u, mean: 0.5}}\n  b: 7\n");
  CHECK(holds(folder.output("mcsim replay s.yaml --path 0"), "b  7"));
}

TEST_CASE("replay shows the path that a run has") {
  const Folder folder;
  const Json result = Json::parse(folder.output("mcsim run walk.yaml --json --paths 1"));
  std::istringstream csv(folder.output("mcsim replay walk.yaml --path 0 --csv"));
  std::vector<std::string> rows;
  for (std::string row; std::getline(csv, row);) rows.push_back(row);
  REQUIRE(rows.size() == 5);
  CHECK(rows[0] == R"("t","x","drift","output x")");
  CHECK(rows[1].starts_with("0,0,0."));
  const std::string x = rows[4].substr(rows[4].rfind(',') + 1);
  CHECK(rows[4] == "3," + x + ",," + x);
  CHECK(std::stod(x) == result["outputs"]["x"]["mean"].get<double>());
  CHECK(holds(folder.output("mcsim replay walk.yaml --path 0"), "outputs\n  x  " + x));
}

TEST_CASE("control characters in names are kept in data, and never shown") {
  const Folder folder;
  folder.write("s\x1b.yaml",
               "name: \"n\\e[2J\"\ninputs: {u: uniform()}\nrun: {paths: 100, backend: cpu}\n"
               "outputs: {\"a\\e]0;\\a\\r\\u009b\\x7f\": u, \"never\\e[1m\": {value: u, given: u > 2}}\n");
  for (const std::string line :
       {"check s*.yaml", "check s*.yaml --emit ir", "run s*.yaml -o r.json", "report r.json", "replay s*.yaml --path 0",
        "importance s*.yaml", "validate s*.yaml", "report s*.yaml"}) {
    const std::string shown = folder.shell("mcsim " + line + " 2>&1").out;
    INFO(line << "\n" << shown);
    CHECK(shown.size() > 10);
    CHECK(shown.find_first_of("\x1b\a\r\x9b\x7f") == std::string::npos);
  }
  CHECK(Json::parse(folder.output("mcsim report r.json --json"))["outputs"].contains("a\x1b]0;\a\r\u009b\x7f"));
  CHECK(holds(folder.output("mcsim replay s*.yaml --path 0 --csv"), "never\x1b[1m"));
}

#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
TEST_CASE("a processor without FMA gives the same bits, and a notice") {
  const Folder folder;
  const std::string without = "MCSIM_SIMD=portable GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4 ";
  const std::string line = "mcsim run walk.yaml --json --paths 2000";
  const Exit slow = folder.shell(without + line);
  const Exit usual = folder.shell(line);
  CHECK(holds(slow.err, "no fused multiply-add"));
  CHECK((usual.err.empty() || !__builtin_cpu_supports("fma")));
  CHECK(reproducible(slow.out) == reproducible(usual.out));
  CHECK(holds(folder.output(without + "mcsim devices"), "no fused multiply-add"));
}
#endif

TEST_CASE("check goes on after a bad file") {
  const Folder folder;
  folder.write("bad.yaml", "outputs: {x: nothing}\n");
  const Exit exit = folder.shell("mcsim check bad.yaml walk.yaml");
  CHECK(exit.status == 2);
  CHECK(exit.err.starts_with("bad.yaml:1:14: "));
  CHECK(exit.out == "walk.yaml: ok\n");
  CHECK(holds(folder.output("mcsim check walk.yaml --emit ir"), "step"));
  CHECK(holds(folder.output("mcsim check walk.yaml --emit cuda"), "#include"));
}

TEST_CASE("init writes a file that runs, and never overwrites") {
  const Folder folder;
  CHECK(holds(folder.output("mcsim models"), "heston"));
  folder.output("mcsim init heston && mcsim run heston.yaml --paths 100");
  folder.write("heston.yaml", "my edits");
  folder.check_refused("mcsim init heston", 2, "exists");
  CHECK(folder.read("heston.yaml") == "my edits");
  folder.check_refused("mcsim init hestn", 2, "did you mean 'heston'");
}

TEST_CASE("init writes a model's data beside it, and keeps data that is there") {
  const Folder folder;
  const std::string data = "sub/age_structured_seir.contacts.csv";
  folder.output("mkdir sub && mcsim init age_structured_seir -o sub/a.yaml && mcsim check sub/a.yaml");
  CHECK(holds(folder.read(data), "65+"));
  folder.write(data, "my edits");
  CHECK(holds(folder.output("mcsim init age_structured_seir -o sub/b.yaml"), "kept"));
  CHECK(folder.read(data) == "my edits");
}

}  // namespace
}  // namespace mcsim::test
