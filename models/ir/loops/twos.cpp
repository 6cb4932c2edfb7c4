// The finer grid of a pair draws on its even steps, by the number of the coarser step, and keeps half of the draw for
// its odd ones. With two steps in each turn, that needs no test and no conversion, and a GPU can draw ahead.
#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "models/ir/copy.hpp"
#include "models/ir/cost.hpp"
#include "models/ir/loops/effects.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

bool is_number(Operand x, double number) { return x.is_literal() && x.number == number; }

/// It lists the temporaries of a loop's body that follow from its counter i.
struct Halving {
  explicit Halving(const Statement& loop) {
    std::set<int> exact_halves, doubled;
    for (const Statement& s : loop.body) {
      const std::vector<Operand>& x = s.operands;
      if (computes(s, Op::Multiply) && x[0].temp == loop.result && is_number(x[1], 0.5)) exact_halves.insert(s.result);
      if (computes(s, Op::Floor) && exact_halves.contains(x[0].temp)) halves.insert(s.result);
      if (computes(s, Op::Index) && halves.contains(x[0].temp) && is_number(x[1], kMaxCount)) halves.insert(s.result);
      if (computes(s, Op::Multiply) && is_number(x[0], 2) && halves.contains(x[1].temp)) doubled.insert(s.result);
      if (computes(s, Op::Equal) && doubled.contains(x[0].temp) && x[1].temp == loop.result) are_even.insert(s.result);
    }
  }
  std::set<int> halves;    ///< These are floor(i / 2).
  std::set<int> are_even;  ///< These tell whether i is even.
};

/// A large body would gain little, and take twice as long to compile.
bool suits_twos(const Program& program, const Statement& s) {
  constexpr int kMostSize = 600;
  if (s.kind != Kind::Loop || !is_uniform(program, s.operands[0]) || Halving(s).are_even.empty()) return false;
  bool keeps_turns_apart = false;
  for_each_statement(s.body,
                     [&](const Statement& x) { keeps_turns_apart |= x.kind == Kind::Store && x.operands.size() > 2; });
  return !keeps_turns_apart && runs_in_full(s) && !has_loop(s.body) && code_size_of(s.body) <= kMostSize;
}

class InTwos : public Copy {
 public:
  InTwos(Builder& out, const Program& source) : Copy(out, source), sizes_(index_sizes(source)) {}

 private:
  Value rewrite(const Statement& s, const Values& x) override {
    if (halving_ != nullptr && halving_->halves.contains(s.result)) return half_;
    if (halving_ != nullptr && halving_->are_even.contains(s.result)) return is_even_ ? 1.0 : 0.0;
    if (out.is_in_setup() || !suits_twos(source, s)) return Copy::rewrite(s, x);
    // The count keeps its bound, on which the tables of the counter depend.
    const double most = std::min(most_turns(s.operands[0], sizes_), kMaxCount);
    const Value count = safe_index(floor((x[0] + 1) * 0.5), std::ceil(most / 2) + 1);
    const Halving halving(s);
    halving_ = &halving;
    out.loop(count, [&](Value half, Label label) {
      half_ = half;
      const Value even = whole_multiply(half, 2), odd = whole_add(even, 1);
      emit_turn(s, even, label, true);
      out.branch(odd < x[0], [&] { emit_turn(s, odd, label, false); });
    });
    halving_ = nullptr;
    return {};
  }

  void emit_turn(const Statement& loop, Value turn, Label label, bool is_even) {
    is_even_ = is_even;
    enter_loop(loop, turn, label);
    emit(loop.body);
  }

  const std::vector<double> sizes_;
  const Halving* halving_ = nullptr;
  Value half_;
  bool is_even_ = false;
};

}  // namespace

bool take_turns_in_twos(Program& program) {
  bool has_any = false;
  for_each_path_statement(program, [&](const Statement& s) { has_any = has_any || suits_twos(program, s); });
  if (has_any) program = rewritten<InTwos>(program);
  return has_any;
}

}  // namespace mcsim::ir
