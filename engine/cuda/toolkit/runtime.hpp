// Owners of CUDA's handles. Acquiring throws BackendError; releasing never throws. All act on the current device.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/cuda/device/launch.hpp"
#include "engine/cuda/long_arrays.hpp"

struct CUmod_st;
struct CUfunc_st;

namespace mcsim::cuda {

void check(cudaError_t error);
std::size_t free_memory();

template <class T>
class DeviceArray;

class Stream {
 public:
  Stream();
  cudaStream_t get() const { return handle_.get(); }
  /// Until it is idle.
  void wait() const;

  // The copies are over when these return.
  void upload(void* to, const void* from, std::size_t bytes) const;
  /// The array grows if it must.
  template <class T>
  void upload(DeviceArray<T>& to, const std::vector<T>& from) const {
    to.grow_to(from.size());
    upload(to.data(), from.data(), from.size() * sizeof(T));
  }
  void download(void* to, const void* from, std::size_t bytes) const;
  void zero(void* at, std::size_t bytes) const;

 private:
  struct Destroy {
    void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
  };
  std::unique_ptr<CUstream_st, Destroy> handle_;
};

/// Null if the device has no room.
void* try_allocate(std::size_t bytes);
[[noreturn]] void throw_out_of_memory(std::size_t bytes);

template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  explicit DeviceArray(std::size_t size) {
    if (!try_resize(size)) throw_out_of_memory(size * sizeof(T));
  }

  /// Drops the contents. False, and empty, if the device has no room.
  bool try_resize(std::size_t size) {
    data_.reset();
    if (size > 0) data_.reset(static_cast<T*>(try_allocate(size * sizeof(T))));
    size_ = data_ ? size : 0;
    return size_ == size;
  }

  /// Likewise drops the contents if it must grow.
  void grow_to(std::size_t size) {
    if (size > size_ && !try_resize(size)) throw_out_of_memory(size * sizeof(T));
  }

  T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }

 private:
  struct Free {
    void operator()(T* data) const { cudaFree(data); }
  };
  std::unique_ptr<T, Free> data_;
  std::size_t size_ = 0;
};

/// Uploads the ziggurats to `tables`, and gives a launch that reads them there.
Launch launch_with_ziggurats(DeviceArray<std::byte>& tables, const Stream& stream);

/// A generated kernel, loaded.
class Kernel {
 public:
  Kernel(const std::string& code, const LongArrays& arrays);

  /// How many blocks the card holds at once.
  int resident_blocks() const;
  void set_constants(std::span<const std::byte> bytes, const Stream& stream) const;
  void launch(Launch launch, int blocks, const Stream& stream) const { start(&launch, blocks, 1, stream); }
  void launch(SharedLaunch launch, int blocks, int jobs, const Stream& stream) const {
    start(&launch, blocks, jobs, stream);
  }

 private:
  void start(void* argument, int blocks, int jobs, const Stream& stream) const;

  struct Unload {
    void operator()(CUmod_st* module) const;
  };
  std::unique_ptr<CUmod_st, Unload> module_;
  CUfunc_st* function_ = nullptr;
  int block_threads_, near_bytes_;
};

}  // namespace mcsim::cuda
