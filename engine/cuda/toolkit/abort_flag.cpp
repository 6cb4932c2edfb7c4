#include "engine/cuda/toolkit/abort_flag.hpp"

#include <chrono>
#include <condition_variable>

namespace mcsim::cuda {

AbortFlag::AbortFlag() {
  void* flag = nullptr;
  check(cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped));
  flag_.reset(new (flag) int(0));
  watcher_ = std::jthread([this](const std::stop_token& dismissed) {
    std::condition_variable_any never_notified;
    std::unique_lock lock(mutex_);
    while (!never_notified.wait_for(lock, dismissed, std::chrono::milliseconds(5),
                                    [&] { return dismissed.stop_requested(); })) {
      if (abort_ != nullptr && *abort_) std::atomic_ref(*flag_).store(1);
    }
  });
}

void AbortFlag::watch(const std::atomic<bool>* abort) {
  const std::lock_guard lock(mutex_);
  abort_ = abort;
  if (abort != nullptr) std::atomic_ref(*flag_).store(0);
}

}  // namespace mcsim::cuda
