#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/progress_bar.hpp"
#include "cli/result_files.hpp"
#include "cli/scenario_options.hpp"
#include "engine/run/report.hpp"
#include "validation/reference.hpp"

namespace mcsim::cli {
namespace {

Usage run_usage() {
  return {"run",
          "FILE",
          "Runs a scenario, and prints each output with its error bar. Options override the file's 'run' section.\n"
          "Ctrl-C ends the run with the result so far.",
          {kPathsOption,
           kSeedOption,
           kSetOption,
           kBackendOption,
           kThreadsOption,
           kDevicesOption,
           {"json", nullptr, "print the result file instead of the table"},
           {"output,o", "FILE", "write the result to a .json or .csv file; may be repeated", true},
           {"samples", "FILE", "write each path's outputs and inputs to a .csv or .npy file"},
           {"step-bias", nullptr, "also run at half the step, and estimate the discretisation error"},
           {"quiet,q", nullptr, "no progress bar; with -o, no table either"}}};
}

Result run_with_progress(const Model& model, RunOptions options, bool quiet) {
  ProgressBar bar(!quiet);
  options.on_progress = [&](const Progress& progress) {
    defer_interrupts();  // until the first report there is nothing to save, and Ctrl-C need not wait
    bar.show(progress);
  };
  const bool is_reference = options.backend.value_or(model.run.backend) == Backend::Reference;
  if (is_reference && (options.step_bias || options.samples != nullptr)) {
    throw InputError({}, "the reference back end takes neither --samples nor --step-bias");
  }
  return is_reference ? validation::run_reference(model, options) : run(model, options);
}

}  // namespace

int run_command(const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(run_usage(), words);
  if (!arguments) return kExitDone;
  const std::string& file = arguments->operands[0];
  const bool quiet = arguments->has("quiet");
  RunOptions options = run_options(*arguments);
  const Model model = read_scenario(file, *arguments);
  std::vector<std::string> inputs = model.data_files;
  inputs.push_back(file);
  const ResultFiles files(arguments->values("output"), arguments->value("samples"), inputs);
  options.samples = files.samples();

  Result result;
  try {
    result = run_with_progress(model, options, quiet);
  } catch (const PathError& error) {
    throw PathError(error.path, error.what() + ("\n  to see the path: " + replay_line(file, error.path, *arguments)) +
                                    error.replay_options);
  }

  const bool written = files.write(result);
  if (arguments->has("json")) {
    print(to_json(result));
  } else if (!quiet || !written || !arguments->has("output")) {
    print(to_table(result));
  }
  print_warnings(result.warnings);
  if (!written) return kExitRunFailed;
  if (result.status == Status::Interrupted) return kExitInterrupted;
  return result.missed_precision ? kExitCheckFailed : kExitDone;
}

}  // namespace mcsim::cli
