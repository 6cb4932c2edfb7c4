// A sweep's record in the payload of a checkpoint or a shard.
#pragma once

#include "engine/result/sweep_result.hpp"
#include "engine/store/archive.hpp"

namespace mcsim {

void stored_fields(Archive& archive, SweepResult& x);

}  // namespace mcsim
