#include "engine/run/checkpoint.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/files.hpp"

namespace mcsim {

Checkpoint::Checkpoint(Procedure& procedure) : procedure_(procedure), options_(procedure.context().options) {
  if (options_.checkpoint) header_ = procedure.identity();
}

std::optional<Execution> Checkpoint::resume() {
  const std::optional<StoredFile> file =
      options_.checkpoint ? read_checkpoint(*options_.checkpoint, header_) : std::nullopt;
  if (!file) return {};
  Execution earlier = procedure_.resume(*file);
  saved_revision_ = procedure_.revision();
  if (const std::uint64_t done = procedure_.progress(0).done; done > 0) {
    options_.on_notice(fmt::format("resuming from '{}', which holds {} {}{}", file->path, done,
                                   procedure_.parts() != nullptr ? "point" : "path", done == 1 ? "" : "s"));
  }
  return earlier;
}

// Passes end at most half an interval apart, so saving at the first end after half of it keeps within the whole. Parts
// can be saved at any moment.
bool Checkpoint::is_due() const {
  const double seconds = options_.checkpoint_seconds / (procedure_.parts() != nullptr ? 1 : 2);
  return options_.checkpoint && since_save_.seconds() >= seconds;
}

void Checkpoint::save(const Execution& execution) {
  if (!options_.checkpoint) return;
  const std::uint64_t revision = procedure_.revision();
  if (revision <= saved_revision_) return;
  StoredFile file = header_;
  procedure_.save(file, execution);
  try {
    write_stored(*options_.checkpoint, file);
    saved_revision_ = revision;
    error_.clear();
  } catch (const WriteError& error) {
    if (std::exchange(error_, error.what()).empty()) {
      options_.on_notice(fmt::format("{}; the checkpoint stays as it was, and the run goes on", error.what()));
    }
  }
  since_save_ = {};
}

}  // namespace mcsim
