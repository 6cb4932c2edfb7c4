// `run`, `fit` and `importance` turn their options into a request, and deliver the response.
#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/files.hpp"
#include "base/readable.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/launcher.hpp"
#include "cli/progress_bar.hpp"
#include "cli/result_output.hpp"
#include "cli/scenario_options.hpp"
#include "driver/execute.hpp"
#include "driver/request_checks.hpp"
#include "models/read/duration.hpp"
#include "models/read/mentions.hpp"

namespace mcsim::cli {
namespace {

std::vector<Option> study_options() {
  return {kPathsOption,
          kSeedOption,
          kSetOption,
          backend_option(),
          kThreadsOption,
          kDevicesOption,
          {"json", nullptr, "print the result file instead of the table"},
          kOutputOption,
          {"checkpoint", "FILE", "keep the run's progress in this file, and resume from it if it exists"},
          {"checkpoint-every", "TIME", "how often to write it, such as 10s; the default is 1min"},
          {"shard", "I/N", "run part I of N, from 1, and write it to the -o file for 'mcsim merge'"},
          {"quiet,q", nullptr, "no progress bar; with -o, no table either"}};
}

void read_checkpoint_options(const Arguments& arguments, RunOptions& options) {
  options.checkpoint = arguments.value("checkpoint");
  const std::optional<std::string> every = arguments.value("checkpoint-every");
  if (!every) return;
  if (!options.checkpoint) throw InputError({}, "--checkpoint-every needs --checkpoint FILE");
  const std::optional<double> seconds = parse_seconds(trimmed(*every));
  if (!seconds) {
    throw InputError({}, fmt::format("--checkpoint-every is a positive length of time, not '{}'", excerpt(*every)),
                     "write it as in 500ms, 30s, 2min or 1h");
  }
  options.checkpoint_seconds = *seconds;
}

void read_shard_option(const Arguments& arguments, Request& request) {
  const std::optional<std::string> text = arguments.value("shard");
  if (!text) return;
  Shard shard;
  if (const std::size_t slash = text->find('/'); slash != std::string::npos) {
    shard = {parse_whole(std::string(trimmed(text->substr(0, slash)))).value_or(0),
             parse_whole(std::string(trimmed(text->substr(slash + 1)))).value_or(0)};
  }
  request.options.shard = checked_shard(shard, fmt::format("--shard is '{}'", excerpt(*text)));
  if (arguments.has("json")) {
    throw InputError({}, "--shard cannot go with --json: a shard has no result of its own", "give it to 'mcsim merge'");
  }
  const std::vector<std::string> paths = arguments.values("output");
  if (paths.size() != 1 || paths[0].empty()) {
    throw InputError({}, "--shard needs one -o FILE, which 'mcsim merge' will read");
  }
  request.shard_file = paths[0];
}

ResultFiles result_files(const Arguments& arguments, const Request& request) {
  const std::optional<std::string>& checkpoint = request.options.checkpoint;
  for (const std::string& path : arguments.values("output")) {
    if (checkpoint && !checkpoint->empty() && !path.empty() && is_same_target(path, *checkpoint)) {
      throw InputError({}, fmt::format("--checkpoint and -o both name '{}'", path));
    }
  }
  return {request.options.shard ? std::vector<std::string>() : arguments.values("output"), arguments.value("samples"),
          request.model.data_files};
}

Response execute_with_progress(Request request, const Arguments& arguments) {
  ProgressBar bar(!arguments.has("quiet"), request.model.sweep ? "points" : "paths");
  // A sweep's checkpoint also keeps the points that are not finished.
  const bool keeps_unfinished = request.model.sweep && request.options.checkpoint;
  std::optional<std::uint64_t> done_before;
  request.options.on_progress = [&](const Progress& progress) {
    const bool has_work_to_lose = done_before && (progress.done > *done_before || keeps_unfinished);
    has_work_to_lose ? await_interrupts() : defer_interrupts();
    if (!done_before) done_before = progress.done;
    bar.show(progress);
  };
  request.options.on_notice = [](const std::string& text) { print_message("mcsim: " + text); };
  try {
    return execute(std::move(request));
  } catch (PathError& error) {
    if (error.replay_options) {
      error.replay_line = replay_line(arguments.operands[0], error.path, arguments) + *error.replay_options;
    }
    throw;
  }
}

/// A failed point is part of a whole shard, and `merge` reports it again.
int deliver_shard(const Response& response, const Request& request, const Arguments& arguments) {
  const auto* sweep = std::get_if<SweepResult>(&response.findings);
  const std::string done = sweep != nullptr ? count_of_points(response.done) : fmt::format("{} paths", response.done);
  if (!response.wrote_shard) {
    print_message(fmt::format("mcsim: interrupted after {}, so '{}' was not written", done, request.shard_file));
    return kExitInterrupted;
  }
  if (const auto [number, count] = request.options.shard; !arguments.has("quiet")) {
    print(fmt::format("shard {}/{}: {}, written to '{}'\n", number, count, done, request.shard_file));
  }
  if (sweep == nullptr) return kExitDone;
  print_warnings(warnings_of(*sweep));
  return exit_status(*sweep);
}

void print_replay_hint(const SweepResult& sweep, const Arguments& arguments) {
  if (sweep.failed_points() == 0) return;
  const SweptPoints::Heads heads = sweep.points.heads();
  const auto failed =
      std::ranges::find_if(heads, [](const SweptPoint& point) { return point.failed_path.has_value(); });
  if (failed == heads.end()) return;
  std::string line = replay_line(arguments.operands[0], *failed->failed_path, arguments) + failed->replay_options;
  for (const std::string& name : sweep.swept) {
    line += " --set " + shell_quoted(name + "=" + value_text(failed->parameter(name)));
  }
  print_message(fmt::format("  to see the path of point {}: {}", failed->index, line));
}

int study_command(const Usage& usage, const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(usage, words);
  if (!arguments) return kExitDone;
  Request request{.command = usage.command, .options = run_options(*arguments), .channel = mpi_channel()};
  read_checkpoint_options(*arguments, request.options);
  read_shard_option(*arguments, request);
  request.model =
      (usage.command == "importance" ? read_base_scenario : read_scenario)(arguments->operands[0], *arguments);
  if (is_follower()) {
    execute(std::move(request));
    return kExitDone;
  }
  const ResultFiles files = result_files(*arguments, request);
  request.options.samples = files.samples();
  print_warnings(sweep_warnings(request.model));

  const Response response = execute_with_progress(request, *arguments);
  const int status = request.options.shard ? deliver_shard(response, request, *arguments)
                                           : deliver(response.findings, files, *arguments);
  if (const auto* sweep = std::get_if<SweepResult>(&response.findings)) {
    print_replay_hint(*sweep, *arguments);
  }
  if (!response.checkpoint_error.empty()) return kExitRunFailed;
  return response.was_not_extended && status != kExitRunFailed ? kExitBadInput : status;
}

}  // namespace

int run_command(const std::vector<std::string>& words) {
  Usage usage{"run", "FILE",
              "Runs a scenario, and prints each output with its error bar. Options override the file's 'run' section.\n"
              "Ctrl-C ends the run with the result so far.",
              study_options()};
  usage.options.push_back({"samples", "FILE", "write each path's outputs and inputs to a .csv or .npy file"});
  usage.options.push_back({"step-bias", nullptr, "also run at half the step, and estimate the discretisation error"});
  return study_command(usage, words);
}

int fit_command(const std::vector<std::string>& words) {
  Usage usage{
      "fit", "FILE",
      "Finds the parameters that the file's 'fit' section asks for, each with its error bar, and then runs the\n"
      "scenario with them on fresh paths. The status is 1 if the fit fails, and the best point so far is shown.",
      study_options()};
  std::erase_if(usage.options, [](const Option& option) { return std::string_view(option.name) == "shard"; });
  return study_command(usage, words);
}

int importance_command(const std::vector<std::string>& words) {
  return study_command(
      {"importance", "FILE",
       "Estimates first-order and total Sobol indices: the share of each output's variance that is due to each\n"
       "input that draws, each correlated group, and all other draws. A path runs the model twice, and once more\n"
       "for each of these factors.",
       study_options()},
      words);
}

}  // namespace mcsim::cli
