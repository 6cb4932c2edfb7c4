// The CUDA back end. A build with no toolkit has the same functions: those that need it throw BackendError.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/backend.hpp"

namespace mcsim::cuda {

/// The row of the table of back ends.
Backend backend();

struct Device {
  int index = 0;
  std::string name;
  int architecture = 0;  ///< 90 for compute capability 9.0
  std::uint64_t memory_bytes = 0;
  int multiprocessors = 0, clock_kilohertz = 0;
  int singles_a_double = 1;      ///< Single precision is this many times as fast as double.
  bool has_watchdog = false;     ///< It drives a display, so the system may end a launch after a few seconds.
  int shared_bytes = 227 << 10;  ///< A block may have this much shared memory.
};

/// At least one. Throws BackendError with the reason if there is none: no toolkit in this build, no driver, no card.
/// Starting the driver takes tenths of a second.
std::vector<Device> devices();
/// That of the oldest cards for which this build has its precompiled kernels.
int least_architecture();
/// Gives the numbers of the cards that are new enough, and at least half as fast in double precision as the fastest of
/// those, which comes first. It goes by their specifications, since a measurement would have to start each card.
/// Throws BackendError if all are too old.
std::vector<int> fastest_cards(std::vector<Device> cards, int least_architecture);
/// Measured in double precision, in a few milliseconds.
double multiply_adds_per_second(const Device& device);

/// The kernel's source. It does not depend on the parameters' values or the seed. Needs no toolkit.
std::string emit_source(const ir::Program& program);
/// Whether NVRTC can be loaded. It needs no driver.
bool has_compiler();
/// Compiles all the way to machine code for that architecture, and gives the PTX. Needs no driver.
std::string emit_ptx(const ir::Program& program, int architecture = 90, bool for_shared_launches = false);

/// Compiles the kernel, or takes it from the cache, and loads it. Throws BackendError.
std::unique_ptr<Worker> make_worker(const Job& job, const Device& device);

/// Runs small jobs on one card, those with the same kernel, seed and paths in one launch. Many threads may call it at
/// once. Throws BackendError.
class SharedLaunches {
 public:
  virtual ~SharedLaunches() = default;
  /// Compiles and loads the job's kernel now.
  virtual void load(const Job& job) = 0;
  /// Each job's totals. Nothing for one that has a failed path or needs too much memory, and after an abort.
  virtual std::vector<std::optional<Totals>> run(std::span<const SmallJob> jobs, const std::atomic<bool>& abort) = 0;
};

std::unique_ptr<SharedLaunches> make_shared_launches(const Device& device);

}  // namespace mcsim::cuda
