#include <fmt/core.h>

#include <algorithm>
#include <functional>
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

void require_new_enough(const Device& card, int least) {
  if (card.architecture >= least) return;
  throw BackendError(fmt::format("the {} has compute capability {}.{}, and this mcsim needs {}.{} or later", card.name,
                                 card.architecture / 10, card.architecture % 10, least / 10, least % 10));
}

/// A multiprocessor has 64 lanes for single precision up to the A100, and 128 after it.
double nominal_rate(const Device& card) {
  const double lanes = card.architecture <= 80 ? 64 : 128;
  return lanes * card.multiprocessors * card.clock_kilohertz / card.singles_a_double;
}

template <class Action>
auto or_advise_cpu(const Action& action) {
  try {
    return action();
  } catch (const BackendError& error) {
    throw BackendError(fmt::format("cannot use CUDA: {}\n  hint: --backend cpu gives the same result", error.what()));
  }
}

std::vector<int> best_cards() {
  return or_advise_cpu([] { return fastest_cards(devices(), least_architecture()); });
}

std::unique_ptr<mcsim::Device> open_card(int index) {
  const std::vector<Device> all = or_advise_cpu(devices);
  const auto device = std::ranges::find(all, index, &Device::index);
  if (device == all.end()) {
    throw BackendError(fmt::format("there is no GPU {}; 'mcsim devices' lists the {} here", index, all.size()));
  }
  or_advise_cpu([&] { require_new_enough(*device, least_architecture()); });
  return std::make_unique<Card>(*device);
}

/// A card that is busy or broken says so, and does not hide the others. A multiply-add counts as two operations.
std::string describe_card(const Device& device) {
  std::string rate;
  try {
    require_new_enough(device, least_architecture());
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

std::vector<int> fastest_cards(std::vector<Device> cards, int least_architecture) {
  require_new_enough(*std::ranges::max_element(cards, {}, &Device::architecture), least_architecture);
  std::erase_if(cards, [&](const Device& card) { return card.architecture < least_architecture; });
  std::ranges::stable_sort(cards, std::greater(), nominal_rate);
  std::vector<int> numbers;
  for (const Device& card : cards) {
    if (2 * nominal_rate(card) >= nominal_rate(cards.front())) numbers.push_back(card.index);
  }
  return numbers;
}

Backend backend() {
  return {"cuda",
          best_cards,
          describe_cards,
          open_card,
          {{"cuda", [](const ir::Program& program) { return emit_source(program); }},
           {"ptx", [](const ir::Program& program) { return emit_ptx(program); }}}};
}

}  // namespace mcsim::cuda
