// What is refused before a study starts, whoever asks for it. Each function throws InputError.
#pragma once

#include "driver/execute.hpp"

namespace mcsim {

/// Gives a model that was just read, unless it names an unknown back end. The reader knows nothing of back ends.
Model with_known_backend(Model model);
/// Refuses a value that is out of its bounds.
void check_options(const RunOptions& options);
/// Does that, and refuses options that cannot go together.
void check_request(const Request& request);
/// Refuses a checkpoint or a shard's file that cannot be written, or that would take the place of something else.
void check_stored_files(const Request& request);

}  // namespace mcsim
