#include "engine/estimate/intervals/branches.hpp"

#include <algorithm>
#include <optional>

#include "models/ir/quantile_table.hpp"
#include "models/ir/tabulate.hpp"
#include "models/lower/language/branch_marks.hpp"

namespace mcsim {
namespace {

Branch branch_of(const ir::Statement& s, const ir::Program& program) {
  using enum ir::Op;
  using Kind = ir::Statement::Kind;
  if (s.kind == Kind::Search) return Branch::Staircase;
  if (s.kind == Kind::Draw)
    return s.law == ir::Law::Poisson || s.law == ir::Law::Binomial ? Branch::Count : Branch::None;
  if (s.kind != Kind::Compute) return Branch::None;
  if (s.op >= Less && s.op <= NotEqual) return Branch::Comparison;
  if (program.temps[s.result].type == ir::Type::Flag) return Branch::Flag;
  if (ir::is_count_quantile(s.op) || ir::is_tabled_count(program.origins[s.origin])) return Branch::Count;
  if (s.op == Pos || s.op == Max || s.op == Min) return Branch::Kink;
  return s.op == Floor || s.op == Ceil || s.op == Round || s.op == Sign ? Branch::Staircase : Branch::None;
}

/// Gives the way that a kink goes when it cuts its operand off at 0, if it is such a one.
std::optional<double> way_to_zero(const ir::Statement& kink) {
  const auto is_zero = [&](int i) { return kink.operands[i].is_literal() && kink.operands[i].number == 0; };
  if (kink.op == ir::Op::Pos || is_zero(1)) return 0;
  return is_zero(0) ? std::optional(1.0) : std::nullopt;
}

/// Gives the temporaries that a column which varied is a function of alone, so that they varied too.
std::set<int> known_to_vary(const ir::Program& program, std::span<const Estimate> seen) {
  std::vector<int> sources(program.temps.size(), -1);
  std::set<int> temps;
  const auto is_random = [&](const ir::Operand& x) { return !ir::is_uniform(program, x); };
  ir::for_each_statement(program.finish, [&](const ir::Statement& s) {
    if (s.kind == ir::Statement::Kind::Compute && std::ranges::count_if(s.operands, is_random) == 1) {
      sources[s.result] = std::ranges::find_if(s.operands, is_random)->temp;
    }
    if (s.kind != ir::Statement::Kind::Record || !s.operands[0].is_literal()) return;
    // A column with no estimate is that of an antithetic partner, for which the first path speaks.
    if (const Estimate& e = seen[static_cast<int>(s.operands[0].number)]; e.count > 0 && !(e.sd > 0)) return;
    for (int temp = s.operands[1].temp; temp >= 0; temp = sources[temp]) temps.insert(temp);
  });
  return temps;
}

}  // namespace

// Nearly every model with dynamics has a kink at 0, such as pos(v) or max(S - K, 0), and its paths are dear. So there
// such a kink is sought only while it is 0, and may hide a term.
Branches::Branches(const ir::Program& program, std::span<const Estimate> seen) : kinds(program.temps.size()) {
  const std::vector<bool> is_marked = marked_origins(program);
  const std::set<int> varied = known_to_vary(program, seen);
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    if (s.result < 0 || !is_marked[s.origin]) return;
    const Branch branch = kinds[s.result] = branch_of(s, program);
    has_staircase = has_staircase || branch == Branch::Staircase;
    has_discrete = has_discrete || is_discrete(branch);
    if (branch == Branch::None || branch == Branch::Staircase) return;
    const auto to_zero = branch == Branch::Kink && !program.step.empty() ? way_to_zero(s) : std::nullopt;
    for (const double way : {0.0, 1.0}) {
      if (!to_zero || (way != *to_zero && !varied.contains(s.result))) sought.emplace(s.result, way);
    }
  });
}

}  // namespace mcsim
