#include "engine/cuda/toolkit/runtime.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <string_view>
#include <thread>

#include "engine/cuda/cuda_backend.hpp"
#include "engine/cuda/toolkit/shared_library.hpp"
#include "rng/ziggurat_tables.hpp"

namespace mcsim::cuda {
namespace {

/// The runtime can load code by itself only from CUDA 12.8 on.
struct Driver {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  MCSIM_IMPORT(cuGetErrorString);
  MCSIM_IMPORT(cuModuleLoadData);
  MCSIM_IMPORT(cuModuleUnload);
  MCSIM_IMPORT(cuModuleGetFunction);
  MCSIM_IMPORT(cuModuleGetGlobal);
  MCSIM_IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  MCSIM_IMPORT(cuFuncSetAttribute);
  MCSIM_IMPORT(cuLaunchKernel);
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

void check_driver(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  driver().cuGetErrorString(result, &reason);
  throw BackendError(fmt::format("CUDA failed: {}", reason == nullptr ? "unknown error" : reason));
}

std::string why_no_device(cudaError_t error) {
  int version = 0;
  cudaDriverGetVersion(&version);
  if (version == 0 || error == cudaErrorStubLibrary) return "no NVIDIA driver is installed";
  if (error == cudaErrorInsufficientDriver) {
    return fmt::format(
        "the NVIDIA driver supports CUDA {}.{}, but this mcsim was built with CUDA {}; update the driver",
        version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (error == cudaSuccess || error == cudaErrorNoDevice) return "the NVIDIA driver sees no GPU";
  return fmt::format("the NVIDIA driver did not start: {}", cudaGetErrorString(error));
}

}  // namespace

std::vector<Device> devices() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error != cudaSuccess || count == 0) throw BackendError(why_no_device(error));
  std::vector<Device> found;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index));
    const auto attribute = [index](cudaDeviceAttr which) {
      int value = 0;
      if (cudaDeviceGetAttribute(&value, which, index) != cudaSuccess) cudaGetLastError();  // A run can do without it.
      return value;
    };
    found.push_back({index, properties.name, properties.major * 10 + properties.minor, properties.totalGlobalMem,
                     properties.multiProcessorCount, attribute(cudaDevAttrClockRate),
                     std::max(attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio), 1),
                     attribute(cudaDevAttrKernelExecTimeout) != 0,
                     static_cast<int>(properties.sharedMemPerBlockOptin)});
  }
  return found;
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // or an unrelated call would report it again
  std::string_view hint;
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion) {
    hint = "\n  hint: this mcsim has no code for the card; build it with -DCMAKE_CUDA_ARCHITECTURES=native";
  } else if (error == cudaErrorLaunchTimeout) {
    hint = "\n  hint: these paths are too long for a card that drives a display; use another, or --backend cpu";
  }
  throw BackendError(fmt::format("CUDA failed: {}{}", cudaGetErrorString(error), hint));
}

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

void* try_allocate(std::size_t bytes) {
  void* data = nullptr;
  const cudaError_t error = cudaMalloc(&data, bytes);
  if (error != cudaErrorMemoryAllocation) check(error);
  cudaGetLastError();
  return error == cudaSuccess ? data : nullptr;
}

void throw_out_of_memory(std::size_t bytes) {
  throw BackendError(fmt::format("the GPU is out of memory: this model needs {} MB more, and {} MB are free",
                                 (bytes >> 20) + 1, free_memory() >> 20));
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  handle_.reset(stream);
}

void Stream::wait() const {
  using Clock = std::chrono::steady_clock;
  // A sleep overshoots by a tenth of a millisecond, which only long launches can afford.
  const auto spin_until = Clock::now() + std::chrono::milliseconds(10);
  for (cudaError_t state = cudaErrorNotReady; state != cudaSuccess; state = cudaStreamQuery(get())) {
    if (state != cudaErrorNotReady) check(state);
    if (Clock::now() > spin_until) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

void Stream::upload(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, get()));
  check(cudaStreamSynchronize(get()));
}

void Stream::download(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, get()));
  check(cudaStreamSynchronize(get()));
}

void Stream::zero(void* at, std::size_t bytes) const {
  if (bytes > 0) check(cudaMemsetAsync(at, 0, bytes, get()));
}

Launch launch_with_ziggurats(DeviceArray<std::byte>& tables, const Stream& stream) {
  const rng::Ziggurats& ziggurats = rng::ziggurats();
  tables.grow_to(sizeof ziggurats);
  stream.upload(tables.data(), &ziggurats, sizeof ziggurats);
  return {.ziggurats = tables.data(),
          .normal_layers_end = ziggurats.normal.layers << 20,
          .exponential_layers_end = ziggurats.exponential.layers << 20};
}

Kernel::Kernel(const std::string& code, const LongArrays& arrays)
    : block_threads_(arrays.block_threads), near_bytes_(arrays.near_bytes()) {
  CUmodule module = nullptr;
  check_driver(driver().cuModuleLoadData(&module, code.c_str()));
  module_.reset(module);
  check_driver(driver().cuModuleGetFunction(&function_, module, "simulate"));
  check_driver(driver().cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, near_bytes_));
}

void Kernel::Unload::operator()(CUmod_st* module) const { driver().cuModuleUnload(module); }

int Kernel::resident_blocks() const {
  int device = 0;
  int multiprocessors = 0;
  int blocks = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  check_driver(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_, block_threads_, near_bytes_));
  return multiprocessors * std::max(blocks, 1);
}

void Kernel::set_constants(std::span<const std::byte> bytes, const Stream& stream) const {
  if (bytes.empty()) return;
  CUdeviceptr address = 0;
  check_driver(driver().cuModuleGetGlobal(&address, nullptr, module_.get(), "constants"));
  stream.upload(std::bit_cast<void*>(address), bytes.data(), bytes.size());
}

void Kernel::start(void* argument, int blocks, int jobs, const Stream& stream) const {
  check_driver(driver().cuLaunchKernel(function_, blocks, jobs, 1, block_threads_, 1, 1, near_bytes_, stream.get(),
                                       &argument, nullptr));
}

}  // namespace mcsim::cuda
