#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/path_printer.hpp"
#include "cli/scenario_options.hpp"
#include "models/ir/evaluator.hpp"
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
           {"csv", nullptr, "print CSV, with every digit"}}};
}

}  // namespace

int replay_command(const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(replay_usage(), words);
  if (!arguments) return kExitDone;
  const std::optional<std::uint64_t> path = arguments->whole("path", 0, rng::kMaxPaths - 1);
  if (!path) throw InputError({}, "'replay' needs --path N", "the first path is 0");
  const RunOptions options = run_options(*arguments);
  const LoweredModel model = lower(read_scenario(arguments->operands[0], *arguments), {.trace = true});
  const std::uint64_t seed = options.seed.value_or(model.run.seed);
  ir::Evaluator evaluator(model.program);
  evaluator.run_setup();
  print_warnings(model.warnings);

  const bool csv = arguments->has("csv");
  if (!csv) print(fmt::format("path {}, seed {}\n", *path, seed));
  PathPrinter printer(model.outputs, csv);
  ir::PathObserver observer{.abort = &interrupt_flag()};
  observer.trace = [&](const ir::Probe& probe, std::span<const double> values) { printer.trace(probe, values); };
  defer_interrupts();
  const ir::PathResult result = evaluator.run_path(seed, *path, observer);
  printer.finish(result.failure || result.aborted ? std::vector<double>{} : result.columns);
  if (result.failure) throw path_error(*path, result.failure->at, result.failure->message);
  return result.aborted ? kExitInterrupted : kExitDone;
}

}  // namespace mcsim::cli
