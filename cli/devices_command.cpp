#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "engine/schedule/backends.hpp"

namespace mcsim::cli {

int devices_command(const std::vector<std::string>& words) {
  const Usage usage{"devices", "", "Lists the CPU and the GPUs, each with its measured double-precision rate.", {}};
  if (!parse_arguments(usage, words)) return kExitDone;
  for (const Backend& backend : backends()) print(backend.describe_devices());
  return kExitDone;
}

}  // namespace mcsim::cli
