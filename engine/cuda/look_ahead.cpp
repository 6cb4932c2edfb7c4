#include "engine/cuda/look_ahead.hpp"

#include <algorithm>

namespace mcsim::cuda {
namespace {

/// `indices` are the temporaries that count the passes of the loop from 0. They may serve a draw as its step.
void find_ahead(const ir::Program& program, const ir::Block& block, ir::Site::Pairing pairing,
                const std::set<int>& indices, Ahead& ahead) {
  using enum ir::Statement::Kind;
  using enum ir::Site::Pairing;
  std::set<int> own = indices;
  for (const ir::Statement& s : block) own.insert(s.result);
  std::set<int> stateless;
  const auto is_fixed = [&](ir::Operand x) { return x.is_literal() || !own.contains(x.temp); };
  const auto is_stateless = [&](ir::Operand x) { return is_fixed(x) || stateless.contains(x.temp); };
  std::set<int> step_indices;
  const auto pairs_up = [&](const ir::Statement& draw) {
    if (!ir::takes_one_word(draw.law)) return false;
    const ir::Operand step = draw.operands[0];
    const ir::Operand visit = draw.operands[1];
    if (program.sites[draw.target].pairing == Step && indices.contains(step.temp)) return is_fixed(visit);
    if (program.sites[draw.target].pairing != pairing) return false;
    if (pairing == Visit) return (is_fixed(step) || step_indices.contains(step.temp)) && indices.contains(visit.temp);
    return (pairing == Step ? step_indices.contains(step.temp) : is_fixed(step)) && is_fixed(visit);
  };
  for (const ir::Statement& s : block) {
    if (s.kind == StepIndex) step_indices.insert(s.result);
    if (s.kind == StepIndex || (s.kind == Draw && pairs_up(s)) ||
        (s.kind == Compute && std::ranges::all_of(s.operands, is_stateless))) {
      stateless.insert(s.result);
    }
  }
  for (std::size_t i = block.size(); i-- > 0;) {
    const ir::Statement& s = block[i];
    if (!stateless.contains(s.result)) continue;
    if (s.kind == Draw || has_core(s)) ahead.temps.insert(s.result);
    if (s.kind == Draw) ++ahead.draws;
    if (!ahead.temps.contains(s.result)) continue;
    for (const ir::Operand x : s.operands) {
      if (stateless.contains(x.temp)) ahead.temps.insert(x.temp);
    }
  }
}

bool sets_to_zero(const ir::Statement& s) {
  return s.kind == ir::Statement::Kind::Set && s.operands[0].is_literal() && s.operands[0].number == 0;
}

/// Finds the loops, and for those that run once the variables that count their passes, as a site's visits do.
class LoopSearch {
 public:
  explicit LoopSearch(const ir::Program& program) : program_(program) {
    ir::for_each_path_statement(program, [&](const ir::Statement& s) {
      if (s.kind == ir::Statement::Kind::Set && !sets_to_zero(s)) ++changes_[s.target];
    });
  }

  std::map<int, Ahead> run() {
    for (const ir::Block* block : {&program_.init, &program_.step, &program_.finish}) {
      in_step_ = block == &program_.step;
      zeroed_.clear();
      for (const ir::Statement& s : *block) {
        if (sets_to_zero(s)) zeroed_.insert(s.target);
        search(s);
      }
    }
    return found_;
  }

 private:
  void search(const ir::Statement& s, bool in_loop = false) {
    if (s.kind == ir::Statement::Kind::Loop && !(s.operands[0].is_literal() && s.operands[0].number <= 1)) {
      Ahead ahead;
      find_ahead(program_, s.body, ir::Site::Pairing::Visit, in_loop ? std::set{s.result} : pass_counters(s), ahead);
      if (ahead.draws > 0) found_[s.result] = ahead;
      in_loop = true;
    }
    for (const ir::Statement& inner : s.body) search(inner, in_loop);
    for (const ir::Statement& inner : s.otherwise) search(inner, in_loop);
  }

  /// The loop's own temporary, and each t in `t = v; v = t + 1` where v is 0 on entry and nothing else changes it.
  std::set<int> pass_counters(const ir::Statement& loop) {
    using enum ir::Statement::Kind;
    std::map<int, int> sets;
    ir::for_each_statement(loop.body, [&](const ir::Statement& s) { sets[s.target] += s.kind == Set ? 1 : 0; });
    std::map<int, int> variable_of;
    std::map<int, int> one_more_than;
    std::set<int> counters = {loop.result};
    for (const ir::Statement& s : loop.body) {
      if (s.kind == Get) variable_of[s.result] = s.target;
      if (s.kind == Compute && s.op == ir::Op::WholeAdd && variable_of.contains(s.operands[0].temp) &&
          s.operands[1].is_literal() && s.operands[1].number == 1) {
        one_more_than[s.result] = s.operands[0].temp;
      }
      if (s.kind != Set || !one_more_than.contains(s.operands[0].temp)) continue;
      const int read = one_more_than[s.operands[0].temp];
      const bool starts_at_zero = changes_[s.target] == 1 && (!in_step_ || zeroed_.contains(s.target));
      if (variable_of[read] == s.target && sets[s.target] == 1 && starts_at_zero) counters.insert(read);
    }
    return counters;
  }

  const ir::Program& program_;
  std::map<int, int> changes_;  ///< how many statements set each variable to anything but 0
  std::set<int> zeroed_;        ///< so far, at the top level of this block
  bool in_step_ = false;
  std::map<int, Ahead> found_;
};

}  // namespace

bool has_core(const ir::Statement& statement) {
  using enum ir::Op;
  const ir::Op op = statement.op;
  return statement.kind == ir::Statement::Kind::Compute &&
         (op == Exp || op == Log || op == Sin || op == Cos || op == NormPpf);
}

Ahead ahead_of_steps(const ir::Program& program) {
  Ahead ahead;
  find_ahead(program, program.step, ir::Site::Pairing::Step, {}, ahead);
  return ahead;
}

Ahead ahead_of_paths(const ir::Program& program) {
  Ahead ahead;
  for (const ir::Block* block : {&program.init, &program.finish}) {
    find_ahead(program, *block, ir::Site::Pairing::Path, {}, ahead);
  }
  return ahead;
}

std::map<int, Ahead> ahead_of_loops(const ir::Program& program) { return LoopSearch(program).run(); }

}  // namespace mcsim::cuda
