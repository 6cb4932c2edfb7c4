// Stores a model's syntax tree and data, and gives the hash that tells one model from another.
#pragma once

#include <string>

#include "engine/store/archive.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Hashes what decides the numbers, apart from the seed and the paths. That leaves out comments, layout, the name,
/// `expect`, `time_limit` or the hardware. Each --set must have been applied.
std::string model_hash(const Model& model, bool step_bias = false);

/// Stores what the hash covers, and with it the name and the positions, which reach a result's text. So a model that is
/// read back has no seed and no paths.
void stored_fields(Archive& archive, Model& model);

}  // namespace mcsim
