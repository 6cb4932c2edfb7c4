// Bytes that are put aside in a file with no name, which is gone when the process ends, however that happens.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace mcsim {

/// Many threads may use it at once, and none waits for another. The file is made in TMPDIR when it is first needed.
class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  ~Spool();

  /// Gives the place of the bytes, or nothing if they could not be written.
  std::optional<std::uint64_t> put(std::string_view bytes);
  /// Throws std::system_error.
  std::string get(std::uint64_t place, std::size_t size) const;

 private:
  std::once_flag opened_;
  int descriptor_ = -1;
  std::atomic<std::uint64_t> end_ = 0;
};

}  // namespace mcsim
