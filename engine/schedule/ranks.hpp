// What a run asks of the other processes of a cluster job. engine/cluster provides it.
#pragma once

#include <memory>
#include <vector>

#include "engine/result/result.hpp"
#include "engine/worker.hpp"
#include "models/estimators/experiment.hpp"

namespace mcsim {

/// How a rank that has read the same model makes a job's program.
struct Recipe {
  ExperimentOptions design;
  std::vector<double> centres, units;  ///< of each column, for Sobol indices
};

/// One job on the other ranks, which are numbered from 1.
class SharedJob {
 public:
  virtual ~SharedJob() = default;
  virtual int others() const = 0;
  /// Waits until that rank has compiled the job. The worker stands for all of its cores and GPUs.
  virtual std::unique_ptr<Worker> start(int rank) = 0;
  /// The paths that all ranks together have yet to run, by which each judges whether to start a GPU.
  virtual void expect(std::uint64_t paths) = 0;
  /// Adds the other ranks to this one's back end and device. It has run `own_paths`.
  virtual void describe(Execution& execution, std::uint64_t own_paths) const = 0;
};

class Ranks {
 public:
  virtual ~Ranks() = default;
  /// Once `stop` is set, SharedJob::start() waits no longer.
  virtual std::shared_ptr<SharedJob> share(const Job& job, const Recipe& recipe, const std::atomic<bool>& stop) = 0;
};

}  // namespace mcsim
