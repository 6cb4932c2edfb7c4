// What the loop asks of the other processes of a cluster job. engine/cluster provides it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/run/procedure.hpp"
#include "engine/schedule/worker_pool.hpp"

namespace mcsim {

/// Names the parts that this process is to run.
class PartSource {
 public:
  virtual ~PartSource() = default;
  /// Gives nothing when all are handed out. Any thread may call it, and it may wait for another process.
  virtual std::optional<std::uint64_t> take() = 0;
  /// Throws what has gone wrong in another process, if anything has.
  virtual void check() {}
};

/// Its members throw what another rank has met, as an InputError or a BackendError.
class Ranks {
 public:
  virtual ~Ranks() = default;
  /// Waits until all ranks have made the same procedure, and gives this one's share of the hardware.
  virtual Hardware join(const Procedure& procedure) = 0;
  /// Gives a device for each other rank, on which passes can run.
  virtual std::vector<std::shared_ptr<Device>> devices() = 0;
  /// Hands whole parts to the other ranks for as long as the result lives, which gives this rank's own.
  virtual std::unique_ptr<PartSource> deal(Parts& parts) = 0;
  /// Passes on how long the study still needs, by which each rank judges whether to start a GPU.
  virtual void expect(double seconds_left) = 0;
  /// Adds what the other ranks have done to what this one has.
  virtual Usage usage(const Usage& own) const = 0;
};

}  // namespace mcsim
