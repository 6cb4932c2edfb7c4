// The numbers of the parts that have not been handed out, in one bit each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace mcsim {

class PartQueue {
 public:
  explicit PartQueue(std::vector<bool> missing)
      : missing_(std::move(missing)), size_(std::count(missing_.begin(), missing_.end(), true)) {}

  std::size_t size() const { return size_; }

  /// Takes out the lowest number, if any is left.
  std::optional<std::uint64_t> take() {
    if (size_ == 0) return {};
    while (!missing_[next_]) ++next_;
    --size_;
    return next_++;
  }

 private:
  std::vector<bool> missing_;
  std::size_t size_;
  std::uint64_t next_ = 0;
};

}  // namespace mcsim
