// What is refused before a study starts, whoever asks for it. Each function throws InputError.
#pragma once

#include <string>

#include "driver/execute.hpp"

namespace mcsim {

/// Gives a model that was just read, unless it names an unknown back end. The reader knows nothing of back ends.
Model with_known_backend(Model model);
/// Gives the shard that a user asked for, unless there is no such shard. The error starts with `given`.
Shard checked_shard(Shard shard, const std::string& given);
/// Refuses a value that is out of its bounds.
void check_options(const RunOptions& options);
/// Does that, and refuses options that cannot go together.
void check_request(const Request& request);
/// Refuses a checkpoint or a shard's file that cannot be written, or that would take the place of something else.
void check_stored_files(const Request& request);

}  // namespace mcsim
