// Stands in for toolkit/ in a build without CUDA.
#include "engine/cuda/cuda_backend.hpp"

namespace mcsim::cuda {
namespace {

[[noreturn]] void refuse_without_toolkit() {
  throw BackendError("this mcsim was built without CUDA; install the CUDA toolkit, 12.4 or later, and build it again");
}

}  // namespace

std::vector<Device> devices() { refuse_without_toolkit(); }
int least_architecture() { refuse_without_toolkit(); }
double multiply_adds_per_second(const Device&) { refuse_without_toolkit(); }
bool has_compiler() { return false; }
std::string emit_ptx(const ir::Program&, int, bool) { refuse_without_toolkit(); }
std::unique_ptr<SharedLaunches> make_shared_launches(const Device&) { refuse_without_toolkit(); }
std::unique_ptr<Worker> make_worker(const Job&, const Device&) { refuse_without_toolkit(); }

}  // namespace mcsim::cuda
