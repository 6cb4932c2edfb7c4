#include "models/ir/loops/effects.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

void add_effects(Effects& effects, const Statement& s, std::set<int>& own_labels) {
  if (s.kind == Kind::Get) effects.read_variables.insert(s.target);
  if (s.kind == Kind::Set) effects.set_variables.insert(s.target);
  if (s.kind == Kind::Load) effects.read_arrays.insert(s.target);
  if (s.kind == Kind::Store) effects.stored_arrays.insert(s.target);
  if (s.kind == Kind::Draw) effects.sites.insert(s.target);
  if (s.kind == Kind::Loop) own_labels.insert(s.target);
  if (s.kind == Kind::Trace || (s.kind == Kind::Break && !own_labels.contains(s.target))) effects.is_barrier = true;
  if (s.result >= 0) effects.defined_temps.insert(s.result);
  for (const Operand& x : s.operands) {
    if (!x.is_literal()) effects.read_temps.insert(x.temp);
  }
  for (const Block* block : {&s.body, &s.otherwise}) {
    for (const Statement& inner : *block) add_effects(effects, inner, own_labels);
  }
}

bool overlap(const std::set<int>& a, const std::set<int>& b, const std::set<int>& ignored = {}) {
  if (a.size() > b.size()) return overlap(b, a, ignored);
  return std::ranges::any_of(a, [&](int id) { return b.contains(id) && !ignored.contains(id); });
}

}  // namespace

void Effects::add(const Statement& statement) {
  std::set<int> own_labels;
  add_effects(*this, statement, own_labels);
}

bool may_swap(const Effects& earlier, const Effects& later, const std::set<int>& ignored) {
  const auto changes_what_is_used = [&](const Effects& a, const Effects& b) {
    return overlap(a.set_variables, b.read_variables) || overlap(a.set_variables, b.set_variables) ||
           overlap(a.stored_arrays, b.read_arrays, ignored) || overlap(a.stored_arrays, b.stored_arrays, ignored);
  };
  // A back end may keep a word from one draw of a site for its next.
  return !earlier.is_barrier && !later.is_barrier && !overlap(earlier.sites, later.sites) &&
         !overlap(earlier.defined_temps, later.read_temps) && !changes_what_is_used(earlier, later) &&
         !changes_what_is_used(later, earlier);
}

bool has_loop(const Block& block) {
  bool found = false;
  for_each_statement(block, [&](const Statement& s) { found = found || s.kind == Kind::Loop; });
  return found;
}

bool runs_in_full(const Statement& loop) {
  return std::ranges::none_of(loop.body, [](const Statement& s) { return Effects(s).is_barrier; });
}

void replace_temps(Block& block, const std::map<int, Operand>& replacements) {
  for_each_statement(block, [&](Statement& s) {
    for (Operand& x : s.operands) {
      if (const auto found = replacements.find(x.temp); found != replacements.end()) x = found->second;
    }
  });
}

std::vector<double> index_sizes(const Program& program) {
  std::vector<double> sizes(program.temps.size());
  const auto note = [&](const Statement& s) {
    if (s.kind == Kind::Compute && s.op == Op::Index && s.operands[1].is_literal())
      sizes[s.result] = std::max(s.operands[1].number, 1.0);
  };
  for_each_statement(program.setup, note);
  for_each_path_statement(program, note);
  return sizes;
}

double most_turns(Operand count, const std::vector<double>& sizes) {
  if (count.is_literal()) return count.number;
  return count.temp < std::ssize(sizes) && sizes[count.temp] > 0 ? sizes[count.temp] - 1 : HUGE_VAL;
}

}  // namespace mcsim::ir
