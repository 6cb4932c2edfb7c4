#include "models/estimators/sensitivities/loop_state.hpp"

#include <algorithm>
#include <cmath>

#include "models/ir/loops/effects.hpp"

namespace mcsim::estimators {

LoopStates::LoopStates(const ir::Program& program)
    : program_(program),
      setup_(program),
      definitions_(program.temps.size()),
      variable_uses_(program.variables.size()),
      array_uses_(program.arrays.size()),
      array_stores_(program.arrays.size()),
      sets_(program.variables.size()) {
  setup_.run_setup();
  number(program.finish);
}

void LoopStates::number(const ir::Block& block) {
  using enum ir::Statement::Kind;
  for (const ir::Statement& s : block) {
    const int place = next_place_++;
    if (s.result >= 0) definitions_[s.result] = &s;
    if (s.kind == Get || s.kind == Set) variable_uses_[s.target].push_back(place);
    if (s.kind == Set) sets_[s.target].push_back(&s);
    if (s.kind == Load || s.kind == Store) array_uses_[s.target].push_back(place);
    if (s.kind == Store) array_stores_[s.target].push_back(place);
    number(s.body);
    number(s.otherwise);
    spans_[&s] = {place, next_place_};
  }
}

bool LoopStates::is_inside(const std::vector<int>& places, const ir::Statement& loop) const {
  const Span span = spans_.at(&loop);
  return places.front() >= span.first && places.back() < span.end;
}

std::optional<std::vector<std::pair<int, double>>> LoopStates::offset_of(ir::Operand index,
                                                                         const ir::Statement& loop) const {
  using enum ir::Statement::Kind;
  if (index.temp == loop.result) return std::vector<std::pair<int, double>>();
  const auto is_fixed = [&](ir::Operand x) {
    return is_uniform(program_, x) || !is_inside({spans_.at(definitions_[x.temp]).first}, loop);
  };
  if (is_fixed(index)) return {};
  const ir::Statement& s = *definitions_[index.temp];
  if (s.kind == Get && sets_[s.target].size() == 1) return offset_of(sets_[s.target][0]->operands[0], loop);
  if (s.kind == Compute && s.op == ir::Op::Index) return offset_of(s.operands[0], loop);
  if (s.kind != Compute || (s.op != ir::Op::Add && s.op != ir::Op::WholeAdd)) return {};
  const int fixed = is_fixed(s.operands[0]) ? 0 : 1;
  auto terms = is_fixed(s.operands[fixed]) ? offset_of(s.operands[1 - fixed], loop) : std::nullopt;
  if (terms) terms->emplace_back(s.operands[fixed].temp, s.operands[fixed].number);
  return terms;
}

bool LoopStates::has_element_to_each_turn(int array, const ir::Statement& loop) const {
  std::vector<std::optional<std::vector<std::pair<int, double>>>> offsets;
  ir::for_each_statement(loop.body, [&](const ir::Statement& s) {
    const bool is_access = s.kind == ir::Statement::Kind::Load || s.kind == ir::Statement::Kind::Store;
    if (is_access && s.target == array) offsets.push_back(offset_of(s.operands[0], loop));
  });
  return offsets[0] && std::ranges::count(offsets, offsets[0]) == std::ssize(offsets);
}

// Storage that only this loop uses is set anew in each turn, since nothing is read before it is set.
LoopState LoopStates::of(const ir::Statement& loop, const ir::Statement* outer) const {
  const ir::Effects effects(loop);
  LoopState state{.written = {effects.set_variables, effects.stored_arrays}};
  for (const int variable : effects.read_variables) {
    if (is_inside(variable_uses_[variable], loop)) continue;
    (effects.set_variables.contains(variable) ? state.carried : state.at_entry).variables.insert(variable);
  }
  const int first = spans_.at(&loop).first, end = outer != nullptr ? spans_.at(outer).end : next_place_;
  for (const int array : effects.read_arrays) {
    if (program_.arrays[array].shared || is_inside(array_uses_[array], loop)) continue;
    const auto next_store = std::ranges::lower_bound(array_stores_[array], first);
    if (next_store == array_stores_[array].end() || *next_store >= end) continue;
    const bool is_carried = effects.stored_arrays.contains(array) && !has_element_to_each_turn(array, loop);
    (is_carried ? state.carried : state.at_entry).arrays.insert(array);
  }
  for (const int temp : effects.read_temps) {
    if (temp >= 0 && !program_.temps[temp].uniform && !effects.defined_temps.contains(temp))
      state.outer_temps.insert(temp);
  }
  choose_slots(loop, state);
  return state;
}

StorageSet LoopStates::shared_with_outside(const ir::Statement& loop) const {
  using enum ir::Statement::Kind;
  StorageSet found;
  ir::for_each_statement(loop.body, [&](const ir::Statement& s) {
    if ((s.kind == Get || s.kind == Set) && !is_inside(variable_uses_[s.target], loop))
      found.variables.insert(s.target);
    const bool uses_array = (s.kind == Load || s.kind == Store) && !program_.arrays[s.target].shared;
    if (uses_array && !is_inside(array_uses_[s.target], loop)) found.arrays.insert(s.target);
  });
  return found;
}

void LoopStates::choose_slots(const ir::Statement& loop, LoopState& state) const {
  constexpr double kMostKnownTurns = 1 << 20, kMostSavedAtEachTurn = 4096;
  constexpr int kSlotsOfOpenLoop = 128;
  auto size = static_cast<double>(state.carried.variables.size());
  for (const int array : state.carried.arrays) size += program_.arrays[array].size;
  const double turns =
      is_uniform(program_, loop.operands[0]) ? std::max(setup_.value(loop.operands[0]), 1.0) : HUGE_VAL;
  if (size == 0) return;
  if (turns > kMostKnownTurns) {
    state.stride = state.slots = kSlotsOfOpenLoop;
    return;
  }
  state.has_known_turns = true;
  state.stride = turns * size <= kMostSavedAtEachTurn || turns <= 4 ? 1 : static_cast<int>(std::ceil(std::sqrt(turns)));
  state.slots = static_cast<int>(std::ceil(turns / state.stride));
}

}  // namespace mcsim::estimators
