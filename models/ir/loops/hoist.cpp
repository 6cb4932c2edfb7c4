// Takes two kinds of work out of loops: checking that the counter is a valid index, and choosing among fixed values.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "models/ir/loops/effects.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

/// A choice among fewer values is cheaper than a load.
constexpr std::size_t kFewestChoices = 6;

class Hoister {
 public:
  explicit Hoister(Program& program) : program_(program) {}

  bool run() {
    for (Block* block : {&program_.init, &program_.step, &program_.finish}) rewrite(*block);
    return has_changed_;
  }

 private:
  void rewrite(Block& block) {
    Block rewritten;
    rewritten.reserve(block.size());
    for (Statement& s : block) {
      if (s.kind == Kind::Loop && !(s.operands[0].is_literal() && s.operands[0].number <= 1)) {
        check_count_first(s, rewritten);
        store_choices(s, rewritten);
      }
      rewrite(s.body);
      rewrite(s.otherwise);
      rewritten.push_back(std::move(s));
    }
    block = std::move(rewritten);
  }

  /// Gives the least size for which every turn fails unless its counter is a valid index, or infinity.
  static double checked_size(const Statement& loop) {
    std::map<int, double> of_index, of_flag;
    double least = HUGE_VAL;
    for (const Statement& s : loop.body) {
      const std::vector<Operand>& x = s.operands;
      if (computes(s, Op::Index) && x[0].temp == loop.result && x[1].is_literal() && x[1].number >= 1)
        of_index[s.result] = x[1].number;
      if (computes(s, Op::NotEqual) && of_index.contains(x[0].temp) && x[1].temp == loop.result)
        of_flag[s.result] = of_index[x[0].temp];
      if (s.kind == Kind::Fail && of_flag.contains(x[0].temp)) least = std::min(least, of_flag[x[0].temp]);
    }
    return least;
  }

  /// Such a loop fails just if it has too many turns. Otherwise its counter is valid, and its count has a known bound.
  void check_count_first(Statement& loop, Block& before) {
    const double size = checked_size(loop);
    if (size >= kMaxCount || !runs_in_full(loop)) return;
    Operand& count = loop.operands[0];
    const Operand too_many =
        append(program_, before, {.op = Op::Less, .operands = {{.number = size}, count}}, Type::Flag);
    before.push_back({.kind = Kind::Fail, .operands = {too_many}});
    count = append(program_, before, {.op = Op::Index, .operands = {count, {.number = size + 1}}}, Type::Whole);
    for_each_statement(loop.body, [&](Statement& s) {
      const bool is_check = computes(s, Op::Index) && s.operands[0].temp == loop.result && s.operands[1].is_literal();
      if (is_check && s.operands[1].number >= size) make_alias(s, {loop.result});
    });
    has_changed_ = true;
  }

  /// A chain of selects, which gives values[index] for a Whole index in range, and values[0] for any other.
  struct Choice {
    int index = -1;
    std::vector<Operand> values;
  };

  /// Gives the chains of the loop that choose among values from outside it, by the temporary of their last select.
  std::map<int, Choice> choices_in(const Statement& loop) const {
    std::set<int> own = {loop.result};
    std::map<int, std::pair<int, double>> tests;  // Each says that a temporary equals a number.
    std::map<int, Choice> choices;
    for_each_statement(loop.body, [&](const Statement& s) {
      if (s.result >= 0) own.insert(s.result);
      const std::vector<Operand>& x = s.operands;
      if (computes(s, Op::Equal) && !x[0].is_literal() && type_of(program_, x[0]) == Type::Whole && x[1].is_literal())
        tests[s.result] = {x[0].temp, x[1].number};
      if (!computes(s, Op::Select) || !tests.contains(x[0].temp) || own.contains(x[1].temp)) return;
      const auto [index, number] = tests[x[0].temp];
      const auto shorter = choices.find(x[2].temp);
      if (number == 1 && !own.contains(x[2].temp)) {
        choices[s.result] = {index, {x[2], x[1]}};
      } else if (shorter != choices.end() && shorter->second.index == index &&
                 number == static_cast<double>(shorter->second.values.size())) {
        (choices[s.result] = std::move(shorter->second)).values.push_back(x[1]);
        choices.erase(shorter);
      }
    });
    std::erase_if(choices, [&](const auto& entry) {
      return entry.second.values.size() < kFewestChoices || program_.temps[entry.first].type != Type::Real;
    });
    return choices;
  }

  void store_choices(Statement& loop, Block& before) {
    const std::map<int, Choice> choices = choices_in(loop);
    if (!choices.empty()) load_choices(loop.body, choices, before);
  }

  void load_choices(Block& block, const std::map<int, Choice>& choices, Block& before) {
    Block rewritten;
    for (Statement& s : block) {
      load_choices(s.body, choices, before);
      load_choices(s.otherwise, choices, before);
      if (const auto found = choices.find(s.result); found != choices.end()) {
        const auto& [index, values] = found->second;
        const auto array = static_cast<int>(program_.arrays.size());
        program_.arrays.push_back({static_cast<int>(values.size())});
        Operand count;
        for (const Operand value : values) {
          before.push_back({.kind = Kind::Store, .target = array, .operands = {count, value}});
          ++count.number;
        }
        const Operand place = append(program_, rewritten, {.op = Op::Index, .operands = {{index}, count}}, Type::Whole);
        s = {.kind = Kind::Load, .result = s.result, .target = array, .operands = {place}};
        has_changed_ = true;
      }
      rewritten.push_back(std::move(s));
    }
    block = std::move(rewritten);
  }

  Program& program_;
  bool has_changed_ = false;
};

}  // namespace

bool hoist_from_loops(Program& program) { return Hoister(program).run(); }

}  // namespace mcsim::ir
