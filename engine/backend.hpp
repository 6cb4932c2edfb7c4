// What a back end provides. engine/schedule/backends.cpp has the table of them.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/worker.hpp"

namespace mcsim {

/// A job that is compiled for one device. Each call, from any thread, makes a worker that runs it.
using WorkerFactory = std::function<std::unique_ptr<Worker>()>;

/// A job that is too small to fill a card, with the number of its paths from path 0. It has no samples.
struct SmallJob {
  Job job;
  std::uint32_t paths = 0;
};

/// The processor, one card, or another rank of a cluster job. Its members throw BackendError.
class Device {
 public:
  virtual ~Device() = default;
  virtual std::string name() const = 0;
  /// The kernel and its workers may outlive the device. Once `abort` is set, they will not be used.
  virtual WorkerFactory compile(const Job& job, const std::atomic<bool>& abort) = 0;

  /// Compiles what run_together() needs for jobs like this one.
  virtual void prepare_together(const Job& /*job*/) {}
  /// Runs many small jobs in few launches, and may be called by many threads at once. A job that gets no totals must be
  /// run by a worker, as one with a failing path must.
  virtual std::vector<std::optional<Totals>> run_together(std::span<const SmallJob> jobs,
                                                          const std::atomic<bool>& /*abort*/) {
    return std::vector<std::optional<Totals>>(jobs.size());
  }
};

struct Backend {
  /// A form of a program that `mcsim check --emit` prints.
  struct CodeForm {
    std::string_view name;
    std::string (*emit)(const ir::Program&);
  };

  std::string_view name;
  /// Gives the numbers of the devices that are worth using, the fastest first. If there is none, it throws a
  /// BackendError that says why.
  std::vector<int> (*best_devices)();
  /// Gives the lines of `mcsim devices`, with rates that it measures.
  std::string (*describe_devices)();
  /// Throws BackendError if there is no device of this number.
  std::unique_ptr<Device> (*open)(int index);
  std::vector<CodeForm> code_forms;
};

}  // namespace mcsim
