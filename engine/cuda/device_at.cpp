#include <fmt/core.h>

#include <algorithm>

#include "engine/cuda/cuda_backend.hpp"

namespace mcsim::cuda {

Device device_at(int index) {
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
  return *device;
}

}  // namespace mcsim::cuda
