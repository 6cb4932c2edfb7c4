// The passes that optimise() runs.
#pragma once

#include <utility>
#include <vector>

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// Emits the program again, with variables' known values forwarded and repeated operations merged. The builder then
/// folds and hoists what that uncovers. What no statement names is left out.
Program simplify(const Program& program);
/// Likewise, but each failure keeps the values that its message shows, so the result can stand for a lowering.
Program simplify_keeping_messages(const Program& program);

/// Removes what no record, tally or failure depends on.
void remove_dead_code(Program& program);

/// In a loop that runs once, as for `stop` or `return`, moves what follows `if ...: break` to the other side of that
/// If, so that the loop can go.
void flatten_exits(Program& program);

/// Folds the comparisons and NaN tests that an earlier check or an enclosing If has settled. Tells for each variable of
/// the paths whether it is never a NaN until the path fails.
std::vector<bool> apply_facts(Program& program);

/// Removes the NaN checks whose NaN would reach a later check. So a variable that stays a NaN once it is one is checked
/// only after the last step. `number_variables` is from apply_facts().
void defer_nan_checks(Program& program, const std::vector<bool>& number_variables);

/// Tests two values for NaN at once, and moves the step's checks of uniform flags to init.
void merge_checks(Program& program);

/// Divides by a uniform value with the help of its reciprocal, which gives the same bits sooner.
void use_reciprocals(Program& program);

/// Makes the draws of a step's main branch before it, so that each shares its block with the next step's.
void draw_before_branches(Program& program);

// Each of these tells whether it has left anything for simplify() to tidy.

/// Takes two turns at a time of a small loop that treats its even and odd turns differently.
bool take_turns_in_twos(Program& program);

/// Joins loops that use the same elements of an array, and takes an element from where it was last read or written.
bool fuse_loops(Program& program);

/// Checks a loop's count once in place of its counter in each turn, and puts values that it chooses among in an array.
bool hoist_from_loops(Program& program);

/// Where a loop has a dear branch that nothing else in it depends on, runs those turns' branches after the loop.
bool defer_dear_branches(Program& program);

/// Has setup make a table of each dear value that depends on one bounded index alone.
bool make_index_tables(Program& program);

/// Adds a statement with a new result to a block of the paths. If it is uniform, simplify() moves it to setup.
inline Operand append(Program& program, Block& block, Statement statement, Type type) {
  statement.result = static_cast<int>(program.temps.size());
  program.temps.push_back({type});
  return {block.emplace_back(std::move(statement)).result};
}

/// Adds the statements that read an element which was stored as this type. A Whole must be from 0 to 2^30.
inline Operand append_load(Program& program, Block& block, int array, Operand index, Type type) {
  const Operand x =
      append(program, block, {.kind = Statement::Kind::Load, .target = array, .operands = {index}}, Type::Real);
  if (type == Type::Flag) return append(program, block, {.op = Op::NotEqual, .operands = {x, Operand{}}}, type);
  return type == Type::Whole ? append(program, block, {.op = Op::WholePart, .operands = {x}}, type) : x;
}

/// Adds the statements that give a divisor's reciprocal, as rng::divide_by takes it.
Operand append_inverse(Program& program, Block& block, Operand divisor);

}  // namespace mcsim::ir
