// From source to code that the driver can load, through NVRTC.
#pragma once

#include <span>
#include <string>

#include "engine/cuda/cuda_backend.hpp"
#include "engine/cuda/kernel_cache.hpp"

namespace mcsim::cuda {

struct Header {
  const char* name;
  const char* text;
};

/// The headers of rng/ and engine/cuda/device/, which the build puts into the binary.
std::span<const Header> embedded_headers();

/// A CUBIN, or PTX for a card that is newer than NVRTC. Needs no driver. Throws BackendError.
std::string compile(const std::string& source, int architecture, const KernelCache& cache);

/// Likewise, with the usual cache, while the device's context starts. It makes that device the current one.
std::string compile_for(const Device& device, const std::string& source);

}  // namespace mcsim::cuda
