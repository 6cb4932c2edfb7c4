// A procedure is a method of estimation, written as a sequence of passes over the paths. The loop gives each one the
// hardware, progress reports, interrupts, checkpoints and ranks.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "engine/result/findings.hpp"
#include "engine/run/run_context.hpp"
#include "engine/schedule/pass.hpp"
#include "engine/store/stored_file.hpp"

namespace mcsim {

class Parts;

/// Its constructor should only lower and check the model, since every rank makes one. Pilots belong in next().
/// Its members throw InputError and PathError, and are called by one thread at a time.
class Procedure {
 public:
  virtual ~Procedure() = default;
  virtual const RunContext& context() const = 0;

  /// Gives the passes to run now, side by side, or none when the procedure is done. For one seed to give one answer,
  /// the result must depend on the totals alone, and not on how the paths were cut into passes.
  virtual std::vector<Pass> next() = 0;
  /// Takes what came of those passes. They are cut short if the context's stop() was set, and then no more will run.
  virtual void accept(std::vector<Outcome> outcomes) = 0;
  /// Gives the result so far, which is asked for once. `execution` has the hardware and the times.
  virtual Findings finish(Execution execution) = 0;
  /// `running` is the number of units that the passes under way have done.
  virtual Progress progress(std::uint64_t running) const = 0;
  /// A study of independent procedures gives them here, in place of passes.
  virtual Parts* parts() { return nullptr; }

  /// Gives the header of its checkpoint, which tells this run from any other.
  virtual StoredFile identity() const = 0;
  /// Grows whenever there is something new to save.
  virtual std::uint64_t revision() const = 0;
  /// Fills in the payload of a checkpoint, or of a shard if the file's kind says so.
  virtual void save(StoredFile& file, const Execution& execution) = 0;
  /// Takes up a checkpoint of the same identity, before next(). Gives the execution that was saved with it.
  virtual Execution resume(const StoredFile& file) = 0;
};

/// Procedures that need nothing of each other, such as the points of a sweep. The loop runs them side by side, or deals
/// them out to ranks. Any thread may call these members, and the owning procedure's progress(), revision() and save().
class Parts {
 public:
  virtual ~Parts() = default;
  /// Tells for each part's number whether it is still to run.
  virtual std::vector<bool> missing() const = 0;
  virtual std::unique_ptr<Procedure> start(std::uint64_t number) = 0;
  /// Takes a part that is done, or that an interrupt has stopped.
  virtual void end(std::uint64_t number, Procedure& part) = 0;
  /// Takes the InputError or PathError that ended a part. The others go on.
  virtual void fail(std::uint64_t number, const std::exception_ptr& error) = 0;

  /// Moves the finished parts into a message for rank 0, which is empty if there are none.
  virtual std::string take_finished() = 0;
  virtual void add_finished(const std::string& message) = 0;
};

}  // namespace mcsim
