// The saved states of a sweep's points, from which a point goes on after an interrupt, or to more paths.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/store/archive.hpp"
#include "engine/store/stored_file.hpp"
#include "engine/study/sweep/sweep_points.hpp"

namespace mcsim {

/// A state only saves time: a point that has none runs from its first path, to the same numbers. So the states may be
/// capped, which they need, since one with quantiles can take a megabyte. Many threads may use it at once.
class PointStates {
 public:
  static constexpr std::size_t kMostBytes = std::size_t{32} << 20U;

  explicit PointStates(const SweepPoints& points, std::size_t most_bytes = kMostBytes)
      : points_(points), most_bytes_(most_bytes) {}

  /// Gives the payload that the point's procedure saved, and the paths that it was asked for then.
  std::optional<StoredFile> find(std::uint64_t point) const;
  /// Whether keep() should be given this point's state: it has an older one, or there is room for more.
  bool wants(std::uint64_t point) const { return bytes_ < most_bytes_ || find(point); }
  void keep(std::uint64_t point, StoredFile state);

  struct Entry {
    std::string point;
    std::shared_ptr<std::string> state;  ///< It never changes once it is kept.
    std::uint64_t paths = 0;
  };
  using List = std::vector<Entry>;
  List list() const;
  void restore(const List& list);

 private:
  const SweepPoints& points_;
  const std::size_t most_bytes_;
  std::atomic<std::size_t> bytes_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;  // The key is the hash of the point's values.
};

void stored_fields(Archive& archive, PointStates::Entry& x);

}  // namespace mcsim
