// Bytes that are put aside in a file with no name, which is gone when the process ends, however that happens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace mcsim {

/// Many threads may use it at once. The file is made in TMPDIR when it is first needed, and what finds no room there
/// stays in memory.
class Spool {
 public:
  /// Bytes are written once so many have gathered.
  static constexpr std::size_t kPieceBytes = std::size_t{1} << 16U;

  Spool() = default;
  Spool(const Spool&) = delete;
  ~Spool();

  /// Gives the place of the bytes.
  std::uint64_t put(std::string_view bytes);
  /// Gives some or all of the bytes of one put(). Throws std::system_error.
  std::string get(std::uint64_t place, std::size_t size) const;

 private:
  void write_tail();

  mutable std::mutex mutex_;  // It guards what follows.
  std::optional<int> descriptor_;
  std::uint64_t tail_place_ = 0;
  std::string tail_;
  std::map<std::uint64_t, std::string> unwritten_;  // The key is the place of a piece's end.
};

}  // namespace mcsim
