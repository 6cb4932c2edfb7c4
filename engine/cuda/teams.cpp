#include "engine/cuda/teams.hpp"

#include <algorithm>
#include <map>

#include "engine/cuda/plan.hpp"

namespace mcsim::cuda {
namespace {

using Uses = std::map<int, int>;

void count_use(const ir::Statement& s, Uses& uses) {
  if (s.kind == ir::Statement::Kind::Get || s.kind == ir::Statement::Kind::Set) ++uses[s.target];
}

/// A turn may leave nothing behind but its own elements. A variable that only this loop uses is set anew in each turn.
bool may_spread(const ir::Statement& loop, const Uses& all_uses, std::set<int>& stored) {
  using enum ir::Statement::Kind;
  Uses own_uses;
  std::set<int> set_variables, inner_loops;
  bool keeps_apart = true;
  ir::for_each_statement(loop.body, [&](const ir::Statement& s) {
    count_use(s, own_uses);
    if (s.kind == Set) set_variables.insert(s.target);
    if (s.kind == Store) stored.insert(s.target);
    if (s.kind == Loop) inner_loops.insert(s.target);
    if (s.kind == Store) keeps_apart &= s.operands.size() > 2 && s.operands[2].temp == loop.result;
    if (s.kind == Loop) keeps_apart &= !needs_polling(s);
    if (s.kind == Break) keeps_apart &= inner_loops.contains(s.target);
    keeps_apart &= s.kind != Draw && s.kind != Record && s.kind != Tally;
  });
  return keeps_apart && !stored.empty() &&
         std::ranges::all_of(set_variables, [&](int variable) { return own_uses[variable] == all_uses.at(variable); });
}

}  // namespace

SpreadLoops find_spread_loops(const ir::Program& program) {
  Uses uses;
  std::set<int> claimed;
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    count_use(s, uses);
    if (s.kind == ir::Statement::Kind::Store && s.operands.size() > 2) claimed.insert(s.operands[2].temp);
  });
  SpreadLoops found;
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    std::set<int> stored;
    if (s.kind != ir::Statement::Kind::Loop || !claimed.contains(s.result) || !may_spread(s, uses, stored)) return;
    found.counters.insert(s.result);
    found.arrays.merge(stored);
  });
  return found;
}

}  // namespace mcsim::cuda
