// The table of back ends, and a run's choice among them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "engine/backend.hpp"

namespace mcsim {

/// `auto` starts on the processor, and brings in a GPU if that will save time.
inline constexpr std::string_view kAutoBackend = "auto";
/// The reference simulator runs no IR, so it has a name but no row in the table.
inline constexpr std::string_view kReferenceBackend = "reference";

/// The processor's comes first, and then those of GPUs.
std::span<const Backend> backends();
/// All that `backend` may say, in the order of the public enumeration: auto, the table's rows, and reference.
std::vector<std::string> backend_names();
/// Throws InputError unless the name is one of those.
void check_backend_name(const std::string& name, const Position& at);

struct Hardware {
  std::string backend{kAutoBackend};
  int threads = 0;           ///< 0 stands for all the cores that the process may use.
  std::vector<int> devices;  ///< An empty list stands for the fastest GPU, to which `auto` may add its peers.

  /// Gives the back end whose GPUs the run may use, or null if it stays on the processor.
  const Backend* gpu_backend() const;
  /// Whether the GPUs must run every path, so that one that cannot start ends the run.
  bool needs_gpus() const { return backend != kAutoBackend && gpu_backend() != nullptr; }
};

}  // namespace mcsim
