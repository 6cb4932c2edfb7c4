#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/launcher.hpp"
#include "cli/progress_bar.hpp"
#include "cli/result_output.hpp"
#include "cli/scenario_options.hpp"
#include "engine/study/sobol_indices/sobol_indices.hpp"

namespace mcsim::cli {
namespace {

Usage importance_usage() {
  return {"importance",
          "FILE",
          "Estimates first-order and total Sobol indices: the share of each output's variance that is due to each\n"
          "input that draws, each correlated group, and all other draws. A path runs the model twice, and once more\n"
          "for each of these factors.",
          {kPathsOption,
           kSeedOption,
           kSetOption,
           kBackendOption,
           kThreadsOption,
           kDevicesOption,
           {"json", nullptr, "print JSON instead of the table"},
           kOutputOption,
           {"quiet,q", nullptr, "no progress bar; with -o, no table either"}}};
}

SobolIndices importance_with_progress(const Model& model, RunOptions options, const Arguments& arguments) {
  ProgressBar bar(!arguments.has("quiet"));
  options.on_progress = [&](const Progress& progress) {
    defer_interrupts();
    bar.show(progress);
  };
  return estimate_sobol_indices(model, options);
}

}  // namespace

int importance_command(const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(importance_usage(), words);
  if (!arguments) return kExitDone;
  if (is_follower()) {
    return follow_rank_zero(read_base_scenario(arguments->operands[0], *arguments), run_options(*arguments));
  }
  RunOptions options = run_options(*arguments);
  const Model model = read_base_scenario(arguments->operands[0], *arguments);
  options.ranks = lead_ranks(model, options);
  const ResultFiles files(arguments->values("output"), std::nullopt, model.data_files);
  return deliver(importance_with_progress(model, options, *arguments), files, *arguments);
}

}  // namespace mcsim::cli
