// What statements read and change, which tells whether two of them may swap places.
#pragma once

#include <map>
#include <set>

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// Failures, records and tallies are left out, since their order changes no result.
struct Effects {
  Effects() = default;
  explicit Effects(const Statement& statement) { add(statement); }
  /// Adds those of a statement and of all inside it.
  void add(const Statement& statement);

  std::set<int> read_variables, set_variables, read_arrays, stored_arrays, sites;
  std::set<int> read_temps, defined_temps;
  bool is_barrier = false;  ///< It may leave a loop around it, or is traced.
};

/// Tells whether `later` may run before `earlier`. Uses of the `ignored` arrays do not count.
bool may_swap(const Effects& earlier, const Effects& later, const std::set<int>& ignored = {});

inline bool computes(const Statement& s, Op op) { return s.kind == Statement::Kind::Compute && s.op == op; }

bool has_loop(const Block& block);
/// Tells whether a loop takes all of its turns, and each of them to the end.
bool runs_in_full(const Statement& loop);

/// Makes the block read other temporaries in place of these.
void replace_temps(Block& block, const std::map<int, Operand>& replacements);

/// Turns a statement into one that gives this value, which simplify() then uses in its place.
inline void make_alias(Statement& statement, Operand value) {
  statement = {.op = Op::Select, .result = statement.result, .operands = {{.number = 1}, value, value}};
}

/// Gives, for each temporary, a number that it is known to lie below and is not negative, or else 0. It knows those
/// that an Index with a literal size gives.
std::vector<double> index_sizes(const Program& program);
/// Gives the most turns or steps that this count can stand for, or infinity.
double most_turns(Operand count, const std::vector<double>& sizes);

}  // namespace mcsim::ir
