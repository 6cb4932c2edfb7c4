#include "engine/cluster/task.hpp"

#include "base/hash.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"
#include "engine/store/stored_model.hpp"
#include "engine/study/sweep/sweep_checkpoint.hpp"
#include "engine/study/sweep/sweep_points.hpp"

namespace mcsim::cluster {
namespace {

int threads_asked(const Model& model, const RunOptions& options) {
  if (options.threads || !model.run.threads) return options.threads.value_or(0);
  return lower(model.sweep ? SweepPoints(model, options.seed).sound_model() : model).run.threads;
}

/// Of those that CUDA_VISIBLE_DEVICES leaves. With none, the back end will say why if it is needed.
int count_cards() {
  try {
    return static_cast<int>(cuda::devices().size());
  } catch (const BackendError&) {
    return 0;
  }
}

}  // namespace

std::string task_of(const Model& model, const RunOptions& options) {
  if (options.backend.value_or(model.run.backend) == Backend::Reference) {
    throw InputError({}, "the reference back end cannot run on several ranks", "start it without a launcher");
  }
  // The model's hash covers the data and --set, and the text covers the seed and the paths.
  std::string text = model.at.file ? model.at.file->text : "";
  std::string release(version());
  std::string hash = model_hash(model, options.step_bias);
  std::optional<std::uint64_t> seed = options.seed;
  std::optional<std::uint64_t> paths = options.paths;
  if (model.sweep) {
    const StoredFile sweep = sweep_identity(model, SweepPoints(model, options.seed), options);
    std::tie(hash, seed, paths) = std::tie(sweep.model, sweep.seed, sweep.paths);
  }
  Archive archive;
  for (std::string* part : {&text, &release, &hash}) archive.value(*part);
  archive.field("seed", seed);
  archive.field("paths", paths);
  return hash_text(archive.text());
}

void take_resources(const RankResources& resources, const Model& model, RunOptions& options) {
  if (threads_asked(model, options) == 0) options.threads = share_of_cores(cpu::usable_cores(), resources.cores);
  if (options.backend.value_or(model.run.backend) == Backend::Cpu) return;
  options.devices = share_of_devices(options.devices.empty() ? model.run.devices : options.devices, resources.node);
  if (!options.devices.empty() || resources.node.index == 0) return;
  if (const int cards = count_cards(); cards > 0) options.devices = {resources.node.index % cards};
}

}  // namespace mcsim::cluster
