// The one loop that runs every procedure. It owns the workers, progress, interrupts, checkpoints and ranks.
#pragma once

#include "engine/run/procedure.hpp"
#include "engine/run/ranks.hpp"
#include "engine/schedule/worker_pool.hpp"

namespace mcsim {

struct LoopEnd {
  Execution execution;           ///< It includes the work that the checkpoint held.
  bool is_done = false;          ///< Neither an interrupt nor the time limit cut the procedure short.
  std::string checkpoint_error;  ///< It says why the last attempt to write the checkpoint failed, if it did.
};

/// Runs the procedure until it is done or stopped. `earlier` is what resume() gave, if the caller has called that.
/// Throws InputError, PathError and BackendError.
LoopEnd run_procedure(Procedure& procedure, Execution earlier = {});

/// Runs the parts that the source names on this pool, until it has no more or `stop` is set.
void run_parts(Parts& parts, PartSource& source, WorkerPool& pool, const std::atomic<bool>& stop,
               const WorkerPool::OnTick& on_tick);

}  // namespace mcsim
