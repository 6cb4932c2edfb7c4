#include "engine/cluster/task.hpp"

#include <fmt/core.h>

#include "base/hash.hpp"
#include "engine/cpu/cpu_backend.hpp"

namespace mcsim::cluster {
namespace {

/// Where there is no card, the back end will say why if one is needed.
int count_cards(const Backend& backend) {
  try {
    return backend.count_devices();
  } catch (const BackendError&) {
    return 0;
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
  if (!hardware.devices.empty() || resources.node.index == 0) return hardware;
  if (const int cards = count_cards(*gpus); cards > 0) hardware.devices = {resources.node.index % cards};
  return hardware;
}

}  // namespace mcsim::cluster
