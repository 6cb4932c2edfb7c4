#include "models/estimators/draw_counts.hpp"

#include <algorithm>
#include <set>

#include "models/ir/evaluator.hpp"

namespace mcsim::estimators {
namespace {

class Counter {
 public:
  explicit Counter(const ir::Program& program) : program_(program), setup_(program) { setup_.run_setup(); }

  DrawCounts run() {
    note_exits(program_.init);
    note_exits(program_.step);
    note_exits(program_.finish);
    draw_counts_.steps = setup_.value(program_.steps);
    draw_counts_.stops = program_.stopped.has_value();
    draw_counts_.other_work = count(program_.init, {});
    draw_counts_.step_work = count(program_.step, {.in_steps = true, .steady = true});
    draw_counts_.other_work += count(program_.finish, {});
    return std::move(draw_counts_);
  }

 private:
  using Kind = ir::Statement::Kind;
  struct Where {
    double times = 1;
    bool in_steps = false, in_open_loop = false, steady = false;
  };

  /// Finds the loops that a path may leave early and still go on.
  void note_exits(const ir::Block& block) {
    bool stopping = false;
    for (const ir::Statement& s : block) {
      stopping = stopping || (s.kind == Kind::Set && s.target == program_.stopped && s.operands[0].number == 1);
      if (s.kind == Kind::Break && !stopping) left_early_.insert(s.target);
      note_exits(s.body);
      note_exits(s.otherwise);
    }
  }

  void note_draw(const ir::Statement& s, const Where& where) {
    const SiteUse fresh{.order = static_cast<int>(draw_counts_.sites.size()), .law = s.law};
    SiteUse& use = draw_counts_.sites.try_emplace(program_.sites[s.target].name, fresh).first->second;
    use.visits += where.times;
    use.in_steps = use.in_steps || where.in_steps;
    use.in_open_loop = use.in_open_loop || where.in_open_loop;
    use.steady = use.steady && where.steady;
  }

  double count_loop(const ir::Statement& loop, Where where) {
    constexpr double kLongestFixed = 1e6;  // a `while` counts up to max_steps, and leaves early
    const bool leaves = left_early_.contains(loop.target);
    const bool uniform = is_uniform(program_, loop.operands[0]);
    const double turns = uniform ? setup_.value(loop.operands[0]) : 0;
    const bool open = !uniform || (leaves && turns > kLongestFixed);
    where.times *= open ? 1 : turns;
    where.in_open_loop = where.in_open_loop || open;
    where.steady = where.steady && !open && !leaves;
    return (open ? kTurnsOfOpenLoop : turns) * count(loop.body, where);
  }

  double count(const ir::Block& block, const Where& where) {
    Where guarded = where;
    guarded.steady = false;
    auto work = static_cast<double>(block.size());
    for (const ir::Statement& s : block) {
      if (s.kind == Kind::Draw) note_draw(s, where);
      if (s.kind == Kind::Loop) work += count_loop(s, where);
      if (s.kind != Kind::If) continue;
      const double body = count(s.body, guarded);
      work += std::max(body, count(s.otherwise, guarded));
    }
    return work;
  }

  const ir::Program& program_;
  ir::Evaluator setup_;
  std::set<int> left_early_;
  DrawCounts draw_counts_;
};

}  // namespace

DrawCounts count_draws(const ir::Program& program) { return Counter(program).run(); }

}  // namespace mcsim::estimators
