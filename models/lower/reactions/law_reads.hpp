// Finds the counts that each member of a family reads in its law, so that a firing need refresh only those laws.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "models/lower/language/names.hpp"
#include "models/lower/reactions/family.hpp"

namespace mcsim {

/// Cells are those of Globals::first_cell(). What a path may skip counts as read.
struct LawReads {
  std::vector<std::vector<int>> cells;  ///< Each member reads these.
  /// Any member may read any element of these states, as in sum(I), or through a let or a function.
  std::set<int> vectors;
  std::set<const Expr*> readers_of_vectors;  ///< These names and calls are the cause.
  NameSet common_lets;                       ///< What these read is not listed here.
  /// Each of these nodes is one cell for each member, as S[a] is. None stands in a comprehension.
  std::map<const Expr*, std::vector<int>> elements;
};

LawReads find_reads(const Expr& law, const Family& family, const NameSet& common_lets, Lowering& lowering);

/// Tells whether a path that evaluates the expression may skip this argument of it.
bool may_skip(const Expr& expr, std::size_t argument);

}  // namespace mcsim
