// Bytes between the processes of a job. mcsim_mpi.so is the only code that knows how they travel.
#pragma once

#include <optional>
#include <string>

namespace mcsim::cluster {

struct Parcel {
  int from = 0;
  std::string bytes;
};

/// Called by one thread at a time. One rank's parcels to another arrive in order. The destructor waits for all ranks.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Returns at once.
  virtual void send(int to, std::string bytes) = 0;
  /// Moves the sends along, and tells whether any is unfinished.
  virtual bool is_sending() = 0;
  /// Nothing if no parcel has begun to arrive.
  virtual std::optional<Parcel> receive() = 0;
  /// Ends all ranks, when one no longer answers.
  virtual void abort(int status) = 0;
};

}  // namespace mcsim::cluster

/// Starts MPI, which ends the process if it cannot. The caller owns the result.
extern "C" __attribute__((visibility("default"))) mcsim::cluster::Transport* mcsim_start_mpi();
