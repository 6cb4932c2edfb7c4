#include "cli/launcher.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>

#include "base/module.hpp"
#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "engine/cluster/follower.hpp"

namespace mcsim::cli {
namespace {

constexpr std::string_view kShardHint =
    "give each rank its own --shard I/N and -o file for 'mcsim merge'; or set MCSIM_MPI=0 if each has a run of its own";

// It is set only under MPI.
std::optional<cluster::Channel> the_channel;

/// What the launcher says of this process.
struct Launch {
  std::uint64_t rank = 0, size = 1;
  const char* variable = "";
  bool can_join = true;  ///< The launcher serves the interface through which MPI finds the other ranks.
};

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

std::optional<std::uint64_t> number_in(const char* variable) {
  return is_set(variable) ? parse_whole(std::getenv(variable)) : std::nullopt;
}

/// Gives nothing if MCSIM_MPI leaves the choice to mcsim.
std::optional<bool> is_mpi_wanted() {
  const std::string_view value = is_set("MCSIM_MPI") ? std::getenv("MCSIM_MPI") : "";
  if (value.empty()) return {};
  if (value == "0" || value == "1") return value == "1";
  throw InputError({}, fmt::format("MCSIM_MPI is '{}'", excerpt(value)), "set it to 0 or 1, or unset it");
}

/// `srun --pty bash` gives its shell the variables of task 0, but no other task runs what is typed there. Tasks that
/// are launched from that shell inherit SLURM_PTY_PORT: those of srun have no terminal, and MPICH marks its own.
bool is_typed_in_slurm_shell(const Launch& launch) {
  const bool is_the_task = number_in("SLURM_TASK_PID") == static_cast<std::uint64_t>(getpid());
  if (!is_set("SLURM_PTY_PORT") || launch.rank > 0 || is_the_task) return false;
  if (is_set("OMPI_COMM_WORLD_SIZE") || is_set("MPI_LOCALNRANKS")) return false;
  return !launch.can_join || std::ifstream("/dev/tty").is_open();
}

Launch find_launch() {
  // The innermost launcher comes first: mpirun starts its daemons with srun. Not SLURM_NTASKS, which a batch script
  // has too, though it runs once.
  constexpr std::array kVariables = {std::pair{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                     std::pair{"PMI_SIZE", "PMI_RANK"},
                                     std::pair{"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
  // Without one of these, Open MPI takes srun's tasks for a job and dies in MPI_Init.
  constexpr std::array kInterfaces = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK", "PMI_CONTROL_PORT"};
  const std::optional<bool> is_wanted = is_mpi_wanted();
  if (is_wanted == false) return {};
  for (const auto& [size, rank] : kVariables) {
    const std::optional<std::uint64_t> ranks = number_in(size);
    if (!ranks) continue;
    const Launch launch{number_in(rank).value_or(0), *ranks, size,
                        is_wanted == true || std::ranges::any_of(kInterfaces, is_set)};
    return is_wanted == true || !is_typed_in_slurm_shell(launch) ? launch : Launch{};
  }
  return {};
}

/// False if rank 0 refuses the job, and this one has nothing to add. Throws InputError.
bool start_mpi(const Launch& launch) {
  const auto refusal = [&](std::string_view reason, std::string_view remedy) {
    return InputError({},
                      fmt::format("a launcher has started {} ranks ({}), but {}", launch.size, launch.variable, reason),
                      fmt::format("{}; or {}", remedy, kShardHint));
  };
  constexpr std::string_view kLauncherHint =
      "use 'srun --mpi=pmix', or the mpirun of the MPI that mcsim was built with";
  if (!launch.can_join) {
    if (launch.rank > 0) return false;
    throw refusal("gives MPI no way to join them, so each would repeat the same run", kLauncherHint);
  }
  // Open MPI's plugins look for its symbols among the global ones.
  const ModuleEntry module = load_module("mcsim_mpi.so", "mcsim_start_mpi", true);
  if (!module.load_error.empty()) {
    // This may be so on one node or on all. If on all, mpirun ends the job after rank 0's message.
    if (launch.rank > 0) std::this_thread::sleep_for(std::chrono::seconds(3));
    throw refusal(fmt::format("rank {} cannot load MPI: {}", launch.rank, module.load_error),
                  "install the MPI that mcsim was built with");
  }
  if (module.function == nullptr) {
    if (launch.rank > 0) return false;
    throw refusal("this mcsim has no MPI, so each would repeat the same run",
                  "install MPI (libopenmpi-dev on Debian and Ubuntu), and run CMake and the build again");
  }
  std::unique_ptr<cluster::Transport> transport(reinterpret_cast<decltype(&mcsim_start_mpi)>(module.function)());
  if (transport->size() == 1) {
    if (launch.rank > 0) return false;
    throw refusal("MPI sees each of them alone, so each would repeat the same run", kLauncherHint);
  }
  // A rank that left by itself would take rank 0 with it, before that has saved anything.
  transport->rank() > 0 ? await_interrupts() : defer_interrupts();
  the_channel.emplace(std::move(transport), cluster::ChannelOptions{&interrupt_flag(), [] { std::raise(SIGTERM); }});
  if (is_follower()) silence_console();
  return true;
}

int call_if_due(const std::vector<std::string>& words, const std::function<int()>& command) {
  const auto keeps_ranks_apart = [](const std::string& word) {
    return word == "--help" || word == "-h" || word == "--shard" || word.starts_with("--shard=");
  };
  const bool is_shared = !words.empty() && (words[0] == "run" || words[0] == "fit" || words[0] == "importance");
  if (!is_shared || std::ranges::any_of(words, keeps_ranks_apart)) return command();
  const Launch launch = find_launch();
  return launch.size <= 1 || start_mpi(launch) ? command() : kExitDone;
}

}  // namespace

int launch(const std::vector<std::string>& words, const std::function<int()>& command) {
  int status = kExitDone;
  try {
    status = call_if_due(words, command);
  } catch (const std::exception& error) {
    // A follower ends with 0, so that the launcher passes on the status of rank 0.
    if (is_follower()) {
      cluster::report_fault(*the_channel, error);
    } else {
      status = report_exception();
    }
  }
  if (the_channel) the_channel->close(kExitRunFailed);
  return status;
}

bool is_follower() { return the_channel && the_channel->rank() > 0; }

cluster::Channel* mpi_channel() { return the_channel ? &*the_channel : nullptr; }

}  // namespace mcsim::cli
