#include "models/ir/tabulate.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "models/ir/builder.hpp"
#include "models/ir/passes.hpp"
#include "models/ir/quantile_table.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

/// This bounds the tables of a program's continuous laws, and those of its counts, to 7 MB and a few seconds each.
constexpr int kMostTables = 2048;
constexpr int kNoncentralCost = 16;  // One such table takes as long as this many others.
constexpr const char* kCountLabel = "tabled count";

std::span<const Operand> shapes_of(const Statement& s) {
  return std::span(s.operands).subspan(is_tabled(s.op) ? 1 : 2);
}

bool may_have_table(const Statement& s) {
  return s.kind == Kind::Compute && (is_tabled(tabled_form(s.op)) || is_count_quantile(s.op));
}

bool may_have_tables(const Program& program) {
  bool found = false;
  for_each_path_statement(program, [&](const Statement& s) { found = found || may_have_table(s); });
  return found;
}

/// Knows which values of the paths setup could compute: those that depend on no more than the turn of one fixed loop.
class FixedValues {
 public:
  static constexpr int kNoLoop = -1, kVaries = -2;

  explicit FixedValues(const Program& program) : loops_(program.temps.size(), kVaries) {
    for (std::size_t i = 0; i < loops_.size(); ++i) {
      if (program.temps[i].uniform) loops_[i] = kNoLoop;
    }
    for_each_path_statement(program, [&](const Statement& s) {
      if (s.kind == Kind::Loop && s.operands[0].is_literal()) {
        loops_[s.result] = s.result;
      } else if (s.kind == Kind::Compute || (s.kind == Kind::Load && program.arrays[s.target].shared)) {
        loops_[s.result] = loop_of(s.operands);
      } else {
        return;
      }
      definitions_[s.result] = {.kind = s.kind, .op = s.op, .target = s.target, .operands = s.operands};
    });
  }

  /// Gives the counter of the loop that these depend on, or else kNoLoop or kVaries.
  int loop_of(std::span<const Operand> operands) const {
    int loop = kNoLoop;
    for (const Operand& x : operands) {
      const int own = x.is_literal() ? kNoLoop : loops_[x.temp];
      if (own != kNoLoop) loop = loop == kNoLoop || loop == own ? own : kVaries;
    }
    return loop;
  }

  /// Gives the number of tables that a statement needs, or 0 if it can have none.
  int tables_for(const Statement& s) const {
    const int loop = may_have_table(s) ? loop_of(shapes_of(s)) : kVaries;
    if (loop < 0) return loop == kNoLoop ? 1 : 0;
    const double turns = definitions_.at(loop).operands[0].number;
    return turns <= kMostTables ? static_cast<int>(turns) : 0;
  }

  /// Gives z if a quantile's tails are those of this normal score, as they are under a copula.
  std::optional<Operand> score_of(const Statement& quantile) const {
    const auto under_tail = [&](Operand tail) {
      const std::vector<Operand> x = operands_of(tail, Op::Max);
      return x[1].is_literal() && x[1].number == kLeastTail ? operands_of(x[0], Op::NormCdf)[0] : Operand();
    };
    const Operand z = under_tail(quantile.operands[0]);
    if (z.is_literal() || operands_of(under_tail(quantile.operands[1]), Op::Negate)[0].temp != z.temp) return {};
    return z;
  }

  /// Emits a fixed value again. `known` has those that are emitted already, and starts with the loop's turn.
  Value repeated(Builder& out, Operand x, std::map<int, Value>& known) const {
    if (is_uniform(out.program(), x)) return {&out, x};
    if (const auto found = known.find(x.temp); found != known.end()) return found->second;
    const Statement& s = definitions_.at(x.temp);
    std::vector<Value> operands;
    operands.reserve(s.operands.size());
    for (const Operand& operand : s.operands) operands.push_back(repeated(out, operand, known));
    if (s.kind == Kind::Compute) return known[x.temp] = compute(s.op, operands);
    // The index has lost whatever guarded it.
    const Value index = safe_index(operands[0], out.program().arrays[s.target].size);
    return known[x.temp] =
               out.emit({.kind = Kind::Load, .target = s.target, .operands = {index.operand()}}, Type::Real);
  }

 private:
  /// Gives literals unless x is the result of this operation.
  std::vector<Operand> operands_of(Operand x, Op op) const {
    const auto found = definitions_.find(x.temp);
    const bool matches = found != definitions_.end() && found->second.kind == Kind::Compute && found->second.op == op;
    return matches ? found->second.operands : std::vector<Operand>(2);
  }

  std::vector<int> loops_;
  std::map<int, Statement> definitions_;
};

/// Rewrites statements of the paths in place, so that every temporary keeps its number.
class Rewriter {
 public:
  explicit Rewriter(Program& program) : program_(program), fixed_(program) { out_.program() = std::move(program); }

  void choose() {
    rewrite([&](Statement s) {
      if (tabled_form(s.op) != s.op && can_afford(s)) {
        s.operands[1] = score_for(s).operand();
        s.operands.erase(s.operands.begin());
        s.op = tabled_form(s.op);
      }
      out_.emit(std::move(s));
    });
  }

  void expand() {
    rewrite([&](Statement s) {
      if (is_count_quantile(s.op) && can_afford(s)) return expand_count(s);
      if (is_tabled(s.op)) return expand_function(s);
      out_.emit(std::move(s));
    });
  }

 private:
  using Replace = std::function<void(Statement)>;

  void rewrite(const Replace& replace) {
    Program& program = out_.program();
    for (Block* block : {&program.init, &program.step, &program.finish}) rewrite(*block, replace);
    program_ = std::move(program);
  }

  void rewrite(Block& block, const Replace& replace) {
    for (Statement& s : std::exchange(block, {})) {
      rewrite(s.body, replace);
      rewrite(s.otherwise, replace);
      if (may_have_table(s)) {
        out_.in_path(block, [&] { replace(std::move(s)); });
      } else {
        block.push_back(std::move(s));
      }
    }
  }

  bool can_afford(const Statement& s) {
    const int cost = fixed_.tables_for(s) * (s.op == Op::NoncentralGammaQuantile ? kNoncentralCost : 1);
    if (cost == 0 || spent_ + cost > kMostTables) return false;
    spent_ += cost;
    return true;
  }

  std::vector<Value> values_of(std::span<const Operand> operands) {
    std::vector<Value> values;
    values.reserve(operands.size());
    for (const Operand& x : operands) values.emplace_back(&out_, x);
    return values;
  }

  Value score_for(const Statement& quantile) {
    if (const std::optional<Operand> z = fixed_.score_of(quantile)) return {&out_, *z};
    const std::vector<Value> x = values_of(quantile.operands);
    const Value z = compute(Op::NormPpf, {min(x[0], x[1])});
    return select(x[0] <= x[1], z, -z);
  }

  /// Gives the array with the statement's tables, one for each turn of the loop that its shapes depend on.
  int array_for(const Statement& s, int loop) {
    std::vector<std::uint64_t> key = {static_cast<std::uint64_t>(s.op)};
    for (const Operand& x : shapes_of(s))
      key.insert(key.end(), {static_cast<std::uint64_t>(x.temp), std::bit_cast<std::uint64_t>(x.number)});
    std::vector<Array>& arrays = out_.program().arrays;
    const auto [entry, is_new] = arrays_.try_emplace(std::move(key), static_cast<int>(arrays.size()));
    const int array = entry->second;
    if (!is_new) return array;
    arrays.push_back({fixed_.tables_for(s) * kTableSize, true});
    out_.in_setup([&] {
      out_.loop(fixed_.tables_for(s), [&](Value turn, Label) {
        std::map<int, Value> known = {{loop, turn}};
        Statement fill{.kind = Kind::Tabulate, .op = s.op, .target = array, .operands = {turn.operand()}};
        for (const Operand& x : shapes_of(s)) fill.operands.push_back(fixed_.repeated(out_, x, known).operand());
        out_.emit(std::move(fill));
      });
    });
    return array;
  }

  /// Emits the look-up of x, and `exact` for where that is not good.
  Variable looked_up(const Statement& s, Value x, const std::function<Value()>& exact) {
    const int loop = fixed_.loop_of(shapes_of(s));
    const int array = array_for(s, loop);
    const Value first = loop < 0 ? 0.0 : whole_multiply({&out_, {loop}}, kTableSize);
    const LookedUp found = look_up(s.op, x, values_of(shapes_of(s)), [&](Value i) {
      return out_.emit({.kind = Kind::Load, .target = array, .operands = {whole_add(first, i).operand()}}, Type::Real);
    });
    const Variable value = out_.variable();
    out_.set(value, found.value);
    out_.branch(!found.is_good, [&] { out_.set(value, exact()); });
    return value;
  }

  void expand_function(const Statement& s) {
    if (fixed_.tables_for(s) == 0) throw std::logic_error("the shapes of a tabled function are not fixed");
    const Value x(&out_, s.operands[0]);
    const auto exact = [&] { return without_table(s.op, x, values_of(shapes_of(s))); };
    out_.emit({.kind = Kind::Get, .result = s.result, .target = static_cast<int>(looked_up(s, x, exact))});
  }

  void expand_count(const Statement& s) {
    Value z = score_for(s);
    // Tails that are no probabilities go to the exact function, which refuses them.
    const std::vector<Value> tails = values_of(s.operands);
    if (!fixed_.score_of(s)) z = select(tails[0] + tails[1] < 2.0, z, std::numeric_limits<double>::infinity());
    const Value count = out_.get(looked_up(s, z, [&] {
      std::vector<Value> x = values_of(s.operands);
      if (fixed_.score_of(s)) {
        // The tails are computed again here, so that the other paths need none.
        x[0] = max(compute(Op::NormCdf, {z}), kLeastTail);
        x[1] = max(compute(Op::NormCdf, {-z}), kLeastTail);
      }
      return compute(s.op, x);
    }));
    // The rounding changes nothing. It stands for the quantile in the search for rare counts.
    std::vector<Origin>& origins = out_.program().origins;
    const int origin = static_cast<int>(origins.size());
    origins.push_back({origins[s.origin].at, "", {kCountLabel}});
    out_.emit({.op = Op::Round, .result = s.result, .origin = origin, .operands = {count.operand()}});
  }

  Program& program_;
  FixedValues fixed_;
  Builder out_;
  int spent_ = 0;
  std::map<std::vector<std::uint64_t>, int> arrays_;  ///< The key holds the operation and the shapes.
};

}  // namespace

void choose_tabled_functions(Program& program) {
  if (may_have_tables(program)) Rewriter(program).choose();
}

void expand_tables(Program& program) {
  if (!may_have_tables(program)) return;
  Rewriter(program).expand();
  // Otherwise simplify() would give the rare paths the tails that all paths used to compute, and so keep those alive.
  remove_dead_code(program);
}

std::size_t count_table_values(const Program& program) {
  if (!may_have_tables(program)) return 0;
  const FixedValues fixed(program);
  std::size_t tables = 0;
  for_each_path_statement(program, [&](const Statement& s) { tables += fixed.tables_for(s); });
  return tables * kTableSize;
}

bool is_tabled_count(const Origin& origin) { return origin.labels.size() == 1 && origin.labels[0] == kCountLabel; }

}  // namespace mcsim::ir
