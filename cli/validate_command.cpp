#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/scenario_options.hpp"
#include "validation/report.hpp"
#include "validation/validate.hpp"

namespace mcsim::cli {
namespace {

Usage validate_usage() {
  return {"validate",
          "FILE_OR_DIR...",
          "Tests each scenario against its 'expect' values and an independent reference simulator, and the CPU\n"
          "against the GPU. A folder stands for all the .yaml and .yml files under it.\n"
          "Exit status: 1 if a check failed, 2 for a bad file, 3 if a run failed; the highest counts.",
          {{"alpha", "P", "the chance that correct models fail any check at all; default 0.001"},
           {"json", nullptr, "print JSON instead of the table"},
           {"junit", "FILE", "write a JUnit XML report"},
           kPathsOption,
           kSeedOption,
           kSetOption,
           backend_option(),
           kThreadsOption,
           kDevicesOption}};
}

double false_alarm_rate(const Arguments& arguments) {
  double alpha = validation::ValidateOptions().alpha;
  const std::optional<std::string> text = arguments.value("alpha");
  if (!text) return alpha;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), alpha);
  if (error == std::errc() && end == text->data() + text->size() && alpha >= 1e-30 && alpha < 1) return alpha;
  throw InputError({}, fmt::format("--alpha is '{}'; it must be from 1e-30 to below 1, such as 0.001", excerpt(*text)));
}

/// Hidden files and folders, such as .github, hold no scenarios.
std::vector<std::string> scenarios_under(const std::string& folder) {
  std::set<std::string> files;
  for (auto entry = std::filesystem::recursive_directory_iterator(folder); entry != end(entry); ++entry) {
    const std::u32string extension = folded_case(entry->path().extension().string());
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((extension == U".yaml" || extension == U".yml") && !entry->is_directory()) {
      files.insert(entry->path().string());
    }
  }
  if (files.empty()) throw InputError({}, fmt::format("the folder '{}' has no .yaml files", excerpt(folder, 200)));
  return {files.begin(), files.end()};
}

/// Gathers the reports, and the worst exit status.
class ValidateSession {
 public:
  explicit ValidateSession(const Arguments& arguments) : arguments_(arguments), junit_(arguments.value("junit")) {}

  int run() {
    validation::ValidateOptions options = {run_options(arguments_), false_alarm_rate(arguments_)};
    const double alpha = options.alpha;
    if (junit_ && (junit_->ends_with(".yaml") || junit_->ends_with(".yml"))) {
      throw InputError({}, fmt::format("--junit '{}' would overwrite a scenario", *junit_),
                       "name the report, as in --junit report.xml");
    }
    if (junit_) check_writable(*junit_);
    const std::vector<std::string> files = list_files();
    refuse_to_overwrite(files);
    options.alpha /= static_cast<double>(std::max<std::size_t>(files.size(), 1));
    for (const std::string& file : files) validate_file(file, options);

    refuse_to_overwrite(data_files_);
    try {
      if (junit_) write_file(*junit_, to_junit(reports_));
    } catch (const WriteError&) {
      status_ = std::max(status_, report_exception());
    }
    arguments_.has("json") ? print_data(to_json(reports_, alpha)) : print(to_summary(reports_, alpha));
    return status_;
  }

 private:
  std::vector<std::string> list_files() {
    std::vector<std::string> files;
    for (const std::string& operand : arguments_.operands) {
      try {
        std::error_code unreadable;  // the reader will say why
        const bool is_folder = std::filesystem::is_directory(operand, unreadable);
        for (const std::string& file : is_folder ? scenarios_under(operand) : std::vector{operand})
          files.push_back(file);
      } catch (const std::exception& error) {
        status_ = std::max(status_, report_exception());
        reports_.push_back({.file = operand, .error = error.what()});
      }
    }
    return files;
  }

  void refuse_to_overwrite(const std::vector<std::string>& inputs) const {
    for (const std::string& input : inputs) {
      if (junit_ && is_same_file(*junit_, input)) {
        throw InputError({}, fmt::format("--junit would overwrite the input '{}'", excerpt(input, 200)));
      }
    }
  }

  void validate_file(const std::string& file, const validation::ValidateOptions& options) {
    const Stopwatch stopwatch;
    validation::ScenarioReport& report = reports_.emplace_back(validation::ScenarioReport{file});
    try {
      const Model model = read_base_scenario(file, arguments_);
      report.name = model.name;
      data_files_.insert(data_files_.end(), model.data_files.begin(), model.data_files.end());
      report.checks = validation::validate(model, options);
      if (any_failed(report.checks)) status_ = std::max(status_, kExitCheckFailed);
    } catch (const std::exception& error) {
      status_ = std::max(status_, report_exception());
      report.error = error.what();
    }
    report.seconds = stopwatch.seconds();
    if (!arguments_.has("json")) print(to_table(report));
    flush_output();
  }

  const Arguments& arguments_;
  std::optional<std::string> junit_;
  std::vector<validation::ScenarioReport> reports_;
  std::vector<std::string> data_files_;
  int status_ = kExitDone;
};

}  // namespace

int validate_command(const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(validate_usage(), words);
  return arguments ? ValidateSession(*arguments).run() : kExitDone;
}

}  // namespace mcsim::cli
