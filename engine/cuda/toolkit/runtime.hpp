// Owners of CUDA's handles. Acquiring throws BackendError; releasing never throws. All act on the current device.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "engine/cuda/device/launch.hpp"

struct CUmod_st;
struct CUfunc_st;

namespace mcsim::cuda {

void check(cudaError_t error);
std::size_t free_memory();

class Stream {
 public:
  Stream();
  cudaStream_t get() const { return handle_.get(); }
  bool is_idle() const;

  // The copies are over when these return.
  void upload(void* to, const void* from, std::size_t bytes) const;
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

/// A generated kernel, loaded.
class Kernel {
 public:
  explicit Kernel(const std::string& code);

  /// How many blocks the card holds at once.
  int resident_blocks() const;
  void set_constants(std::span<const std::byte> bytes, const Stream& stream) const;
  void launch(Launch launch, int blocks, const Stream& stream) const;

 private:
  struct Unload {
    void operator()(CUmod_st* module) const;
  };
  std::unique_ptr<CUmod_st, Unload> module_;
  CUfunc_st* function_ = nullptr;
};

}  // namespace mcsim::cuda
