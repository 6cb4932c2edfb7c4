// A sweep's record in the payload of a checkpoint or a shard.
#pragma once

#include "engine/run/words.hpp"
#include "engine/study/sweep_result.hpp"

namespace mcsim {

void stored_fields(Words& words, SweepResult& x);

}  // namespace mcsim
