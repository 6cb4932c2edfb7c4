// Gives tables to the quantiles whose shapes are fixed: the same for all paths, though they may differ from one element
// of a vector to the next. It takes two steps, so that whatever reads a lowered program sees one operation.
#pragma once

#include <cstddef>

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// Replaces such continuous quantiles by their tabled functions. This changes last bits, so it is part of the lowering.
void choose_tabled_functions(Program& program);

/// Writes out the tabled functions and the quantiles of counts as look-ups in tables that setup fills. This changes no
/// bit.
void expand_tables(Program& program);

/// Gives about the number of values that expand_tables() would add to the arrays.
std::size_t count_table_values(const Program& program);

/// Tells whether a statement from here gives a count that expand_tables() has written out.
bool is_tabled_count(const Origin& origin);

}  // namespace mcsim::ir
