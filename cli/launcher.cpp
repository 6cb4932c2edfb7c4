#include "cli/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "base/module.hpp"
#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "engine/cluster/follower.hpp"

namespace mcsim::cli {
namespace {

constexpr std::string_view kShardHint =
    "give each rank its own --shard I/N and -o file, and join them with 'mcsim merge'";

// It is set only under MPI.
std::optional<cluster::Channel> the_channel;

/// What the launcher says of this process.
struct Launch {
  std::uint64_t rank = 0, size = 1;
  const char* variable = "";
};

Launch find_launch() {
  // The innermost launcher comes first: mpirun starts its daemons with srun. Not SLURM_NTASKS, which a batch script
  // has too, though it runs once.
  constexpr std::array kVariables = {std::pair{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                     std::pair{"PMI_SIZE", "PMI_RANK"},
                                     std::pair{"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
  const auto number = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? parse_whole(value) : std::nullopt;
  };
  for (const auto& [size, rank] : kVariables) {
    if (const auto ranks = number(size)) return {number(rank).value_or(0), *ranks, size};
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
    throw refusal("MPI sees each of them alone, so each would repeat the same run",
                  "use 'srun --mpi=pmix', or the mpirun of the MPI that mcsim was built with");
  }
  defer_interrupts();  // a rank that left by itself would take rank 0 with it, before that has saved anything
  the_channel.emplace(std::move(transport), cluster::ChannelOptions{&interrupt_flag(), [] { std::raise(SIGTERM); }});
  if (is_follower()) silence_console();
  return true;
}

int call_if_due(const std::vector<std::string>& words, const std::function<int()>& command) {
  const Launch launch = find_launch();
  const auto is_shard = [](const std::string& word) { return word == "--shard" || word.starts_with("--shard="); };
  if (launch.size <= 1 || std::ranges::any_of(words, is_shard)) return command();
  const bool is_shared = !words.empty() && (words[0] == "run" || words[0] == "importance");
  return (is_shared ? start_mpi(launch) : launch.rank == 0) ? command() : kExitDone;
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
