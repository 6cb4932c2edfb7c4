// The bins of a sketch as compact bytes. docs/checkpoints.md gives the notation, which is part of the stored format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/stats/sketch.hpp"

namespace mcsim {

std::string packed_bins(const std::vector<SketchBin>& bins);
/// Appends the bins. Gives false if the bytes end within one.
bool unpack_bins(std::string_view bytes, std::vector<SketchBin>& bins);

}  // namespace mcsim
