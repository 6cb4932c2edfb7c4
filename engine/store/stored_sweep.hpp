// A sweep's record in the payload of a checkpoint, a shard or a message between ranks.
#pragma once

#include <string>
#include <vector>

#include "engine/result/sweep_result.hpp"
#include "engine/store/archive.hpp"

namespace mcsim {

/// It reads the records of every stored format, and writes the newest.
void stored_fields(Archive& archive, SweepResult& x);

std::string to_payload(const SweepResult& sweep);
/// Throws InputError, which names `path`.
SweepResult sweep_of_payload(const std::string& payload, const std::string& path);
/// Joins the files of all shards, which may come in any order. Throws InputError.
SweepResult merge_sweep(const std::vector<std::string>& paths);

}  // namespace mcsim
