#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/cuda/cuda_backend.hpp"

namespace mcsim::cuda {
namespace {

class Card final : public mcsim::Device {
 public:
  explicit Card(cuda::Device device) : device_(std::move(device)) {}

  std::string name() const override { return device_.name; }
  WorkerFactory compile(const Job& job, const std::atomic<bool>& /*abort*/) override {
    return [job, device = device_] { return make_worker(job, device); };
  }
  void prepare_together(const Job& job) override {
    launches_ = make_shared_launches(device_);
    launches_->load(job);
  }
  std::vector<std::optional<Totals>> run_together(std::span<const SmallJob> jobs,
                                                  const std::atomic<bool>& abort) override {
    return launches_->run(jobs, abort);
  }

 private:
  cuda::Device device_;
  std::unique_ptr<SharedLaunches> launches_;
};

std::unique_ptr<mcsim::Device> open_card(int index) {
  std::vector<Device> all;
  try {
    all = devices();
  } catch (const BackendError& error) {
    throw BackendError(fmt::format("cannot use CUDA: {}\n  hint: --backend cpu gives the same result", error.what()));
  }
  const auto device = std::ranges::find(all, index, &Device::index);
  if (device == all.end()) {
    throw BackendError(fmt::format("there is no GPU {}; 'mcsim devices' lists the {} here", index, all.size()));
  }
  return std::make_unique<Card>(*device);
}

/// A card that is busy or broken says so, and does not hide the others. A multiply-add counts as two operations.
std::string describe_card(const Device& device) {
  std::string rate;
  try {
    rate = fmt::format("FP64 {:.1f} GFLOP/s", 2e-9 * multiply_adds_per_second(device));
  } catch (const BackendError& error) {
    rate = std::string("cannot be used: ") + error.what();
  }
  return fmt::format("cuda {:<3}{}, compute capability {}.{}, {:.0f} GiB: {}\n", device.index, device.name,
                     device.architecture / 10, device.architecture % 10,
                     static_cast<double>(device.memory_bytes) / 0x1p30, rate);
}

std::string describe_cards() {
  try {
    std::string lines;
    for (const Device& device : devices()) lines += describe_card(device);
    return has_compiler() ? lines : lines + "No GPU can run a model: NVRTC, from the CUDA toolkit, cannot be loaded.\n";
  } catch (const BackendError& error) {
    return fmt::format("cuda    none: {}\n", error.what());
  }
}

}  // namespace

Backend backend() {
  return {"cuda",
          [] { return static_cast<int>(devices().size()); },
          describe_cards,
          open_card,
          {{"cuda", [](const ir::Program& program) { return emit_source(program); }},
           {"ptx", [](const ir::Program& program) { return emit_ptx(program); }}}};
}

}  // namespace mcsim::cuda
