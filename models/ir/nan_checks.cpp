#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "models/ir/nan_flow.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

/// Sets of values hold temporaries as they are, and variables as negative numbers.
int variable_key(int variable) { return -1 - variable; }

/// Whether it is a loop that counts on a Break to end it.
bool is_open_ended(const Statement& s) {
  constexpr double kManyTurns = 1e4;
  if (s.kind != Kind::Loop || (s.operands[0].is_literal() && s.operands[0].number < kManyTurns)) return false;
  bool breaks = false;
  for_each_statement(s.body, [&](const Statement& inner) { breaks |= inner.kind == Kind::Break; });
  return breaks;
}

/// What lies ahead of a point in the path.
struct Prospect {
  std::set<int> fatal;  ///< a NaN in one of these is sure to fail the path
  /// These may reach a decision before any check. A NaN there might keep the path going until max_steps.
  std::set<int> steering;

  /// For a point from which the path may go either way.
  void join(const Prospect& other) {
    std::erase_if(fatal, [&](int key) { return !other.fatal.contains(key); });
    steering.insert(other.steering.begin(), other.steering.end());
  }
  bool operator==(const Prospect&) const = default;
};

/// Walks backwards to find the NaN checks that a later check covers. It leaves those in inner loops alone.
class CoveredChecks {
 public:
  explicit CoveredChecks(Program& program)
      : program_(program), flow_(program), length_varies_(program.stopped.has_value()) {
    for_each_path_statement(program, [&](const Statement& s) { length_varies_ |= is_open_ended(s); });
  }

  /// Gives what was relied on at the end of a step: nothing if only checks in finish went, or if the program is too
  /// large to search.
  std::set<int> remove() && {
    constexpr int kMostRounds = 12;
    Prospect between_steps;
    walk(program_.finish, between_steps);
    const std::size_t in_finish = covered_.size();
    for (int round = 0; round < kMostRounds && work_left_ > 0; ++round) {
      covered_.resize(in_finish);
      Prospect prospect = between_steps;
      walk(program_.step, prospect);
      prospect.join(between_steps);
      if (prospect != std::exchange(between_steps, prospect)) continue;
      walk(program_.init, prospect);
      if (work_left_ <= 0) break;
      for (Statement* check : covered_) check->operands = {Operand{}};
      return covered_.size() > in_finish ? std::move(between_steps.fatal) : std::set<int>();
    }
    return {};
  }

 private:
  void walk(Block& block, Prospect& prospect) {
    for (std::size_t i = block.size(); i-- > 0 && work_left_ > 0;) pass(block[i], prospect);
  }

  void steer(Operand x, Prospect& prospect) const {
    if (length_varies_ && !is_uniform(program_, x)) prospect.steering.insert(x.temp);
  }

  void make_fatal(Operand x, Prospect& prospect) const {
    flow_.visit_sources(x, [&](int temp) { return prospect.fatal.insert(temp).second; });
  }

  void pass_check(Statement& check, Prospect& prospect) {
    const auto is_covered = [&](Operand x) {
      if (x.is_literal()) return !std::isnan(x.number);
      return prospect.fatal.contains(x.temp) && !prospect.steering.contains(x.temp);
    };
    if (flow_.is_nan_check(check) && std::ranges::all_of(flow_.computation(check.operands[0])->operands, is_covered)) {
      covered_.push_back(&check);
      return;
    }
    std::set<int> checked;
    flow_.visit_numbers(check.operands[0], false, [&](int temp) { return checked.insert(temp).second; });
    for (const int temp : checked) {
      prospect.fatal.insert(temp);
      if (program_.temps[temp].type == Type::Real) prospect.steering.erase(temp);
    }
  }

  void pass_loop(const Statement& loop, Prospect& prospect) const {
    if (is_open_ended(loop)) prospect.fatal.clear();  // failing may be all that keeps the path out of it
    for_each_statement(loop.body, [&](const Statement& s) {
      if (s.kind == Kind::Set) prospect.fatal.erase(variable_key(s.target));
      if (s.kind == Kind::Get && length_varies_) prospect.steering.insert(variable_key(s.target));
      for (const Operand x : s.operands) steer(x, prospect);
    });
  }

  void pass(Statement& s, Prospect& prospect) {
    if (s.kind == Kind::Fail) return pass_check(s, prospect);
    const int written = s.kind == Kind::Set ? variable_key(s.target) : s.result;
    const bool writes = s.kind == Kind::Set || s.result >= 0;
    const bool fatal = writes && prospect.fatal.erase(written) > 0;
    const bool steers = (writes && prospect.steering.erase(written) > 0) || s.kind == Kind::Store;
    if (s.kind == Kind::Get) {
      if (fatal) prospect.fatal.insert(variable_key(s.target));
      if (steers) prospect.steering.insert(variable_key(s.target));
    } else if (s.kind == Kind::If) {
      work_left_ -= std::ssize(prospect.fatal) + std::ssize(prospect.steering);
      Prospect other = prospect;
      walk(s.body, prospect);
      walk(s.otherwise, other);
      prospect.join(other);
    } else if (s.kind == Kind::Loop) {
      pass_loop(s, prospect);
    }
    const bool is_computed = s.kind == Kind::Compute;
    const bool is_logic = is_computed && (s.op == Op::And || s.op == Op::Or || s.op == Op::Not);
    for (const Operand x : s.operands) {
      if (fatal && (s.kind == Kind::Set || (is_computed && passes_nan_on(s.op)))) make_fatal(x, prospect);
      if (steers || (!is_logic && type_of(program_, x) != Type::Real)) steer(x, prospect);
    }
  }

  Program& program_;
  NanFlow flow_;
  bool length_varies_;
  std::vector<Statement*> covered_;
  std::ptrdiff_t work_left_ = 2'000'000;
};

/// Those that init is sure to set, and that the step may change.
std::set<int> state_of(const Program& program) {
  std::set<int> changed;
  for_each_statement(program.step, [&](const Statement& s) {
    if (s.kind == Kind::Set && program.variables[s.target] == Type::Real) changed.insert(s.target);
  });
  std::set<int> state;
  for (const Statement& s : program.init) {
    if (s.kind == Kind::Set && changed.contains(s.target)) state.insert(s.target);
  }
  return state;
}

/// Its failure may be all that ends a path that can stop. So from some step on, these are checked after all.
void check_long_paths(Program& program, const std::set<int>& relied_on) {
  constexpr double kUncheckedSteps = 256;
  Block checks;
  for (const int key : relied_on) {
    const int variable = variable_key(key);
    if (key >= 0 || program.variables[variable] != Type::Real) continue;
    const Operand value = append(program, checks, {.kind = Kind::Get, .target = variable}, Type::Real);
    const Operand is_nan = append(program, checks, {.op = Op::Unordered, .operands = {value, value}}, Type::Flag);
    checks.push_back({.kind = Kind::Fail, .operands = {is_nan}});
  }
  if (checks.empty()) return;
  const Operand step = append(program, program.step, {.kind = Kind::StepIndex}, Type::Whole);
  const Operand is_long =
      append(program, program.step, {.op = Op::LessEqual, .operands = {{.number = kUncheckedSteps}, step}}, Type::Flag);
  program.step.push_back({.kind = Kind::If, .operands = {is_long}, .body = std::move(checks)});
}

}  // namespace

void defer_nan_checks(Program& program, const std::vector<bool>& number_variables) {
  // Checks of the final state change nothing by themselves, but they may cover those in the step.
  Block checks;
  for (const int variable : state_of(program)) {
    if (!number_variables[variable]) continue;
    const Operand last = append(program, checks, {.kind = Kind::Get, .target = variable}, Type::Real);
    const Operand is_nan = append(program, checks, {.op = Op::Unordered, .operands = {last, last}}, Type::Flag);
    checks.push_back({.kind = Kind::Fail, .operands = {is_nan}});
    checks.push_back({.kind = Kind::Set, .target = variable, .operands = {last}});  // shows what later reads cover
  }
  program.finish.insert(program.finish.begin(), checks.begin(), checks.end());
  const std::set<int> relied_on = CoveredChecks(program).remove();
  for (std::size_t i = 0; i < checks.size(); i += 4) {
    const Statement nothing{.kind = Kind::Fail, .operands = {Operand{}}};
    if (!relied_on.contains(variable_key(checks[i].target))) program.finish[i + 2] = nothing;
    program.finish[i + 3] = nothing;
  }
  if (program.stopped) check_long_paths(program, relied_on);
}

}  // namespace mcsim::ir
