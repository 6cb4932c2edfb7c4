#include <algorithm>
#include <iterator>

#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

/// Each exit may nest what follows it one level deeper.
constexpr int kMostExits = 16;

int exits_in(const Statement& statement, int label) {
  int exits = statement.kind == Kind::Break && statement.target == label ? 1 : 0;
  for (const Statement& inner : statement.body) exits += exits_in(inner, label);
  for (const Statement& inner : statement.otherwise) exits += exits_in(inner, label);
  return exits;
}

bool always_leaves(const Block& block) {
  return std::ranges::any_of(block, [](const Statement& s) {
    return s.kind == Kind::Break || (s.kind == Kind::If && always_leaves(s.body) && always_leaves(s.otherwise));
  });
}

/// For a block at whose end the loop ends too. An exit that it cannot remove stays as it is.
void remove_exits(Block& block, int label) {
  const auto first = std::ranges::find_if(block, [&](const Statement& s) { return exits_in(s, label) > 0; });
  if (first == block.end() || first->kind == Kind::Loop) return;
  if (first->kind == Kind::Break) {
    block.erase(first, block.end());
    return;
  }
  const auto rest = std::next(first);
  if (always_leaves(first->body)) {
    std::move(rest, block.end(), std::back_inserter(first->otherwise));
  } else if (always_leaves(first->otherwise)) {
    std::move(rest, block.end(), std::back_inserter(first->body));
  } else if (rest != block.end()) {
    return;
  }
  block.erase(rest, block.end());
  remove_exits(block.back().body, label);
  remove_exits(block.back().otherwise, label);
}

void flatten_exits_in(Block& block) {
  for (Statement& s : block) {
    flatten_exits_in(s.body);
    flatten_exits_in(s.otherwise);
    const bool runs_once = s.kind == Kind::Loop && s.operands[0].is_literal() && s.operands[0].number == 1;
    if (runs_once && exits_in(s, s.target) <= kMostExits) remove_exits(s.body, s.target);
  }
}

}  // namespace

void flatten_exits(Program& program) {
  for (Block* block : {&program.init, &program.step, &program.finish}) flatten_exits_in(*block);
}

}  // namespace mcsim::ir
