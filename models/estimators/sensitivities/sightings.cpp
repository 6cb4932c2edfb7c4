#include "models/estimators/sensitivities/sightings.hpp"

#include <algorithm>
#include <map>

namespace mcsim::estimators {
namespace {

constexpr std::size_t kPathsForTies = 128;

bool is_corner(const ir::Statement& s) {
  using enum ir::Op;
  return s.kind == ir::Statement::Kind::Compute && (s.op == Min || s.op == Max || s.op == Pos || s.op == Abs);
}

bool is_tie(const ir::Statement& s, const ir::Evaluator& values) {
  return is_corner(s) && values.value(s.operands[0]) == (s.operands.size() > 1 ? values.value(s.operands[1]) : 0);
}

bool may_be_singular(const ir::Program& program, const ir::Statement& s) {
  const bool is_one = s.kind == ir::Statement::Kind::Compute && (s.op == ir::Op::Sqrt || s.op == ir::Op::Divide);
  return is_one && !is_uniform(program, s.operands.back());
}

std::set<int> ties_of_setup(const ir::Program& program) {
  std::set<int> ties;
  ir::Evaluator setup(program);
  setup.run_setup();
  ir::for_each_statement(program.setup, [&](const ir::Statement& s) {
    if (is_corner(s) && (!program.temps[s.result].uniform || is_tie(s, setup))) ties.insert(s.result);
  });
  return ties;
}

}  // namespace

Sightings watch_short_pilot(const ir::Program& program) {
  Sightings found{.ties = ties_of_setup(program)};
  bool has_any = false;
  ir::for_each_path_statement(program,
                              [&](const ir::Statement& s) { has_any |= is_corner(s) || may_be_singular(program, s); });
  if (!has_any) return found;

  using Counts = std::map<std::size_t, int>;  // The key is a path.
  std::map<int, Counts> zeros, negatives;
  std::set<int> positives;
  const auto note = [&](std::size_t path, const ir::Statement& s, const ir::Evaluator& values) {
    if (path < kPathsForTies && is_tie(s, values)) found.ties.insert(s.result);
    if (!may_be_singular(program, s)) return;
    const int temp = s.operands.back().temp;
    const double x = values.value({temp});
    if (s.op == ir::Op::Sqrt && x == 0) ++zeros[temp][path];
    if (s.op == ir::Op::Divide && x < 0) ++negatives[temp][path];
    if (s.op == ir::Op::Divide && x > 0) positives.insert(temp);
  };
  found.pilot = run_measured_pilot(program, kShortPilotPaths, note);
  const std::size_t paths = found.pilot.size();
  const auto is_by_chance = [&](const Counts& counts) {
    const auto differs = [&](const auto& entry) { return entry.second != counts.begin()->second; };
    return counts.size() < paths || std::ranges::any_of(counts, differs);
  };
  for (const auto& [temp, counts] : zeros) {
    if (counts.size() * 20 > paths && is_by_chance(counts)) found.zeros_under_roots.insert(temp);
  }
  for (const auto& [temp, counts] : negatives) {
    if (positives.contains(temp) && is_by_chance(counts)) found.poles.insert(temp);
  }
  return found;
}

}  // namespace mcsim::estimators
