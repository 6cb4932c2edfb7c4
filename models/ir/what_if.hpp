// Runs statements to see what they would give, and then takes back what they did.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/ir/builder.hpp"

namespace mcsim::ir {

bool has_draw(const Block& block);

/// Gives a block that does the same, with temporaries and labels of its own, so that both may stand in one program.
Block duplicate(Program& program, Block block);

/// Emits `emit`, and then restores the variables and arrays that were there before, but for those that `unset` writes.
/// Nothing in it records, tallies or is traced, and it fails only inside a loop, where that may be the only way out.
/// If it draws, its values cannot be known beforehand, so nothing is emitted or given, unless it `may_draw`. The
/// draws then have the values that they will have when the same statements run next.
std::optional<std::vector<Value>> what_if(Builder& builder, const std::function<std::vector<Value>()>& emit,
                                          const Block& unset = {}, bool may_draw = false);

}  // namespace mcsim::ir
