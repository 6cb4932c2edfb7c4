#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace mcsim {

/// Takes each path's outputs and inputs, in the order of the paths, on the thread that called run().
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  /// The names differ, and none is `path`.
  /// May come again, when a run starts anew with more paths. Rows that finish() has not followed are then void.
  virtual void begin(const std::vector<std::string>& names) = 0;
  /// A NaN stands for a value that was not counted.
  virtual void add(std::uint64_t path, std::span<const double> values) = 0;
  virtual void finish() = 0;
};

}  // namespace mcsim
