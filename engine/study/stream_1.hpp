// Opens the checkpoints and shards of stream 1, in which an sde or a leap was the bare scheme, times were compared as
// they were rounded, tallies lost their smallest weights, the `measure` of a correlation took no account of the
// inputs' laws, and no quantile function had a table.
#pragma once

#include "engine/run/run_options.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// If the model's sums may differ from those of stream 1, this makes it the model that such a file has sums of, and
/// says so. Its result can then be read, but no path can be added to it.
bool read_as_stream_1(Model& model);

/// Does that if the options name a checkpoint of stream 1, and tells the user. Tells whether it had to lower the
/// paths that were asked for.
bool allow_for_checkpoint_of_stream_1(Model& model, RunOptions& options);

}  // namespace mcsim
