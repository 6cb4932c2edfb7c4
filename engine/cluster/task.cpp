#include "engine/cluster/task.hpp"

#include <fmt/core.h>

#include <vector>

#include "base/hash.hpp"
#include "engine/cpu/cpu_backend.hpp"

namespace mcsim::cluster {
namespace {

/// Where there is no card, the back end will say why if one is needed.
std::vector<int> best_cards(const Backend& backend) {
  try {
    return backend.best_devices();
  } catch (const BackendError&) {
    return {};
  }
}

}  // namespace

std::string task_of(const Procedure& procedure) {
  const StoredFile run = procedure.identity();
  const auto& file = procedure.context().model.at.file;
  return hash_text(
      fmt::format("{} {} {} {} {} {}", version(), run.kind, run.model, run.seed, run.paths, file ? file->text : ""));
}

Hardware share_of_hardware(Hardware hardware, const RankResources& resources) {
  if (hardware.threads == 0) hardware.threads = share_of_cores(cpu::usable_cores(), resources.cores);
  const Backend* const gpus = hardware.gpu_backend();
  if (gpus == nullptr) return hardware;
  hardware.devices = share_of_devices(hardware.devices, resources.node);
  if (!hardware.devices.empty() || resources.node.count == 1) return hardware;
  const std::vector<int> cards = best_cards(*gpus);
  if (!cards.empty()) hardware.devices = {cards[resources.node.index % cards.size()]};
  return hardware;
}

}  // namespace mcsim::cluster
