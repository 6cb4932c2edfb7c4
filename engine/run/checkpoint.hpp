// Keeps a procedure's state in the file that its options name. Without such a file it does nothing.
#pragma once

#include <cstdint>
#include <optional>

#include "base/stopwatch.hpp"
#include "engine/run/procedure.hpp"

namespace mcsim {

class Checkpoint {
 public:
  explicit Checkpoint(Procedure& procedure);

  /// If the file exists, the procedure takes it up, and this gives the execution that it holds. Throws InputError.
  std::optional<Execution> resume();
  bool is_due() const;
  /// Writes the file if there is something new. A write that fails leaves the old file, and does not end the run.
  void save(const Execution& execution);
  /// Says why the last write failed, if it did.
  const std::string& error() const { return error_; }

 private:
  Procedure& procedure_;
  const RunOptions& options_;
  StoredFile header_;
  std::uint64_t saved_revision_ = 0;
  Stopwatch since_save_;
  std::string error_;
};

}  // namespace mcsim
