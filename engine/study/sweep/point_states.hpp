// The saved states of a sweep's points, from which a point goes on after an interrupt, or to more paths.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/spool.hpp"
#include "base/spooled_list.hpp"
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

  /// Gives the payload that the point's procedure saved in an earlier command, and the paths that it was asked for
  /// then.
  std::optional<StoredFile> find(std::uint64_t point) const;
  /// Whether keep() should be given this point's state: it has an older one, or there is room for more.
  bool wants(std::uint64_t point) const { return bytes_ < most_bytes_ || find(point); }
  void keep(std::uint64_t point, const StoredFile& state);

  /// The spool has the hash of the point's values at this place, and then its state.
  struct Entry {
    std::uint64_t place = 0, key_bytes = 0, state_bytes = 0, paths = 0;
  };
  /// The states at one moment. It must not outlive the PointStates.
  struct List {
    const Spool* spool = nullptr;
    SpooledList<Entry> entries;
    std::vector<bool> is_replaced;  ///< It covers the restored entries, which come first.

    void write(Archive& archive) const;
  };
  List list() const;
  /// Reads what a list wrote. It comes before any other call.
  void restore(Archive& archive);

 private:
  void add(const std::string& key, const std::string& state, std::uint64_t paths);
  std::optional<std::size_t> restored_entry(const std::string& key) const;

  const SweepPoints& points_;
  const std::size_t most_bytes_;
  std::atomic<std::size_t> bytes_ = 0;
  Spool spool_;
  std::vector<std::pair<std::size_t, std::size_t>>
      restored_;              // It has a short hash of each key, in order, and its entry.
  mutable std::mutex mutex_;  // It guards what follows.
  List list_{&spool_};
};

}  // namespace mcsim
