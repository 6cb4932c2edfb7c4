// The CUDA back end. A build with no toolkit has the same functions: those that need it throw BackendError.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/worker.hpp"

namespace mcsim::cuda {

struct Device {
  int index = 0;
  std::string name;
  int architecture = 0;  ///< 90 for compute capability 9.0
  std::uint64_t memory_bytes = 0;
};

/// At least one. Throws BackendError with the reason if there is none: no toolkit in this build, no driver, no card.
/// Starting the driver takes tenths of a second.
std::vector<Device> devices();
/// Measured in double precision, in a few milliseconds.
double multiply_adds_per_second(const Device& device);

/// The kernel's source. It does not depend on the parameters' values or the seed. Needs no toolkit.
std::string emit_source(const ir::Program& program);
/// Whether NVRTC can be loaded. It needs no driver.
bool has_compiler();
/// Compiles all the way to machine code for that architecture, and gives the PTX. Needs no driver.
std::string emit_ptx(const ir::Program& program, int architecture = 90);

/// Compiles the kernel, or takes it from the cache, and loads it. Throws BackendError.
std::unique_ptr<Worker> make_worker(const Job& job, const Device& device);

}  // namespace mcsim::cuda
