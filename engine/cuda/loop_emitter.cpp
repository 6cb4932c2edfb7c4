// The part of BlockEmitter that writes loops.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/cuda/block_emitter.hpp"
#include "models/ir/cost.hpp"
#include "models/ir/loops/effects.hpp"

namespace mcsim::cuda {

using ir::Type;

void BlockEmitter::write_loop(const ir::Statement& loop) {
  const int number = exits_[loop.target] = loops_++;
  const int pass = temps_.add(loop.result);
  const std::string count = operand(loop.operands[0], Type::Whole);
  const bool unrolled = plan_.passes_a_turn.contains(loop.result);
  const int work = (unrolled ? plan_.passes_a_turn.at(loop.result) : 1) * (work_of(loop.body) + 4);
  const std::string poll = needs_polling(loop) ? fmt::format(" && may_spend({})", work) : "";
  ++depth_;
  const int outer_counter = std::exchange(innermost_counter_, loop.result);
  // Left alone, the compiler writes out a loop of a known count whole, which is worth its time only for a short one.
  constexpr int kMostWrittenOutWork = 2000, kSmallBody = 100;
  if (unrolled || !poll.empty()) {
    line("#pragma unroll 1");
  } else if (likely_turns(loop) * work > kMostWrittenOutWork) {
    line(fmt::format("#pragma unroll {}", code_size_of(loop.body) <= kSmallBody ? 4 : 1));
  }
  if (unrolled) {
    write_unrolled(loop, count, poll);
  } else {
    line(fmt::format("for (int t{0} = 0; t{0} < {1}{2}; ++t{0}) {{", pass, count, poll));
    write_nested(loop.body);
  }
  line("}");
  --depth_;
  innermost_counter_ = outer_counter;
  if (used_exits_.contains(number)) line(fmt::format("exit{}:;", number));
}

bool BlockEmitter::is_polled_in_stretches(const ir::Statement& loop) const {
  constexpr int kMostWork = 400;
  return needs_polling(loop) && !plan_.passes_a_turn.contains(loop.result) && !ir::has_loop(loop.body) &&
         ir::runs_in_full(loop) && work_of(loop.body) <= kMostWork;
}

/// A poll at each turn would be a good part of a small body's work.
void BlockEmitter::write_loop_in_stretches(const ir::Statement& loop) {
  constexpr int kTurnsInStretch = 256;
  const int turn = temps_.add(loop.result);
  const std::string count = operand(loop.operands[0], Type::Whole);
  line("#pragma unroll 1");
  line(fmt::format("for (int t{0} = 0; t{0} < {1};) {{", turn, count));
  ++indent_;
  line(fmt::format("const int turns{0} = ::min({1} - t{0}, {2}), end{0} = t{0} + turns{0};", turn, count,
                   kTurnsInStretch));
  line(fmt::format("if (!may_spend(turns{} * {})) break;", turn, work_of(loop.body) + 4));
  line("#pragma unroll 1");
  line(fmt::format("for (; t{0} < end{0}; ++t{0}) {{", turn));
  ++depth_;
  const int outer_counter = std::exchange(innermost_counter_, loop.result);
  write_nested(loop.body);
  innermost_counter_ = outer_counter;
  --depth_;
  line("}");
  --indent_;
  line("}");
}

/// Its turns store to different elements, so it is no longer than an array, and one poll serves all of them.
void BlockEmitter::write_spread_loop(const ir::Statement& loop) {
  const int turns = static_cast<int>(likely_turns(loop)) / plan_.long_arrays.team + 1;
  if (!has_just_met_) line("Team::meet();");
  line(fmt::format("if (may_spend({})) {{", std::min(turns * (work_of(loop.body) + 4.0), 1e6)));
  ++indent_;
  line(fmt::format("#pragma unroll {}", loop.operands[0].is_literal() && turns <= 8 ? turns : 1));
  line(fmt::format("for (int t{0} = Team::member(); t{0} < {1}; t{0} += kTeam) {{", temps_.add(loop.result),
                   operand(loop.operands[0], Type::Whole)));
  ++depth_;
  is_spread_ = true;
  write_nested(loop.body);
  is_spread_ = false;
  --depth_;
  line("}");
  --indent_;
  line("}");
  line("Team::meet();");
  bool may_fail = false;
  ir::for_each_statement(loop.body, [&](const ir::Statement& s) { may_fail |= s.kind == ir::Statement::Kind::Fail; });
  if (may_fail) line("failed = Team::any(failed);");
}

/// Such a loop is innermost, so its names cannot clash.
void BlockEmitter::write_unrolled(const ir::Statement& loop, const std::string& count, const std::string& poll) {
  slots_ = plan_.passes_a_turn.at(loop.result);
  line(fmt::format("for (int turn = 0; {} * turn < {}{}; ++turn) {{", slots_, count, poll));
  ++indent_;
  line(fmt::format("const int first_pass = {} * turn;", slots_));
  for (const ir::Statement& statement : loop.body) {
    if (!plan_.is_ahead(statement.result)) continue;
    line(ahead_array(statement.result));
    write_ahead(statement);
  }
  line(fmt::format("MCSIM_EACH(pass, {}) {{", slots_));
  line(fmt::format("  const int t{} = first_pass + pass;", temps_.at(loop.result)));
  line(fmt::format("  if (pass > 0 && t{} == {}) break;", temps_.at(loop.result), count));
  write_nested(loop.body);
  line("}");
  --indent_;
}

}  // namespace mcsim::cuda
