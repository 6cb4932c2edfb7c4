// Paths run side by side, in a warp or a block of lanes, so all of them pay for a branch that any one takes. These two
// passes move draws to where the paths make them together.
#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "models/ir/cost.hpp"
#include "models/ir/loops/effects.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

constexpr int kLeastDeferredWork = 300;
constexpr double kFewestDeferredTurns = 32, kMostListedValues = 20'000;

class Deferrer {
 public:
  explicit Deferrer(Program& program) : program_(program), sizes_(index_sizes(program)) {}

  bool run() {
    for (Block* block : {&program_.init, &program_.step, &program_.finish}) rewrite(*block);
    return has_changed_;
  }

 private:
  void rewrite(Block& block) {
    Block rewritten;
    rewritten.reserve(block.size());
    for (Statement& s : block) {
      rewrite(s.body);
      rewrite(s.otherwise);
      std::optional<Block> after;
      for (std::size_t i = 0; s.kind == Kind::Loop && i < s.body.size() && !after; ++i) after = defer(s, i, rewritten);
      rewritten.push_back(std::move(s));
      if (after) std::ranges::move(*after, std::back_inserter(rewritten));
    }
    block = std::move(rewritten);
  }

  /// Tells whether a Whole comes back from an array of doubles by its whole part.
  bool is_natural(int temp, const Statement& loop) const { return temp == loop.result || sizes_[temp] > 0; }

  /// Makes the branch at loop.body[place] only list the values that it reads, and gives the loop that works off the
  /// list.
  std::optional<Block> defer(Statement& loop, std::size_t place, Block& before) {
    Statement& branch = loop.body[place];
    const double turns = most_turns(loop.operands[0], sizes_);
    if (branch.kind != Kind::If || !branch.otherwise.empty() || turns < kFewestDeferredTurns ||
        turns > kMostListedValues || work_of(branch.body) < kLeastDeferredWork || !runs_in_full(loop))
      return {};
    Effects inside, rest;
    for (const Statement& s : branch.body) inside.add(s);
    std::map<int, const Statement*> definitions = {{loop.result, &loop}};
    for (const Statement& s : loop.body) {
      if (&s != &branch) rest.add(s);
      if (s.result >= 0) definitions[s.result] = &s;
    }
    if (!may_swap(inside, rest)) return {};
    std::erase_if(definitions, [&](const auto& entry) { return !inside.read_temps.contains(entry.first); });
    const auto can_be_listed = [&](const auto& entry) {
      return program_.temps[entry.first].type != Type::Whole || entry.second->kind == Kind::StepIndex ||
             is_natural(entry.first, loop);
    };
    if (!std::ranges::all_of(definitions, can_be_listed) ||
        turns * static_cast<double>(definitions.size()) > kMostListedValues)
      return {};

    const auto listed = static_cast<int>(program_.variables.size());
    program_.variables.push_back(Type::Whole);
    before.push_back({.kind = Kind::Set, .target = listed, .operands = {Operand{}}});
    Block listing, after, working;
    const Operand end = append(program_, listing, {.kind = Kind::Get, .target = listed}, Type::Whole);
    const Operand one_more =
        append(program_, listing, {.op = Op::WholeAdd, .operands = {end, {.number = 1}}}, Type::Whole);
    listing.push_back({.kind = Kind::Set, .target = listed, .operands = {one_more}});
    const Operand count = append(program_, after, {.kind = Kind::Get, .target = listed}, Type::Whole);
    const Operand turn =
        append(program_, after, {.kind = Kind::Loop, .target = program_.labels++, .operands = {count}}, Type::Whole);

    std::map<int, Operand> replacements;
    for (const auto& [temp, definition] : definitions) {
      if (definition->kind == Kind::StepIndex) {
        replacements[temp] = append(program_, working, *definition, Type::Whole);
        continue;
      }
      const auto array = static_cast<int>(program_.arrays.size());
      program_.arrays.push_back({static_cast<int>(turns)});
      listing.push_back({.kind = Kind::Store, .target = array, .operands = {end, {temp}}});
      replacements[temp] = append_load(program_, working, array, turn, program_.temps[temp].type);
    }
    replace_temps(branch.body, replacements);
    std::ranges::move(branch.body, std::back_inserter(working));
    branch.body = std::move(listing);
    after.back().body = std::move(working);
    has_changed_ = true;
    return after;
  }

  Program& program_;
  std::vector<double> sizes_;
  bool has_changed_ = false;
};

}  // namespace

bool defer_dear_branches(Program& program) { return Deferrer(program).run(); }

// A side that holds most of the step's work is taken to be a usual one.
void draw_before_branches(Program& program) {
  std::map<int, int> draws_of_site;
  for_each_path_statement(program,
                          [&](const Statement& s) { draws_of_site[s.target] += s.kind == Kind::Draw ? 1 : 0; });
  const int step_work = work_of(program.step);
  std::set<int> step_indices;
  const auto can_move = [&](const Statement& s) {
    return s.kind == Kind::Draw && takes_one_word(s.law) && draws_of_site[s.target] == 1 &&
           program.sites[s.target].pairing == Site::Pairing::Step && step_indices.contains(s.operands[0].temp) &&
           s.operands[1].is_literal();
  };
  Block rewritten;
  rewritten.reserve(program.step.size());
  for (Statement& s : program.step) {
    if (s.kind == Kind::StepIndex) step_indices.insert(s.result);
    for (Block* side : {&s.body, &s.otherwise}) {
      if (s.kind != Kind::If || 2 * work_of(*side) < step_work) continue;
      for (const Statement& inner : *side) {
        if (can_move(inner)) program.sites[rewritten.emplace_back(inner).target].consecutive = true;
      }
      std::erase_if(*side, can_move);
    }
    rewritten.push_back(std::move(s));
  }
  program.step = std::move(rewritten);
}

}  // namespace mcsim::ir
