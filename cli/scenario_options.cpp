#include "cli/scenario_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"
#include "driver/request_checks.hpp"
#include "engine/schedule/backends.hpp"
#include "engine/study/sweep/sweep_points.hpp"
#include "models/read/read_model.hpp"
#include "models/syntax/names.hpp"

namespace mcsim::cli {
namespace {

std::vector<int> parse_devices(const std::string& list) {
  std::vector<int> devices;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    const std::optional<std::uint64_t> index = parse_whole(std::string(trimmed(list.substr(start, end - start))));
    if (!index || !kDeviceBounds.contains(*index)) {
      throw InputError({}, fmt::format("--devices is '{}'; it must list GPUs by number, such as 0,1", excerpt(list)),
                       "'mcsim devices' shows their numbers");
    }
    devices.push_back(static_cast<int>(*index));
    start = end + 1;
  }
  return devices;
}

}  // namespace

Option backend_option() {
  static const std::string kHelp = fmt::format("one of {}", fmt::join(backend_names(), ", "));
  return {"backend", "NAME", kHelp.c_str()};
}

RunOptions run_options(const Arguments& arguments) {
  RunOptions options;
  options.paths = arguments.whole("paths", kPathsBounds);
  options.seed = arguments.whole("seed", kSeedBounds);
  if (arguments.choice("backend", backend_names())) options.backend = arguments.value("backend");
  if (const auto threads = arguments.whole("threads", kThreadsBounds)) options.threads = static_cast<int>(*threads);
  if (const auto devices = arguments.value("devices")) options.devices = parse_devices(*devices);
  options.step_bias = arguments.has("step-bias");
  options.interrupt = &interrupt_flag();
  return options;
}

Model read_scenario(const std::string& file, const Arguments& arguments) {
  Model model = with_known_backend(read_model(file));
  for (const std::string& assignment : arguments.values("set")) set_parameter(model, assignment);
  for (const std::string& assignment : arguments.values("set")) {
    const std::string name = canonical_name(trimmed(std::string_view(assignment).substr(0, assignment.find('='))));
    if (leave_out_of_sweep(model, name)) print_message(fmt::format("note: --set fixes '{}', so it is not swept", name));
  }
  return model;
}

Model read_base_scenario(const std::string& file, const Arguments& arguments) {
  Model model = read_scenario(file, arguments);
  if (model.sweep) {
    print_message(
        fmt::format("note: {} has a sweep; this command uses the base parameters, which --set changes", file));
  }
  model.sweep.reset();
  return model;
}

std::string replay_line(const std::string& file, std::uint64_t path, const Arguments& arguments) {
  std::string line =
      fmt::format("mcsim replay {} --path {}", shell_quoted(file.starts_with('-') ? "./" + file : file), path);
  if (const auto seed = arguments.value("seed")) line += " --seed " + shell_quoted(*seed);
  for (const std::string& assignment : arguments.values("set")) line += " --set " + shell_quoted(assignment);
  return line;
}

}  // namespace mcsim::cli
