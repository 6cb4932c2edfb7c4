#include "validation/reference/reads.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

namespace mcsim::reference {
namespace {

using Kind = Node::Kind;
using Turn = Node::Turn;

Turn turn_of(const Node& node) {
  static const std::map<Builtin, Turn> builtins = {
      {find_builtin("floor"), Turn::Floor}, {find_builtin("ceil"), Turn::Ceil}, {find_builtin("round"), Turn::Round},
      {find_builtin("sign"), Turn::Order},  {find_builtin("abs"), Turn::Kink},  {find_builtin("pos"), Turn::Kink},
      {find_builtin("min"), Turn::Kink},    {find_builtin("max"), Turn::Kink},  {find_builtin("clamp"), Turn::Kink},
      {find_builtin("sin"), Turn::Wave},    {find_builtin("cos"), Turn::Wave},  {find_builtin("tan"), Turn::Wave}};
  if (node.kind == Kind::Compare) return Turn::Order;
  if (node.kind == Kind::Lookup) return Turn::Knot;
  if (node.kind == Kind::Binary && node.ops[0] == Operator::Modulo) return Turn::Remainder;
  if (node.kind == Kind::Binary && node.ops[0] == Operator::FloorDivide) return Turn::Quotient;
  const auto found = builtins.find(node.builtin);
  return found == builtins.end() ? Turn::None : found->second;
}

/// Tells whether a small change in an operand can make a large one in the value.
bool can_leap(const Node& node) {
  if (node.turn == Turn::Knot) return node.lookup->interpolation == Table::Interpolation::Previous;
  return node.kind == Kind::Draw || node.builtin == find_builtin("argmin") || node.builtin == find_builtin("argmax") ||
         node.builtin == find_builtin("argsort") ||
         (node.turn != Turn::None && node.turn != Turn::Kink && node.turn != Turn::Wave);
}

double size_of(const Node& factor) {
  return factor.kind == Kind::Constant && factor.value.is_number() ? std::abs(factor.value.number()) : 1;
}

double pace_of(const Node& node) {
  if (node.kind == Kind::Binary) {
    const Node &a = *node.args[0], &b = *node.args[1];
    if (node.ops[0] == Operator::Multiply) return std::max(a.pace * size_of(b), b.pace * size_of(a));
    if (node.ops[0] == Operator::Divide) return size_of(b) > 0 ? a.pace / size_of(b) : 0;
    if (node.ops[0] != Operator::Add && node.ops[0] != Operator::Subtract && node.turn != Turn::Remainder) return 0;
  } else if (node.turn != Turn::Kink && (node.turn != Turn::None || node.builtin || node.distribution)) {
    return 0;
  }
  double pace = 0;
  for (const Node* argument : node.args) pace = std::max(pace, argument->pace);
  return pace;
}

struct Slot {
  unsigned reads = 0;
  double pace = 0;
  bool is_local = true;
};

std::vector<Slot> slots_of(const Script& script) {
  std::vector<Slot> slots(script.slots);
  slots[kTimeSlot] = {kTime, 1};
  for (const Variable& variable : script.variables) slots[variable.slot] = {variable.is_state ? kState : 0, 0, false};
  if (script.network && !script.steps_by_firings()) {
    const unsigned moves = kMoved | (script.solver ? kFlowing : 0);
    for (const Species& species : script.network->species) slots[species.place.slot].reads |= moves;
    for (const Channel& channel : script.network->channels) {
      if (channel.counter) slots[channel.counter->slot].reads |= moves;
    }
  }
  if (!script.sde) return slots;
  for (const Equation& equation : script.sde->equations) {
    const bool flows = equation.drift->kind != Kind::Constant || equation.diffusion->kind != Kind::Constant;
    slots[equation.slot].reads |= kMoved | (flows ? kFlowing : 0);
  }
  return slots;
}

void mark(Node& node, const Script& script, std::vector<Slot>& slots) {
  node.turn = turn_of(node);
  node.pace = node.kind == Kind::Variable ? slots[node.id].pace : pace_of(node);
  if (node.kind == Kind::Variable) node.reads = slots[node.id].reads;
  if (node.kind == Kind::PathFunction) node.reads = kState | (script.watches[node.id].value->reads & kLeap);
  if (node.kind == Kind::Draw) node.reads = kDraw;
  for (const Node* argument : node.args) node.reads |= argument->reads;
  if (node.turn != Turn::None && node.has(kTime) && !node.has(kFlowing)) node.reads |= kSwitch;
  if (node.has(kState) && can_leap(node)) node.reads |= kLeap;
  if ((node.kind == Kind::Bind || node.kind == Kind::Assign) && slots[node.id].is_local) {
    slots[node.id].reads |= node.reads;
    slots[node.id].pace = std::max(slots[node.id].pace, node.pace);
  }
}

}  // namespace

// Operands come before their nodes. The second round is for a local that a loop sets after reading it.
void mark_reads(Script& script) {
  std::vector<Slot> slots = slots_of(script);
  for (int round = 0; round < 2; ++round) {
    for (Node& node : script.nodes) mark(node, script, slots);
  }
}

std::vector<const Node*> rates_of(const Script& script) {
  std::vector<const Node*> rates;
  if (script.sde) {
    for (const Equation& equation : script.sde->equations)
      rates.insert(rates.end(), {equation.drift, equation.diffusion});
    for (const Increment& noise : script.sde->jumps) rates.push_back(noise.rate);
  }
  if (script.network) {
    for (const Channel& channel : script.network->channels) {
      rates.push_back(channel.rate);
      for (const Channel::Term& term : channel.reactants) rates.push_back(term.factor);
      for (const Channel::Term& term : channel.products) rates.push_back(term.factor);
    }
  }
  std::erase(rates, nullptr);
  return rates;
}

}  // namespace mcsim::reference
