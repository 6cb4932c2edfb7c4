// Rough counts of a GPU's instructions, by which passes and back ends judge what is worth doing.
#pragma once

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// A division or a root has this size, and every longer operation has more.
inline constexpr int kLongSize = 20;

bool is_law_function(Op op);
/// Leaves out the blocks inside the statement.
int size_of(const Statement& statement);
double likely_turns(const Statement& loop);
/// Counts the instructions that a block runs.
int work_of(const Block& block);
/// Counts the instructions that a block's code holds.
int code_size_of(const Block& block);

}  // namespace mcsim::ir
