#include "models/ir/what_if.hpp"

#include <map>
#include <utility>

#include "models/ir/loops/effects.hpp"

namespace mcsim::ir {
namespace {

Effects effects_of_block(const Block& block) {
  Effects effects;
  for (const Statement& s : block) effects.add(s);
  return effects;
}

void remove_outward_effects(Block& block, bool may_be_endless) {
  using enum Statement::Kind;
  std::erase_if(block, [&](const Statement& s) {
    return s.kind == Record || s.kind == Tally || s.kind == Trace || (s.kind == Fail && !may_be_endless);
  });
  for (Statement& s : block) {
    const bool is_open = s.kind == Loop && s.operands[0].is_literal() && s.operands[0].number == kMaxCount;
    remove_outward_effects(s.body, may_be_endless || is_open);
    remove_outward_effects(s.otherwise, may_be_endless);
  }
}

}  // namespace

bool has_draw(const Block& block) { return !effects_of_block(block).sites.empty(); }

Block duplicate(Program& program, Block block) {
  std::map<int, Operand> temps;
  std::map<int, int> labels;
  for_each_statement(block, [&](Statement& s) {
    if (s.kind == Statement::Kind::Loop) labels[s.target] = program.labels++;
    if (s.kind == Statement::Kind::Loop || s.kind == Statement::Kind::Break) s.target = labels.at(s.target);
    if (s.result < 0) return;
    const Temp like = program.temps[s.result];
    program.temps.push_back(like);
    const int fresh = static_cast<int>(program.temps.size()) - 1;
    temps[std::exchange(s.result, fresh)] = {fresh};
  });
  replace_temps(block, temps);
  return block;
}

std::optional<std::vector<Value>> what_if(Builder& builder, const std::function<std::vector<Value>()>& emit,
                                          const Block& unset, bool may_draw) {
  const Program& program = builder.program();
  const auto old_variables = std::ssize(program.variables), old_arrays = std::ssize(program.arrays);
  std::vector<Value> values;
  Block block = builder.capture([&] { values = emit(); });
  if (!may_draw && has_draw(block)) return {};
  remove_outward_effects(block, false);

  const Effects effects = effects_of_block(block), left_alone = effects_of_block(unset);
  std::vector<std::pair<Variable, Value>> variables;
  for (const int id : effects.set_variables) {
    if (id < old_variables && !left_alone.set_variables.contains(id))
      variables.emplace_back(static_cast<Variable>(id), builder.get(static_cast<Variable>(id)));
  }
  const auto copy = [&](ArrayId from, ArrayId to) {
    builder.loop(program.arrays[static_cast<int>(from)].size,
                 [&](Value i, Label) { builder.store(to, i, builder.load(from, i)); });
  };
  std::vector<std::pair<ArrayId, ArrayId>> arrays;
  for (const int id : effects.stored_arrays) {
    if (id >= old_arrays || left_alone.stored_arrays.contains(id)) continue;
    arrays.emplace_back(static_cast<ArrayId>(id), builder.array(program.arrays[id].size));
    copy(arrays.back().first, arrays.back().second);
  }
  builder.append(std::move(block));
  for (const auto& [variable, value] : variables) builder.set(variable, value);
  for (const auto& [array, saved] : arrays) copy(saved, array);
  return values;
}

}  // namespace mcsim::ir
