// Ends running paths early. Any CUDA call may wait for an endless kernel, or for another thread's call that does. So
// the kernels read a flag in the host's memory, and a thread that never calls CUDA sets it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "engine/cuda/toolkit/runtime.hpp"

namespace mcsim::cuda {

class AbortFlag {
 public:
  AbortFlag();

  /// Clears the flag. For as long as the Watch lives, the flag is then raised soon after `abort` is set.
  class Watch {
   public:
    Watch(AbortFlag& abort_flag, const std::atomic<bool>& abort) : abort_flag_(abort_flag) {
      abort_flag_.watch(&abort);
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { abort_flag_.watch(nullptr); }

   private:
    AbortFlag& abort_flag_;
  };

  /// The address to give the kernels as Launch::abandoned.
  const int* flag() const { return flag_.get(); }
  /// Once the flag is raised, paths may have given up, so the totals are of no use.
  bool is_on() const { return std::atomic_ref(*flag_) != 0; }

 private:
  void watch(const std::atomic<bool>* abort);

  struct Free {
    void operator()(int* flag) const { cudaFreeHost(flag); }
  };
  std::unique_ptr<int, Free> flag_;
  std::mutex mutex_;
  const std::atomic<bool>* abort_ = nullptr;
  std::jthread watcher_;
};

}  // namespace mcsim::cuda
