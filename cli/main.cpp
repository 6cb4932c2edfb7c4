#include <fmt/core.h>

#include <array>
#include <cstdlib>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/launcher.hpp"
#include "engine/result/result.hpp"
#include "engine/schedule/scheduler.hpp"

namespace mcsim::cli {
namespace {

struct Command {
  const char* name;
  const char* summary;
  int (*call)(const std::vector<std::string>&);
};

constexpr std::array kCommands = {
    Command{"run", "run a scenario", run_command},
    Command{"check", "compile scenarios without running them", check_command},
    Command{"validate", "test results against known values and the reference simulator", validate_command},
    Command{"replay", "show one path, step by step", replay_command},
    Command{"fit", "find the parameters that match targets, or that optimise an output", fit_command},
    Command{"importance", "rank the random inputs by their Sobol indices", importance_command},
    Command{"merge", "join the shards of a run or a sweep", merge_command},
    Command{"report", "show a stored result as a table, or as a page with plots", report_command},
    Command{"import", "convert an SBML file to a scenario", import_command},
    Command{"init", "write a starter file from a library model", init_command},
    Command{"models", "list the library models", models_command},
    Command{"devices", "list the CPU and the GPUs, with their measured speed", devices_command},
};

std::string overview() {
  std::string text =
      "usage: mcsim COMMAND [arguments]\n\nMonte Carlo simulation of the model in a YAML file.\n\ncommands:\n";
  for (const Command& command : kCommands) text += fmt::format("  {:<12}{}\n", command.name, command.summary);
  return text + "\n'mcsim COMMAND --help' lists a command's options, and 'mcsim --version' prints the version.";
}

[[noreturn]] void refuse_command(const std::string& word) {
  std::vector<std::string> names = {"--help", "--version"};
  for (const Command& command : kCommands) names.emplace_back(command.name);
  std::string hint = did_you_mean(word, names);
  if (word.ends_with(".yaml") || word.ends_with(".yml")) hint = "did you mean 'mcsim run " + excerpt(word, 200) + "'?";
  throw InputError({}, fmt::format("there is no command '{}'", excerpt(word)),
                   hint.empty() ? "see 'mcsim --help'" : hint);
}

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    print_message(overview());
    return kExitBadInput;
  }
  const std::string& first = words[0];
  if (first == "help" && words.size() > 1) return dispatch({words[1], "--help"});
  if (first == "help" || first == "--help" || first == "-h") {
    print(overview() + "\n");
    return kExitDone;
  }
  if (first == "--version") {
    print(fmt::format("mcsim {}\n", version()));
    return kExitDone;
  }
  for (const Command& command : kCommands) {
    if (first == command.name) return command.call({words.begin() + 1, words.end()});
  }
  refuse_command(first);
}

}  // namespace
}  // namespace mcsim::cli

int main(int argc, char** argv) {
  using namespace mcsim::cli;
  set_up_console();
  const std::vector<std::string> words(argv + 1, argv + argc);
  const int status = launch(words, [&] {
    const int outcome = dispatch(words);
    flush_output();
    return outcome;
  });
  if (mcsim::has_abandoned_workers()) std::_Exit(status);
  return status;
}
