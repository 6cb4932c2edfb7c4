#include <fmt/core.h>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"

namespace mcsim::cli {
namespace {

/// A multiply-add counts as two operations.
std::string flops(double multiply_adds) { return fmt::format("{:.1f} GFLOP/s", 2e-9 * multiply_adds); }

void print_cpu() {
  const cpu::Simd simd = cpu::chosen_simd();
  const int cores = cpu::usable_cores();
  print(fmt::format("cpu     {}, {} core{}, {}: FP64 {} on one core\n", cpu::processor_name(), cores,
                    cores == 1 ? "" : "s", cpu::name_of(simd), flops(cpu::multiply_adds_per_second(simd))));
}

/// A card that is busy or broken does not hide the others.
void print_gpu(const cuda::Device& device) {
  std::string rate;
  try {
    rate = "FP64 " + flops(cuda::multiply_adds_per_second(device));
  } catch (const BackendError& error) {
    rate = std::string("cannot be used: ") + error.what();
  }
  print(fmt::format("cuda {:<3}{}, compute capability {}.{}, {:.0f} GiB: {}\n", device.index, device.name,
                    device.architecture / 10, device.architecture % 10,
                    static_cast<double>(device.memory_bytes) / 0x1p30, rate));
}

}  // namespace

int devices_command(const std::vector<std::string>& words) {
  if (!parse_arguments({"devices", "", "Lists the CPU and the GPUs, each with its measured double-precision rate.", {}},
                       words)) {
    return kExitDone;
  }
  print_cpu();
  try {
    for (const cuda::Device& device : cuda::devices()) print_gpu(device);
    if (!cuda::has_compiler()) print("No GPU can run a model: NVRTC, from the CUDA toolkit, cannot be loaded.\n");
  } catch (const BackendError& error) {
    print(fmt::format("cuda    none: {}\n", error.what()));
  }
  return kExitDone;
}

}  // namespace mcsim::cli
