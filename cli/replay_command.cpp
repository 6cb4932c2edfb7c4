#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/path_printer.hpp"
#include "cli/scenario_options.hpp"
#include "engine/run/multilevel.hpp"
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
           {"paths", "N", "the paths of the run, which only Latin hypercubes depend on"},
           {"step-bias", nullptr, "as in a run with --step-bias"},
           {"level", "N", "the level of a multilevel run; 0 if left out"},
           {"csv", nullptr, "print CSV, with every digit"}}};
}

std::optional<int> level_of(const Model& model, const Arguments& arguments) {
  const std::optional<std::uint64_t> level = arguments.whole("level", 0, kMostLevels - 1);
  if (level && !model.run.multilevel) throw InputError({}, "--level is for a scenario with 'multilevel: true'");
  return model.run.multilevel ? std::optional(static_cast<int>(level.value_or(0))) : std::nullopt;
}

}  // namespace

int replay_command(const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(replay_usage(), words);
  if (!arguments) return kExitDone;
  const std::optional<std::uint64_t> path = arguments->whole("path", 0, rng::kMaxPaths - 1);
  if (!path) throw InputError({}, "'replay' needs --path N", "the first path is 0");
  const RunOptions options = run_options(*arguments);
  const Model scenario = read_base_scenario(arguments->operands[0], *arguments);
  LoweredModel plain = lower(scenario);
  const std::uint64_t seed = options.seed.value_or(plain.run.seed);
  const Numbering numbering = numbering_of(scenario.run.sampling, plain.run.replicates);
  const ExperimentOptions design{.seed = seed,
                                 .paths = numbering.rounded_up(options.paths.value_or(plain.run.paths)),
                                 .trace = true,
                                 .step_bias = options.step_bias,
                                 .level = level_of(scenario, *arguments),
                                 .partner = static_cast<int>(*path % 2)};
  const bool is_hypercube = scenario.run.sampling == Sampling::LatinHypercube;
  if (const std::uint64_t end = is_hypercube ? design.paths : numbering.most_paths(); *path >= end) {
    throw InputError({}, fmt::format("--path is {}, and this run has the paths 0 to {}", *path, end - 1),
                     is_hypercube ? "give the run's --paths" : "");
  }
  const Experiment experiment = design_experiment(scenario, std::move(plain), design);
  const LoweredModel& model = experiment.model;
  ir::Evaluator evaluator(model.program);
  evaluator.run_setup();
  print_warnings(model.warnings);

  const bool csv = arguments->has("csv");
  if (!csv) print(fmt::format("path {}, seed {}\n", *path, seed));
  PathPrinter printer(model.outputs, csv);
  ir::PathObserver observer{.abort = &interrupt_flag()};
  observer.trace = [&](const ir::Probe& probe, std::span<const double> values) { printer.trace(probe, values); };
  defer_interrupts();
  const ir::PathResult result = evaluator.run_path(seed, numbering.program_path(*path), observer);
  std::vector<double> outputs;
  if (!result.failure && !result.aborted) {
    for (const ColumnPlan& column : experiment.columns) outputs.push_back(result.columns[column.value[0]]);
  }
  printer.finish(outputs);
  if (result.failure) throw path_error(*path, result.failure->at, result.failure->message);
  return result.aborted ? kExitInterrupted : kExitDone;
}

}  // namespace mcsim::cli
