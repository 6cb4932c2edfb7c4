#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "models/ir/nan_flow.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

/// Walks forwards with what is known: which values are numbers (not NaN), and how conditions came out.
class Facts {
 public:
  /// Supposes that `number_variables` hold no NaN on a path that has not failed.
  Facts(Program& program, std::vector<bool> number_variables, bool rewrites)
      : program_(program),
        rewrites_(rewrites),
        flow_(program),
        is_number_(program.temps.size()),
        assumed_(std::move(number_variables)),
        proved_(program.variables.size(), true) {}

  /// Gives the variables that are only ever set to numbers.
  std::vector<bool> apply() && {
    for (const Statement& s : program_.setup) {
      if (s.kind == Kind::Compute && gives_number(s)) is_number_[s.result] = true;
      if (s.kind == Kind::Fail) assume(s.operands[0], false);
    }
    for (Block* block : {&program_.init, &program_.step, &program_.finish}) walk(*block);
    return std::move(proved_);
  }

 private:
  using Kind = Statement::Kind;
  /// A comparison and its operands, or Parameter and a Flag.
  using Condition = std::tuple<Op, int, std::uint64_t, int, std::uint64_t>;

  static Condition condition(Op op, Operand a, Operand b = {}) {
    return {op, a.temp, std::bit_cast<std::uint64_t>(a.number), b.temp, std::bit_cast<std::uint64_t>(b.number)};
  }

  std::optional<bool> outcome(const Condition& asked) const {
    const auto found = outcomes_.find(asked);
    return found == outcomes_.end() ? std::nullopt : std::optional(found->second);
  }

  bool is_number(Operand x) const {
    return x.is_literal() ? !std::isnan(x.number) : is_number_[x.temp] || program_.temps[x.temp].type != Type::Real;
  }

  bool gives_number(const Statement& s) const {
    const auto is_plain = [](Operand x) { return x.is_literal() && std::isfinite(x.number) && x.number != 0; };
    if (!std::ranges::all_of(s.operands, [&](Operand x) { return is_number(x); })) return false;
    constexpr Op kAlways[] = {Op::Negate, Op::Select, Op::Abs,  Op::Min,   Op::Max, Op::Pos,
                              Op::Sign,   Op::Floor,  Op::Ceil, Op::Round, Op::Exp};
    if (std::ranges::find(kAlways, s.op) != std::end(kAlways)) return true;
    const auto is_finite = [&](Operand x) { return is_plain(x) || type_of(program_, x) != Type::Real; };
    if (s.op == Op::Add || s.op == Op::Subtract) return std::ranges::any_of(s.operands, is_finite);
    return s.op == Op::Multiply && std::ranges::any_of(s.operands, is_plain);
  }

  void learn_numbers(Operand flag, bool truth) {
    flow_.visit_numbers(flag, truth, [&](int temp) {
      if (is_number_[temp]) return false;
      is_number_[temp] = true;
      learnt_numbers_.push_back(temp);
      return true;
    });
  }

  void learn_outcomes(Operand flag, bool truth, int depth = 0) {
    constexpr int kDeepest = 8;
    const auto learn = [&](const Condition& met) {
      if (outcomes_.emplace(met, truth).second) learnt_outcomes_.push_back(met);
    };
    if (flag.is_literal() || depth > kDeepest) return;
    learn(condition(Op::Parameter, flag));
    const Statement* s = flow_.computation(flag);
    if (s == nullptr) return;
    if (s->op == Op::Less || s->op == Op::LessEqual) learn(condition(s->op, s->operands[0], s->operands[1]));
    for (const Operand x : s->operands) {
      if (s->op == Op::Not) learn_outcomes(x, !truth, depth + 1);
      if (s->op == (truth ? Op::And : Op::Or)) learn_outcomes(x, truth, depth + 1);
    }
  }

  void assume(Operand flag, bool truth) {
    learn_numbers(flag, truth);
    learn_outcomes(flag, truth);
  }

  /// simplify() folds what this leaves.
  void rewrite_computation(Statement& s) {
    for (Operand& x : s.operands) {
      if (s.op == Op::Unordered && is_number(x)) x = {};
    }
    if (s.op != Op::Less && s.op != Op::LessEqual) return;
    const Operand a = s.operands[0];
    const Operand b = s.operands[1];
    const std::optional<bool> opposite = outcome(condition(s.op == Op::Less ? Op::LessEqual : Op::Less, b, a));
    if (!opposite || !is_number(a) || !is_number(b)) return;
    s.op = Op::Not;
    s.operands = {{.number = *opposite ? 1.0 : 0.0}};
  }

  /// What a block has learnt ends with it.
  void walk(Block& block, Operand flag = {}, bool truth = false) {
    const std::size_t outer_numbers = learnt_numbers_.size();
    const std::size_t outer_outcomes = learnt_outcomes_.size();
    assume(flag, truth);
    for (Statement& s : block) visit(s);
    for (; learnt_numbers_.size() > outer_numbers; learnt_numbers_.pop_back())
      is_number_[learnt_numbers_.back()] = false;
    for (; learnt_outcomes_.size() > outer_outcomes; learnt_outcomes_.pop_back())
      outcomes_.erase(learnt_outcomes_.back());
  }

  void visit(Statement& s) {
    for (Operand& x : s.operands) {
      if (!rewrites_ || x.is_literal() || program_.temps[x.temp].type != Type::Flag) continue;
      if (const auto known = outcome(condition(Op::Parameter, x))) x = {.number = *known ? 1.0 : 0.0};
    }
    switch (s.kind) {
      case Kind::Compute:
        is_number_[s.result] = gives_number(s);
        if (rewrites_) rewrite_computation(s);
        return;
      case Kind::Get:
        is_number_[s.result] = assumed_[s.target];
        return;
      case Kind::Set:
        if (!is_number(s.operands[0])) proved_[s.target] = false;
        return;
      case Kind::Draw:
        is_number_[s.result] = takes_one_word(s.law);
        return;
      case Kind::If:
        walk(s.body, s.operands[0], true);
        return walk(s.otherwise, s.operands[0], false);
      case Kind::Loop:
        return walk(s.body);
      case Kind::Fail:
        // Not its outcomes: a back end may run on past a failure, and indices must then still be in range.
        return learn_numbers(s.operands[0], false);
      default:
        return;
    }
  }

  Program& program_;
  bool rewrites_;
  NanFlow flow_;
  std::vector<bool> is_number_;         ///< by temporary
  std::vector<bool> assumed_, proved_;  ///< by variable
  std::map<Condition, bool> outcomes_;
  std::vector<int> learnt_numbers_;
  std::vector<Condition> learnt_outcomes_;
};

}  // namespace

std::vector<bool> apply_facts(Program& program) {
  // Suppose it of all variables, and take back what does not follow, until the rest holds by induction.
  constexpr int kMostRounds = 6;
  std::vector<bool> supposed(program.variables.size(), true);
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<bool> proved = Facts(program, supposed, false).apply();
    if (proved == supposed) return Facts(program, std::move(proved), true).apply();
    supposed = std::move(proved);
  }
  return Facts(program, std::vector<bool>(supposed.size()), true).apply();
}

}  // namespace mcsim::ir
