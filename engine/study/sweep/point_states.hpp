// The sums of a sweep's points, from which a point goes on after an interrupt, or to more paths.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "engine/run/run.hpp"
#include "engine/store/archive.hpp"

namespace mcsim {

/// A state only saves time: a point that has none runs from its first path, to the same numbers. So the states may be
/// capped, which they need, since one with quantiles can take a megabyte.
class PointStates {
 public:
  static constexpr std::size_t kMostBytes = std::size_t{32} << 20U;

  /// Messages name the file `source`.
  explicit PointStates(std::string source, std::size_t most_bytes = kMostBytes)
      : source_(std::move(source)), most_bytes_(most_bytes) {}

  /// As run(), from the point's state, which it then renews. Several threads may call it at once.
  Result run_point(const Model& model, RunOptions options);
  /// How often a state was renewed.
  std::uint64_t changes() const { return changes_; }
  /// Writes or reads the field `states`.
  void store(Archive& archive);

 private:
  const std::string source_;
  const std::size_t most_bytes_;
  std::atomic<std::uint64_t> changes_ = 0;
  std::mutex mutex_;                           // guards what follows
  std::map<std::string, std::string> states_;  // as archive, by the hash of the point's values
  std::size_t bytes_ = 0;
};

}  // namespace mcsim
