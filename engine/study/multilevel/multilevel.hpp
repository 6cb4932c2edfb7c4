// Multilevel Monte Carlo (Giles 2008, "Multilevel Monte Carlo path simulation").
#pragma once

#include <cstddef>
#include <memory>

#include "engine/run/procedure.hpp"

namespace mcsim {

inline constexpr std::size_t kMostLevels = 13;

/// The procedure picks the levels, and the paths of each, that meet the outputs' precisions at the least cost.
std::unique_ptr<Procedure> make_multilevel(const Model& model, const RunOptions& options);

}  // namespace mcsim
