// Each operation on a long vector is a loop of its own. Joined, they keep an element in a register from one to the
// next.
#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "models/ir/cost.hpp"
#include "models/ir/loops/effects.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

/// A loop looks this far back for a partner, so that the pass takes linear time.
constexpr std::size_t kMostStatementsApart = 200;
/// A larger body would run out of registers.
constexpr int kMostFusedSize = 1500;

bool is_same(Operand a, Operand b) { return a.temp == b.temp && (!a.is_literal() || a.number == b.number); }

bool is_fusible(const Statement& s) { return s.kind == Kind::Loop && !has_loop(s.body) && runs_in_full(s); }

/// Gives the arrays of the paths that both loops use, and only at the element of the turn.
std::set<int> arrays_in_step(const Program& program, const Statement& first, const Statement& second) {
  std::map<int, std::set<const Statement*>> users;
  std::set<int> elsewhere;
  for (const Statement* loop : {&first, &second}) {
    for_each_statement(loop->body, [&](const Statement& s) {
      if ((s.kind != Kind::Load && s.kind != Kind::Store) || program.arrays[s.target].shared) return;
      users[s.target].insert(loop);
      if (s.operands[0].temp != loop->result) elsewhere.insert(s.target);
    });
  }
  std::set<int> arrays;
  for (const auto& [array, loops] : users) {
    if (loops.size() == 2 && !elsewhere.contains(array)) arrays.insert(array);
  }
  return arrays;
}

/// Joins `loop`, which comes after all of `block`, to block[place] if that changes nothing. What stands between the two
/// goes before them, unless it depends on the first.
bool join(const Program& program, Block& block, std::size_t place, Statement& loop) {
  const Statement& first = block[place];
  if (first.kind != Kind::Loop || !is_same(first.operands[0], loop.operands[0]) || !is_fusible(first)) return false;
  const std::set<int> in_step = arrays_in_step(program, first, loop);
  if (in_step.empty() || code_size_of(first.body) + code_size_of(loop.body) > kMostFusedSize) return false;
  const Effects of_first(first), of_second(loop);
  if (!may_swap(of_first, of_second, in_step)) return false;

  Effects of_later;
  std::vector<bool> stays_later(block.size() - place);
  for (std::size_t i = place + 1; i < block.size(); ++i) {
    const Effects own(block[i]);
    stays_later[i - place] = !may_swap(of_first, own) || !may_swap(of_later, own);
    if (stays_later[i - place]) of_later.add(block[i]);
  }
  if (!may_swap(of_later, of_second)) return false;

  replace_temps(loop.body, {{loop.result, {first.result}}});
  std::ranges::move(loop.body, std::back_inserter(block[place].body));
  Block later;
  std::size_t kept = place;
  for (std::size_t i = place; i < block.size(); ++i) {
    (i == place || stays_later[i - place] ? later.emplace_back() : block[kept++]) = std::move(block[i]);
  }
  block.resize(kept);
  std::ranges::move(later, std::back_inserter(block));
  return true;
}

bool join_an_earlier(const Program& program, Block& block, Statement& loop) {
  if (!is_fusible(loop)) return false;
  for (std::size_t back = 1; back <= std::min(block.size(), kMostStatementsApart); ++back) {
    if (join(program, block, block.size() - back, loop)) return true;
  }
  return false;
}

bool fuse_in(const Program& program, Block& block) {
  bool has_fused = false;
  Block fused;
  fused.reserve(block.size());
  for (Statement& s : block) {
    has_fused |= fuse_in(program, s.body);
    has_fused |= fuse_in(program, s.otherwise);
    if (join_an_earlier(program, fused, s)) {
      has_fused = true;
    } else {
      fused.push_back(std::move(s));
    }
  }
  block = std::move(fused);
  return has_fused;
}

/// For each array, it holds the values of the elements that were read or written last. The key is their index's
/// operand.
using KnownElements = std::map<int, std::map<std::pair<int, double>, Operand>>;

void forward_elements(const Program& program, Block& block, KnownElements known) {
  for (Statement& s : block) {
    if (s.kind == Kind::If) {
      forward_elements(program, s.body, known);
      forward_elements(program, s.otherwise, known);
    }
    if (s.kind == Kind::Loop) forward_elements(program, s.body, {});
    if (!known.empty() && (s.kind == Kind::If || s.kind == Kind::Loop)) {
      for (const Effects inner(s); const int array : inner.stored_arrays) known.erase(array);
    }
    if (s.kind == Kind::Store) known.erase(s.target);
    if ((s.kind != Kind::Load && s.kind != Kind::Store) || program.arrays[s.target].shared) continue;
    const auto [element, is_new] = known[s.target].try_emplace(
        {s.operands[0].temp, s.operands[0].number}, s.kind == Kind::Store ? s.operands[1] : Operand{s.result});
    if (!is_new) make_alias(s, element->second);
  }
}

}  // namespace

bool fuse_loops(Program& program) {
  if (std::ranges::all_of(program.arrays, &Array::shared)) return false;
  for (Block* block : {&program.init, &program.step, &program.finish}) {
    // A loop that has grown may now share an array with one before it.
    while (fuse_in(program, *block)) {
    }
    forward_elements(program, *block, {});
  }
  return true;
}

}  // namespace mcsim::ir
