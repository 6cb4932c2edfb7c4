#include <fcntl.h>
#include <unistd.h>

#include "tests/cli/signals.hpp"

namespace mcsim::test {
namespace {

TEST_CASE("without the MPI module a plain run works, and several ranks are refused once") {
  const Folder folder;
  folder.output("cp \"$(command -v mcsim)\" alone; ./alone run walk.yaml");
  folder.check_refused("PMI_SIZE=2 PMI_RANK=0 ./alone run walk.yaml", 2, "this mcsim has no MPI");
  folder.check_refused("PMI_SIZE=2 PMI_RANK=0 ./alone importance walk.yaml", 2, "this mcsim has no MPI");
  CHECK(folder.output("PMI_SIZE=2 PMI_RANK=1 ./alone run walk.yaml 2>&1").empty());
}

TEST_CASE("only a launcher makes the program load MPI") {
  CHECK(!holds(Folder().output("LD_DEBUG=files mcsim run walk.yaml 2>&1"), "libmpi"));
}

TEST_CASE("in a task farm each rank runs its own command, and reports its own failure") {
  const Folder folder;
  const std::string rank = GENERATE("OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=1 ", "PMI_SIZE=2 PMI_RANK=1 ",
                                    "SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=1 ");
  for (const std::string command : {"mcsim check", "mcsim validate", "mcsim report", "MCSIM_MPI=0 mcsim run"}) {
    CHECK(folder.shell(rank + command + " absent.yaml").status == 2);
  }
  CHECK(holds(folder.output(rank + "MCSIM_MPI=0 mcsim run walk.yaml"), "20,011 paths"));
  CHECK(folder.output(rank + "mcsim run --help").starts_with("usage"));
  folder.output(rank + "mcsim run walk.yaml --shard 2/2 -o s");
  CHECK(folder.count_files() == 2);
  folder.check_refused(rank + "MCSIM_MPI=no mcsim run walk.yaml", 2, "MCSIM_MPI is 'no'");
}

/// Gives what the line prints in a session of its own, with or without a terminal.
std::string output_in_session(const Folder& folder, const std::string& line, bool has_terminal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  const std::string script = folder.script("exec >../out 2>&1; " + line);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    setsid();
    if (has_terminal) open(ptsname(terminal), O_RDWR);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  waitpid(child, nullptr, 0);
  close(terminal);
  return folder.read("../out");
}

TEST_CASE("what is typed in the shell of srun --pty runs alone, unless it launches ranks") {
  const Folder folder;
  // This copy has no module, so it says when it tries to start MPI.
  folder.output("cp \"$(command -v mcsim)\" alone");
  const auto outcome = [&](const std::string& variables, bool has_terminal, const std::string& start = "") {
    return output_in_session(folder,
                             "export SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_TASK_PID=$$ " + variables + "; " +
                                 start + " ./alone run walk.yaml; true",
                             has_terminal);
  };
  const std::string shell = "SLURM_PTY_PORT=40000 ";
  const char* const runs = "20,011 paths";
  const char* const starts_mpi = "this mcsim has no MPI";
  CHECK(holds(outcome(shell, true), runs));
  CHECK(holds(outcome(shell, false), runs));
  CHECK(holds(outcome(shell + "PMIX_RANK=0", true), runs));
  CHECK(holds(outcome(shell + "PMI_SIZE=4 PMI_RANK=0", true), runs));
  CHECK(holds(outcome(shell + "PMIX_RANK=0", false), starts_mpi));
  CHECK(holds(outcome(shell + "PMIX_RANK=0", true, "exec"), starts_mpi));
  CHECK(holds(outcome(shell + "OMPI_COMM_WORLD_SIZE=2", true), starts_mpi));
  CHECK(holds(outcome(shell + "PMI_SIZE=2 MPI_LOCALNRANKS=2", true), starts_mpi));
  CHECK(holds(outcome("", false), "gives MPI no way to join them"));
  CHECK(holds(outcome("MCSIM_MPI=1", false), starts_mpi));
}

#ifdef MCSIM_MPIEXEC

/// Open MPI's settings are variables, which another MPI ignores. The ranks stay on shared memory, and a job that hangs
/// is ended. MPI's own leaks are no concern of ours.
std::string on_ranks(int ranks) {
  return "env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
         "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
         "OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0 "
         "MPIEXEC_TIMEOUT=120 ASAN_OPTIONS=detect_leaks=0 " MCSIM_MPIEXEC " -n " +
         std::to_string(ranks) + " ";
}

/// Rank 2 of 3 runs `odd` in the shell first.
std::string with_odd_rank(const std::string& odd, const std::string& line) {
  return on_ranks(2) + line + " : -n 1 sh -c '" + odd + "; exec " + line + "'";
}

std::string digested(const Folder& folder, const std::string& line) {
  return reproducible(folder.output(line + " --json")).dump(1);
}

void check_said_once(const Folder& folder, const std::string& line, int status, std::string_view text) {
  const Exit exit = folder.shell(line);
  INFO(line << "\n" << exit.err);
  CHECK(exit.status == status);
  CHECK(holds(exit.err, text));
  CHECK(exit.err.find(text) == exit.err.rfind(text));
  CHECK(exit.out.empty());
}

TEST_CASE("1, 2 and 3 ranks give the plain result", "[mpi]") {
  const Folder folder;
  // Between them: quantiles, a histogram, a series, a tally, a control, skipped paths and a sweep.
  const std::string name = GENERATE("kept.yaml", "sweep.yaml");
  folder.write(name, read_text("tests/cli/stored/" + name));
  const std::string line = "mcsim run " + name + " --paths 50021";
  const std::string plain = digested(folder, line);
  for (const int ranks : {1, 2, 3}) CHECK(digested(folder, on_ranks(ranks) + line) == plain);
}

TEST_CASE("every kind of run gives the plain result on 3 ranks", "[mpi][slow]") {
  const std::string draw = "inputs: {x: normal(), y: uniform()}\n";
  const auto [scenario, command] = GENERATE_COPY(table<std::string, std::string>({
      {draw + "outputs: {z: {value: x * y, precision: {abs: 0.002}}}\n", "run"},
      {draw + "outputs: {z: {value: x * y, quantiles: 0.9}}\nrun: {sampling: sobol, paths: 65536}\n", "run"},
      {draw + "outputs: {z: {value: x + y, quantiles: 0.9}}\nrun: {sampling: antithetic, paths: 50000}\n", "run"},
      {draw + "outputs: {z: x * y}\nrun: {sampling: latin_hypercube, paths: 50000}\n", "run"},
      {draw + "outputs: {z: x * y + x}\nrun: {paths: 50000}\n", "importance"},
      {draw + "parameters: {a: 1}\noutputs: {z: (x + y - a)^2}\nfit: {parameters: {a: [0, 2]}, minimize: z}\n",
       "fit --paths 3e6"},
      {"use: gbm\nsensitivities: [sigma]\n", "run --paths 5000"},
      {"use: heston\n", "run --paths 2000 --step-bias"},
      {"state: {S: 1}\nsde: {dS: 0.3*S*dW}\ntime: {end: 1, steps: 2}\nrun: {multilevel: true}\n"
       "outputs: {call: {value: pos(S - 1), precision: {abs: 0.001}}}\n",
       "run"},
      // The pilot does not see the largest weight, which is too large for the unit of the tally.
      {"tallies: {line: {range: [0, 1], bins: 2}}\nstate: {x: 0}\ntime: {steps: 1}\noutputs: {x: x}\n"
       "step: |\n  x = uniform()\n  tally(line, x, 1e12 if x < 5e-4 else x)\nrun: {seed: 3, paths: 60000}\n",
       "run"},
  }));
  INFO(scenario);
  const Folder folder;
  folder.write("m.yaml", scenario);
  const std::string line = "mcsim " + command + " m.yaml --backend cpu";
  CHECK(digested(folder, on_ranks(3) + line) == digested(folder, line));
}

TEST_CASE("all ranks work, and rank 0 writes their samples in order", "[mpi][slow]") {
  const Folder folder;
  const std::string line = "mcsim run walk.yaml --paths 300000 --threads 1 --json --samples ";
  folder.output(line + "plain.npy");
  const Json result = Json::parse(folder.output(on_ranks(3) + line + "ranks.npy"));
  CHECK(result["execution"]["device"].get<std::string>().starts_with("3 ranks of "));
  folder.output("cmp plain.npy ranks.npy");
}

TEST_CASE("an error on any rank gives one message", "[mpi][slow]") {
  const Folder folder;
  const std::string line = "mcsim run walk.yaml";
  check_said_once(folder, on_ranks(3) + "mcsim run absent.yaml", 2, "absent.yaml");
  check_said_once(folder, on_ranks(3) + line + " -o no/such.json", 2, "no/such.json");
  check_said_once(folder, with_odd_rank("mkdir other; cd other", line), 2, "rank 2 on ");
  check_said_once(folder, with_odd_rank("cd other; sed s/5,/6,/ ../walk.yaml >walk.yaml", line), 2, "another scenario");
  check_said_once(folder, on_ranks(2) + line + " : -n 1 env CUDA_VISIBLE_DEVICES= " + line + " --backend cuda", 3,
                  "cannot use CUDA");

  folder.write("fails.yaml", "outputs: {x: sqrt(normal() + 4)}\nrun: {paths: 1e7, backend: cpu}\n");
  check_said_once(folder, on_ranks(3) + "mcsim run fails.yaml", 3, folder.shell("mcsim run fails.yaml").err);
}

TEST_CASE("ranks that are stopped leave a prefix, and a checkpoint that any number of ranks resumes", "[mpi][slow]") {
  const Folder folder;
  const std::string line = "mcsim run walk.yaml --paths ";
  std::string scenario = folder.read("walk.yaml");
  folder.write("timed.yaml", scenario.insert(scenario.find("seed"), "time_limit: 500ms, "));
  const Json timed = Json::parse(folder.output(on_ranks(3) + "mcsim run timed.yaml --paths 1e14 --json"));
  CHECK(timed["status"] == "time_limit");

  // The signal reaches only rank 2, once there is a checkpoint.
  const Exit exit = folder.shell(with_odd_rank("(until [ -e kept ]; do sleep 0.1; done; kill $$) & true",
                                               line + "1e14 --json --checkpoint kept --checkpoint-every 50ms"));
  CHECK(exit.status == 130);
  const Json part = Json::parse(exit.out);
  CHECK(part["status"] == "interrupted");
  CHECK(Json::parse(folder.output(line + part["paths"].dump() + " --json"))["outputs"] == part["outputs"]);
  const std::string more = line + std::to_string(part["paths"].get<std::uint64_t>() + 30000);
  CHECK(digested(folder, on_ranks(2) + more + " --checkpoint kept") == digested(folder, more));
}

TEST_CASE("a sweep's checkpoint resumes on several ranks", "[mpi]") {
  const Folder folder;
  folder.write("m.yaml", folder.read("walk.yaml") + "sweep: {grid: {sd: 'linspace(1, 2, 40)'}}\n");
  const std::string line = "mcsim run m.yaml";
  signal_after_save(folder, line, SIGKILL, 0);
  const std::string plain = digested(folder, line);
  CHECK(digested(folder, on_ranks(3) + line + " --checkpoint kept") == plain);
  CHECK(digested(folder, line + " --checkpoint kept") == plain);
}

TEST_CASE("tasks that MPI does not join are refused", "[mpi]") {
  Folder().check_refused(
      "ASAN_OPTIONS=detect_leaks=0 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self PMI_SIZE=2 mcsim run walk.yaml", 2,
      "MPI sees each of them alone");
}

#endif

}  // namespace
}  // namespace mcsim::test
