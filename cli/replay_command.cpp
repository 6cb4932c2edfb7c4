#include <fmt/core.h>

#include <string>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/path_printer.hpp"
#include "cli/scenario_options.hpp"
#include "driver/inspect.hpp"
#include "engine/run/path_error.hpp"
#include "rng/address.hpp"

namespace mcsim::cli {
namespace {

Usage replay_usage() {
  return {"replay",
          "FILE",
          "Runs one path on the CPU, with the numbers that it has in a whole run on any back end.\n"
          "It prints the inputs, a row for each step, and then the outputs or the cause of the failure.",
          {{"path", "N", "the path, counted from 0 (required)"},
           kSeedOption,
           kSetOption,
           {"paths", "N", "the paths of the run, which its steps and Latin hypercubes depend on"},
           {"step-bias", nullptr, "as in a run with --step-bias"},
           {"level", "N", "halve the steps N times; if left out, as often as --samples does"},
           {"csv", nullptr, "print CSV, with every digit"}}};
}

}  // namespace

int replay_command(const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(replay_usage(), words);
  if (!arguments) return kExitDone;
  const std::optional<std::uint64_t> path = arguments->whole("path", {0, rng::kMaxPaths - 1});
  if (!path) throw InputError({}, "'replay' needs --path N", "the first path is 0");
  const RunOptions options = run_options(*arguments);
  const Model scenario = read_base_scenario(arguments->operands[0], *arguments);
  const Replay replay(scenario, options, *path, arguments->whole("level", {0, kMostHalvings - 1}));
  print_warnings(replay.model().warnings);

  const bool csv = arguments->has("csv");
  if (!csv) print(fmt::format("path {}, seed {}\n", *path, replay.seed()));
  if (replay.is_split()) {
    const std::string note = "under splitting, this path is one picked from many copies, so its steps are not shown";
    csv ? print_warnings({note}) : print(note + "\n");
  }
  PathPrinter printer(scenario, replay.model().outputs, csv);
  ir::PathObserver observer{.abort = &interrupt_flag()};
  observer.trace = [&](const ir::Probe& probe, std::span<const double> values) { printer.trace(probe, values); };
  await_interrupts();
  const ir::PathResult result = replay.run(observer);
  printer.finish(result.columns);
  if (result.failure) throw PathError(*path, result.failure->at, result.failure->message);
  return result.aborted ? kExitInterrupted : kExitDone;
}

}  // namespace mcsim::cli
